"""The view of the set-size task: a learner's tables of words by keys, and how the block goes."""

import numpy as np

from reward_lab.charts.chart import Chart, Curve, Strip
from reward_lab.charts.names import KEY_LABELS, Label, word
from reward_lab.charts.text import Line, Lines, Span, bold, compact, dim, emphasised, line, padded
from reward_lab.charts.views.comparison import with_pins
from reward_lab.charts.views.curves import (
    PROBABILITY_AXIS,
    history,
    over_trials,
    shape_of,
)
from reward_lab.charts.views.scene import Diagram, Scene, TaskView, Update, update_of
from reward_lab.engine.simulation.trace import Trace

WORD_COLUMNS = 11
CELL_COLUMNS, WIDEST_CELL, SHORTEST_BAR, TABLE_GAP = 6, 24, 3, 2
USUAL_LARGEST_SET = 6
HEADING_ROWS = 2
FEWEST_TABLE_ROWS = 5
FEWEST_ROWS_FOR_STRIP = 9
_COLLINS_TITLES = {"WM": "Working memory", "S": "Slow process"}
_TABLE_STYLES = ("blue", "green", "orange", "purple")


def _tables(trace: Trace) -> list[Label]:
    """Return the name and colour of each table that has a row for each word."""
    names = [
        name
        for name in trace.remembered
        if shape_of(trace, name)[1:] == (trace.model.options,)
        and trace.indexed_by(name)[0] == "stimulus"
    ]
    return list(map(Label, names, _TABLE_STYLES))


def _keys(scene: Scene) -> tuple[Label, ...]:
    return KEY_LABELS[: scene.trace.model.options]


def _word(scene: Scene, stimulus: int) -> str:
    return word(int(scene.row["block"]), stimulus)


def _tables_diagram(scene: Scene, size: tuple[int, int]) -> Lines:
    """Draw the tables as they stood at the choice. A long set scrolls to the word on show."""
    (columns, rows), keys = size, max(len(_keys(scene)), 3)
    room = columns - WORD_COLUMNS - 1
    tables = _tables(scene.trace)[: (room + 1) // (CELL_COLUMNS * keys + TABLE_GAP)]
    if not tables or rows < FEWEST_TABLE_ROWS:
        return []
    cell = max(min((room // len(tables) - TABLE_GAP) // keys, WIDEST_CELL), CELL_COLUMNS)
    width = cell * keys + TABLE_GAP
    set_size = int(scene.row["set_size"])
    count = min(set_size, rows - HEADING_ROWS)
    first = min(max(int(scene.row["stimulus"]) - count + 1, 0), set_size - count)

    titles = [dim(f" block {scene.row['block']}".ljust(WORD_COLUMNS))]
    for table in tables:
        titles += padded([Span(_table_title(scene, table, width), f"{table.style} bold")], width)
    names = "".join(key.name.ljust(cell) for key in _keys(scene)).ljust(width)
    lines = [titles, [dim(f" {set_size} words".ljust(WORD_COLUMNS) + names * len(tables))]]
    gap: Lines = [[]] if rows >= HEADING_ROWS + 2 * max(set_size, USUAL_LARGEST_SET) else []
    for stimulus in range(first, first + count):
        cells = [padded(_table_row(scene, table, stimulus, cell), width) for table in tables]
        lines += [_word_row(scene, stimulus, cells), *gap]
    return lines


def _table_title(scene: Scene, table: Label, width: int) -> str:
    if scene.trace.learner.name == "collins" and table.name in _COLLINS_TITLES:
        return f"{_COLLINS_TITLES[table.name]} ({table.name})"
    return table.name[: width - 1]


def _word_row(scene: Scene, stimulus: int, tables: Lines) -> Line:
    name, is_shown = _word(scene, stimulus), stimulus == scene.row["stimulus"]
    spans = padded(
        line(" ", Span(f"▸{name}", "accent bold") if is_shown else dim(f" {name}")), WORD_COLUMNS
    )
    for cells in tables:
        spans += cells
    if is_shown and not scene.row["missed"]:
        spans.append(_feedback(scene))
    return spans


def _table_row(scene: Scene, table: Label, stimulus: int, cell_columns: int) -> Line:
    """Draw one word's values. The stage below highlights a cell that it sets, or a row it reads.

    In a wide cell, a bar beside the number is full at the highest reward.
    """
    is_shown = stimulus == scene.row["stimulus"]
    is_set = any(lit.step.name == table.name for lit in scene.lit)
    is_read = any(table.name in lit.step.reads for lit in scene.lit)
    bar_columns, scale = cell_columns - CELL_COLUMNS - 1, scene.trace.data.scale
    spans: Line = []
    for key, value in enumerate(scene.before(table.name)[stimulus]):
        is_pressed = is_shown and key == scene.row["action"]
        is_highlighted = is_pressed if is_set else is_shown and is_read
        style = emphasised(table.style, bold=is_shown, chosen=is_highlighted)
        number = Span(compact(value), style, f"{table.name}_{stimulus * len(_keys(scene)) + key}")
        cell = line("[", number, "]") if is_pressed else line(" ", number, " ")
        if bar_columns >= SHORTEST_BAR:
            share = np.nan_to_num((value - scale.low) / scale.span).clip(0, 1)
            bar = "█" * round(share * bar_columns)
            cell.append(Span(bar.ljust(bar_columns, "·"), table.style, number.key))
        spans += padded(cell, cell_columns)
    return spans


def _feedback(scene: Scene, words: str = "") -> Span:
    mark, style = ("✓", "good bold") if scene.row["reward"] else ("✗", "bad bold")
    return Span(f"{mark} {words}".strip(), style, "reward")


def _choice_chart(scene: Scene, rows: int) -> Chart | None:
    """Chart the chance of the right key, on the trials where the data say which that was."""
    right_keys = scene.shown_rows["correct_action"]

    def curves(trace: Trace) -> list[Curve]:
        chances = scene.on_show(trace).policy()[np.arange(len(right_keys)), right_keys]
        known = np.where(right_keys >= 0, chances, np.nan)
        return [Curve(scene.trials, known, "text", key="p_correct")]

    paid = Strip("paid", scene.trials, scene.shown_rows["reward"], "dim", key="reward", floor=True)
    return over_trials(
        scene,
        with_pins(scene, curves),
        key="choice",
        title="The chance of the right key",
        y=PROBABILITY_AXIS,
        strips=[paid] if rows >= FEWEST_ROWS_FOR_STRIP else (),
    )


def _values_chart(scene: Scene, rows: int) -> Chart | None:
    """Chart each table's value for the word at the cursor and the key that was pressed."""
    if scene.index is None and scene.chart != "values":  # with no cursor, no word is on show
        return None
    stimulus = int(scene.row["stimulus"])
    key = max(int(scene.row["action"]), 0)  # a missed trial has the action −1

    def curves(trace: Trace) -> list[Curve]:
        found = []
        for table in _tables(trace):
            x, cells = history(scene, trace, table.name)
            y = cells[:, stimulus * len(_keys(scene)) + key]
            found.append(Curve(x, y, table.style, table.name, key=table.name))
        return found

    title = f"The value of {KEY_LABELS[key].name} for {_word(scene, stimulus)}"
    return over_trials(scene, with_pins(scene, curves), key="values", title=title)


def _cell_name(scene: Scene, name: str, cell: tuple[int, ...]) -> str:
    if name not in [table.name for table in _tables(scene.trace)]:
        return ""
    stimulus, key = cell
    return f"{_word(scene, stimulus)}, {KEY_LABELS[key].name}"


def _update(scene: Scene) -> Update | None:
    tables = _tables(scene.trace)
    if not tables:
        return None
    cell = (scene.row["stimulus"], scene.row["action"])
    return update_of(scene, tables[0].name, tables[0], cell)


def _event(scene: Scene) -> Line:
    row = scene.row
    return line(
        bold(_word(scene, row["stimulus"])),
        f", {KEY_LABELS[row['action']].name} ",
        _feedback(scene, f"paid {row['reward']:g}"),
    )


VIEW = TaskView(
    about=(
        "A block shows a set of words in turn. For each, one of three keys is right. The built-in "
        "learner has two tables: working memory (WM) is quick but fades, and the slow process (S) "
        "lasts. Both are shown as they stood when the key [in brackets] was pressed.",
        "Each table's row for the word gives chances for the keys, and the two are mixed. Working "
        "memory's weight in the mixture falls once the set outgrows its capacity.",
        "After an error the slow process moves towards r0: down at 0, as RL does, or up at 1, as a "
        "habit does. The chart of errors counts, on each error, how often that same wrong key and "
        "the other wrong key had been pressed before for that word.",
        "In exports, words are numbered from 0 as `stimulus`, and keys 1 to 3 are actions 0 to 2.",
    ),
    charts={"values": _values_chart, "choice": _choice_chart},
    update=_update,
    event=_event,
    cell_labels=lambda scene: {("action",): _keys(scene)},
    options=lambda scene, move: _keys(scene),
    cell_name=_cell_name,
    diagram=Diagram("tables", _tables_diagram, stands_alone=True),
)

"""The set-size task: a learner's tables of words by keys, and how the block goes."""

import numpy as np

from reward_lab.charts.chart import Chart, Curve, Strip
from reward_lab.charts.names import KEY_THINGS, Thing, word
from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.charts.views.curves import CHANCE, compared, history, over_trials
from reward_lab.charts.views.maps import padded, short
from reward_lab.charts.views.scene import Scene
from reward_lab.charts.views.tables import shape_of
from reward_lab.charts.views.view import Diagram, TaskView, Things, Update, update_of
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.trace import Trace

_TITLES = {"WM": "Working memory", "S": "Slow process"}
_STYLES = ("blue", "green", "orange", "purple")
NAMES, CELL, TABLE = 11, 6, 20  # widths


def _tables(trace: Trace) -> dict[str, str]:
    """Each table that has a row for each word, and its colour."""
    names = [
        name
        for name in trace.remembered
        if shape_of(trace, name)[1:] == (len(KEY_THINGS),)
        and trace.indexed_by(name)[0] == "stimulus"
    ]
    return dict(zip(names, _STYLES, strict=False))


def _diagram(scene: Scene, size: tuple[int, int]) -> Lines:
    """As they stood when the choice was made. A long set scrolls with the word on show."""
    row, trace = scene.row, scene.trace
    tables = dict(list(_tables(trace).items())[: (size[0] - NAMES) // TABLE])
    if not tables or size[1] < 5:
        return []
    count = min(int(row["set_size"]), size[1] - 2)
    first = min(max(int(row["stimulus"]) - count + 1, 0), int(row["set_size"]) - count)
    values = {name: scene.before(name) for name in tables}
    busy = {w.step.name for w in scene.lit}
    read = {name for w in scene.lit for name in w.step.reads} - busy

    def cells(name: str, stimulus: int) -> Line:
        is_shown, spans = stimulus == row["stimulus"], []
        for key, value in enumerate(values[name][stimulus]):
            is_taken = is_shown and key == row["action"]
            is_lit = is_taken if name in busy else is_shown and name in read
            style = tables[name] + " bold" * is_shown + " chosen" * is_lit
            left, right = "[]" if is_taken else "  "
            spans += line(left, Span(short(value), style, f"{name}_{stimulus * 3 + key}"), right)
        return padded(spans, TABLE)

    def words(stimulus: int) -> Line:
        name = word(int(row["block"]), stimulus)
        first = Span(f"▸{name}", "accent bold") if stimulus == row["stimulus"] else dim(f" {name}")
        verdict = [_verdict(scene, "")] * (stimulus == row["stimulus"] and not row["missed"])
        numbers = [span for table in tables for span in cells(table, stimulus)]
        return [*padded(line(" ", first), NAMES), *numbers, *verdict]

    def title(name: str) -> Line:
        text = (
            f"{_TITLES[name]} ({name})"
            if name in _TITLES and trace.learner.name == "collins"
            else name
        )
        return padded([Span(text[: TABLE - 1], f"{tables[name]} bold")], TABLE)

    keys = "".join(key.name.ljust(CELL) for key in KEY_THINGS).ljust(TABLE)
    return [
        [dim(f" block {row['block']}".ljust(NAMES)), *(s for name in tables for s in title(name))],
        line(dim(f" {row['set_size']} words".ljust(NAMES) + keys * len(tables))),
        *map(words, range(first, first + count)),
    ]


def _of_right_key(scene: Scene, by_key: Array) -> Array:
    """From [trial on show, key]. Where the data do not say which was right, there is none."""
    answers = scene.rows["correct_action"][scene.shown]
    return np.where(answers >= 0, by_key[np.arange(len(answers)), answers], np.nan)


def _choice(scene: Scene, rows: int) -> Chart | None:
    def curves(trace: Trace) -> list[Curve]:
        chances = _of_right_key(scene, scene.on_show(trace).policy())
        return [Curve(scene.trials, chances, "text", key="p_correct")]

    strip = Strip(
        "paid", scene.trials, scene.rows["reward"][scene.shown], "dim", "reward", floor=True
    )
    title = "The chance of the right key"
    return over_trials(
        scene, "choice", title, compared(scene, curves), CHANCE, strips=[strip] * (rows > 8)
    )


def _values(scene: Scene, rows: int) -> Chart | None:
    """Each table's value for the word at the cursor, and for the key that was pressed."""
    stimulus, key = int(scene.row["stimulus"]), max(int(scene.row["action"]), 0)

    def curves(trace: Trace) -> list[Curve]:
        found = []
        for name, style in _tables(trace).items():
            x, cells = history(scene, trace, name)
            found.append(Curve(x, cells[:, stimulus * len(KEY_THINGS) + key], style, name, name))
        return found

    title = f"The value of {KEY_THINGS[key].name} for {word(int(scene.row['block']), stimulus)}"
    return over_trials(scene, "values", title, compared(scene, curves))


def _things(scene: Scene) -> Things:
    return {("action",): KEY_THINGS}


def _cell(scene: Scene, name: str, cell: tuple[int, ...]) -> str:
    if name not in _tables(scene.trace) or len(cell) != 2:
        return ""
    return f"{word(int(scene.row['block']), cell[0])}, {KEY_THINGS[cell[1]].name}"


def _update(scene: Scene) -> Update | None:
    name, style = next(iter(_tables(scene.trace).items()), ("", ""))
    return update_of(scene, name, Thing(name, style), scene.row["stimulus"], scene.row["action"])


def _verdict(scene: Scene, words: str) -> Span:
    mark, style = ("✓", "good bold") if scene.row["reward"] else ("✗", "bad bold")
    return Span(f"{mark} {words}".strip(), style, "reward")


def _event(scene: Scene) -> Line:
    row = scene.row
    shown, paid = (
        bold(word(row["block"], row["stimulus"])),
        _verdict(scene, f"paid {row['reward']:g}"),
    )
    return line(shown, f", {KEY_THINGS[row['action']].name} ", paid)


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
    charts={"values": _values, "choice": _choice},
    update=_update,
    event=_event,
    things=_things,
    options=lambda scene, move: KEY_THINGS,
    cell=_cell,
    diagram=Diagram("tables", _diagram),
)

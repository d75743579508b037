"""What the editor shows around its text: highlighting, arithmetic, and the remark at its foot."""

import re
from contextlib import suppress

from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.charts.views.stages import effective_steps, shows_changes
from reward_lab.charts.views.time_steps import time_at_cursor
from reward_lab.engine.core.errors import InputError, counted, listed
from reward_lab.engine.equations.arithmetic import Sum, WorkedLine
from reward_lab.engine.equations.parse import DRAWS, FUNCTIONS, WORLD_START, WORLD_TRIAL
from reward_lab.engine.simulation.editing import available_names
from reward_lab.engine.simulation.trace import Trace
from reward_lab.scenarios.experiment_texts import Texts, main_section
from reward_lab.tui.app import tracing
from reward_lab.tui.app.drawing.arithmetic import NO_CHANGE, closed_up
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.drawing.text import key_hints, wrapped
from reward_lab.tui.app.jobs import Results
from reward_lab.tui.app.pages.page import Size
from reward_lab.tui.app.screens.guides import guide_lines, sign_styles
from reward_lab.tui.app.state import editing
from reward_lab.tui.app.state.state import EditorMistake, Notice, State
from reward_lab.tui.app.widgets.markings import (
    AT_THE_FOOT,
    EditorAnnotations,
    EditorRoom,
    LineKey,
    Markings,
    SectionView,
    TextPosition,
    line_keys,
)

FEWEST_EDITOR_ROWS = 6
FEWEST_LAST_ROWS = {"equations": 4, "toml": 4, "line": 2, "map": 1}  # for the main text
SECTION_TITLES = {
    "trial": "each trial",
    "step": "each time step",
    WORLD_START: "the task's start",
    WORLD_TRIAL: "the task, on each trial",
}
MOST_LEARNER_TABS = 3
MOST_CONTROL_HINTS = 3
_NUMBER = re.compile(r"−?[\d.]+")


def editor_height(state: State, size: Size, chart_rows: int) -> int:
    """Return the editor's share of some rows: at most three fifths, leaving `chart_rows`."""
    if not state.editing:
        return 0
    width, rows = size
    texts = editing.texts(state)
    counts = {name: text.count("\n") + 1 for name, text in texts.items()}
    last = counts.pop(main_section(texts) or [*texts][-1])
    text_rows = sum(counts.values()) + max(last, FEWEST_LAST_ROWS[editing.form(state)])
    headings, foot = len(texts), len(guide_lines(state, width)) + 1
    chart_rows -= max(headings - 2, 0) * 2  # a third text takes its rows from the chart
    fewest = max(FEWEST_EDITOR_ROWS, 2 * headings + 2)
    return min(headings + text_rows + foot, max(min(rows - chart_rows, rows * 3 // 5), fewest))


def annotations(
    state: State, results: Results, look: Look, room: EditorRoom, with_arithmetic: bool
) -> EditorAnnotations:
    """Return all that the editor shows but its text."""
    form, mistake = editing.form(state), state.mistakes.get(state.subject)
    is_equations = form == "equations"
    styles = _name_styles(state) if is_equations else sign_styles(form)
    notes = _arithmetic_notes(state, results) if with_arithmetic and is_equations else {}
    sections: dict[str, SectionView] = {}
    for name in editing.texts(state):
        aside = [] if sections or state.edits_experiment else _learner_tabs(state)
        if name.endswith("trial"):
            aside = [dim(f"{_occasion(state, results)} ")]
        elif name == "step":
            aside = [dim(f"{_moment(state, results)} ")]
        is_here = mistake is not None and mistake.section == name
        markings = Markings(
            look,
            styles,
            notes.get(name, {}),
            TextPosition(mistake.line, mistake.column) if mistake and is_here else None,
            has_comments=form in ("equations", "toml"),
            offers_names=is_equations,
        )
        sections[name] = SectionView(SECTION_TITLES.get(name, name), aside, markings)
    guide = guide_lines(state, room.width - 2)
    return EditorAnnotations(room, look, sections, guide, _remark(state))


def _occasion(state: State, results: Results) -> str:
    """Say which trial the numbers are from, and why some lines may have none."""
    row = state.trials.rows[state.cursor]
    if row["missed"]:
        return f"trial {row['trial']} was missed"
    with suppress(InputError):  # the chart reports it
        if state.task.probe and (scene := tracing.scene(state, results)) and scene.row["probe"]:
            return f"trial {row['trial']} is a probe"
    return f"on trial {row['trial']}"


def _moment(state: State, results: Results) -> str:
    with suppress(InputError):  # the chart reports it
        if (scene := tracing.scene(state, results)) and (time := time_at_cursor(scene)) is not None:
            return f"at time {time}"
    return "optional"


def editor_hints(state: State) -> Line:
    """Return the row of keys that is shown while the editor is open."""
    if not state.typing:
        other = ("=", "rule", "=") if state.edits_experiment else ("x", "experiment", "x")
        return key_hints(
            ("↑↓←→", "sliders", "right"),
            ("n/b", "trial", "n"),
            ("Tab", "type", "tab"),
            other,
            ("s", "save", "s"),
            ("q", "back", "q"),
        )
    controls = []
    if state.experiment.prefixes and not state.edits_experiment:
        controls.append(("Ctrl-N", "next rule", "ctrl+n"))
    if _new_sliders(state):
        controls.append(("Ctrl-R", "range", "ctrl+r"))
    if editing.form(state) == "line":
        controls.append(("Ctrl-U", "clear", "ctrl+u"))
    controls += [("Ctrl-Z", "undo", "ctrl+z"), ("Ctrl-S", "save", "ctrl+s")]
    names = [("?", "names", "?")] if editing.form(state) == "equations" else []
    return key_hints(
        ("Tab", "sliders", "tab"),
        *names,
        *controls[:MOST_CONTROL_HINTS],
        ("Tab, q", "back", "escape"),
    )


def offered_names(state: State, width: int) -> Lines:
    """Return the task's names and functions, for the room that a large terminal has."""
    if state.edits_experiment:
        return []
    heading = line(bold("You can use"))
    if state.typing:
        heading += key_hints(("?", "more", "?"))
    names = [name for name, _ in available_names(state.task) if "(" not in name]
    functions = ["choose", *FUNCTIONS] if state.task.choice_stages else [*FUNCTIONS]
    return [
        heading,
        *wrapped(", ".join(names), width, "good"),
        *wrapped(", ".join(functions), width, "accent"),
    ]


def _name_styles(state: State) -> dict[str, str]:
    if state.edits_experiment:
        return (
            dict.fromkeys((*FUNCTIONS, *DRAWS, "act"), "accent")
            | dict.fromkeys(state.task.names, "good")
            | dict.fromkeys(state.task.sliders, "purple")
            | dict.fromkeys(_new_sliders(state), "warn bold")
        )
    styles = dict.fromkeys((*FUNCTIONS, "choose"), "accent")
    styles |= dict.fromkeys(
        (*state.task.names, *state.task.step_names, *state.experiment.inputs), "good"
    )
    learner = state.experiment.learners[state.edited_index]
    for parameter in (*state.task.parameters, *learner.parameters):
        style = "warn bold" if parameter.new else "purple"
        styles |= dict.fromkeys((parameter.name, *parameter.aliases), style)
    return styles


def _arithmetic_notes(state: State, results: Results) -> dict[str, dict[LineKey, list[Line]]]:
    """Return the notes of each section that has any."""
    with suppress(InputError):  # the chart reports it
        if scene := tracing.scene(state, results):
            trace, row = scene.run.traces[state.edited_index], scene.at
            sections = {"trial": (trace.learner.trial, effective_steps(trace, row))}
            if trace.model.is_timed:
                steps = effective_steps(trace, row, time_at_cursor(scene))
                sections["step"] = trace.learner.step, steps
            if state.edits_experiment and state.task.world:
                above, below = trace.world_steps(row)
                sections = {WORLD_TRIAL: (state.task.world.trial, above + below)}
            return {
                name: {line_keys(text.split("\n"))[x.line - 1]: _wordings(x, trace) for x in steps}
                for name, (text, steps) in sections.items()
            }
    return {}


def _wordings(step: WorkedLine, trace: Trace) -> list[Line]:
    """Return ways to write a line's arithmetic, from the fullest to the shortest."""
    one, cell = Sum(step.target, step.filled, step.result), ""
    if shows_changes(trace, step):
        if not step.changes:
            return [line(dim("all 0" if not step.values.any() else NO_CHANGE))]
        one = step.changes[0]
        cell = f"{one.target[one.target.index('[') :]}: "
    result = bold(one.result)
    if step.kind == "choose" and step.cell:  # it is a choice among offers
        return [line(dim(f"{step.formula}: "), result), line(result)]
    if one.filled in ("", one.result) or _NUMBER.fullmatch(one.filled):
        wordings = [line(dim(cell), result)]
    else:
        verb = "is" if step.kind == "if" else "="
        wordings = [line(dim(f"{cell}{x.filled} {verb} "), result) for x in (one, closed_up(one))]
    if step.because and " if " in step.formula:
        wordings.insert(0, [*wordings[0], dim(f", as {step.because}")])
    return [*wordings, line(dim(AT_THE_FOOT), result)]


def _learner_tabs(state: State) -> Line:
    learners, tabs = state.experiment.learners, []
    for index, learner in enumerate(learners):
        if index == state.edited_index:
            tabs.append(Span(f" {learner.title} ", "bold chosen"))
        elif len(learners) <= MOST_LEARNER_TABS:
            tabs.append(Span(f" {learner.title} ", "dim", "ctrl+n"))
    if len(learners) > 1:
        tabs += key_hints(("Ctrl-N", "next", "ctrl+n"))
    return tabs


def _new_sliders(state: State) -> list[str]:
    """Return the symbols of the sliders that typing has made."""
    if state.edits_experiment:
        return [name for name in state.task.sliders if name not in state.opened.task.sliders]
    return [p.symbol for p in state.sliders if p.new]


def _place_of(mistake: EditorMistake, texts: Texts) -> str:
    """Return words such as "Start, line 2: ". In a text of one line, the underline is enough."""
    if mistake.section not in texts or (len(texts) == 1 and "\n" not in texts[mistake.section]):
        return ""
    if mistake.section == main_section(texts) or len(texts) == 1:
        return f"Line {mistake.line}: "
    return f"{mistake.section.capitalize()}, line {mistake.line}: "


def _remark(state: State) -> Notice:
    if mistake := state.mistakes.get(state.subject):
        return Notice(f"✗ {_place_of(mistake, editing.texts(state))}{mistake.problem}", "bad")
    new = _new_sliders(state)
    if len(new) == 1:
        return Notice(f"{new[0]} is a new slider, unless it is a typo.")
    if new:
        return Notice(f"{listed(new)} are new sliders, unless one is a typo.")
    if state.edits_experiment and state.has_data_files:
        return Notice("This changes simulated agents, and not this person's trials.", "warn")
    if state.edits_experiment and editing.form(state) != "equations":
        if count := len(state.experiment.compared):
            return Notice(f"Each row is a design, so {count} are compared. A | joins two rows.")
        trials = counted(state.experiment.trials, "trial")
        return Notice(f"Type, and the chart follows. The experiment has {trials}.")
    is_learner_of_several = state.experiment.prefixes and not state.edits_experiment
    if is_learner_of_several and state.edited_index not in state.typed:
        learners = state.experiment.learners
        own = learners[state.edited_index]
        other = learners[(state.edited_index + 1) % len(learners)]
        return Notice(f"This is {own.title}. Type to change it, or press Ctrl-N for {other.title}.")
    return Notice("Type, and the chart follows. A new name becomes a slider.")

"""What the editor shows around its text: highlighting, arithmetic, and the remark at its foot."""

import re
from contextlib import suppress
from dataclasses import replace

from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.charts.views.stages import effective_steps
from reward_lab.engine.core.errors import InputError, listed
from reward_lab.engine.equations.arithmetic import WorkedLine
from reward_lab.engine.equations.parse import FUNCTIONS
from reward_lab.engine.simulation.editing import available_names
from reward_lab.tui.app import tracing
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.drawing.text import key_hints, wrapped
from reward_lab.tui.app.jobs import Results
from reward_lab.tui.app.state import editing
from reward_lab.tui.app.state.state import Notice, State
from reward_lab.tui.app.widgets.markings import (
    EditorAnnotations,
    LineKey,
    Markings,
    TextPosition,
    height_for,
    line_keys,
)

FEWEST_EDITOR_ROWS = 6
MOST_LEARNER_TABS = 3
MOST_CONTROL_HINTS = 3
_NUMBER = re.compile(r"−?[\d.]+")


def editor_height(state: State, rows: int, chart_rows: int) -> int:
    """Return the editor's share of some rows: at most three fifths, leaving `chart_rows`."""
    if not state.editing:
        return 0
    most = max(min(rows - chart_rows, rows * 3 // 5), FEWEST_EDITOR_ROWS)
    return height_for(editing.texts(state), most)


def annotations(
    state: State, results: Results, look: Look, height: int, with_arithmetic: bool
) -> EditorAnnotations:
    """Return all that the editor shows but its text."""
    styles = _name_styles(state)
    notes = _arithmetic_notes(state, results) if with_arithmetic else {}
    start, each_trial = Markings(look, styles), Markings(look, styles, notes)
    if mistake := state.mistakes.get(state.edited_index):
        position = TextPosition(mistake.line, mistake.column)
        if mistake.section == "start":
            start = replace(start, mistake=position)
        elif mistake.section == "trial":
            each_trial = replace(each_trial, mistake=position)
    when = _occasion(state, results)
    return EditorAnnotations(height, _learner_tabs(state), when, start, each_trial, _remark(state))


def _occasion(state: State, results: Results) -> str:
    """Say which trial the numbers are from, and why some lines may have none."""
    row = state.trials.rows[state.cursor]
    if row["missed"]:
        return f"trial {row['trial']} was missed"
    with suppress(InputError):  # the chart reports it
        if state.task.probe and (scene := tracing.scene(state, results)) and scene.row["probe"]:
            return f"trial {row['trial']} is a probe"
    return f"on trial {row['trial']}"


def editor_hints(state: State) -> Line:
    """Return the row of keys that is shown while the editor is open."""
    if not state.typing:
        return key_hints(
            ("↑↓", "pick", "down"),
            ("←→", "adjust", "right"),
            ("n/b", "trial", "n"),
            ("R", "range", "R"),
            ("s", "save", "s"),
            ("Tab", "type", "tab"),
            ("q", "close", "q"),
        )
    controls = []
    has_several_learners = bool(state.experiment.prefixes)
    if has_several_learners:
        controls.append(("Ctrl-N", "next rule", "ctrl+n"))
    if not has_several_learners or any(p.new for p in state.sliders):
        controls.append(("Ctrl-R", "range", "ctrl+r"))
    controls += [("Ctrl-Z", "undo", "ctrl+z"), ("Ctrl-S", "save", "ctrl+s")]
    return key_hints(
        ("Tab", "sliders", "tab"),
        ("?", "names", "?"),
        *controls[:MOST_CONTROL_HINTS],
        ("Esc", "close", "escape"),
    )


def offered_names(state: State, width: int) -> Lines:
    """Return the task's names and functions, for the room that a large terminal has."""
    heading = line(bold("This task offers"))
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
    styles = dict.fromkeys((*FUNCTIONS, "choose"), "accent")
    styles |= dict.fromkeys((*state.task.names, *state.experiment.inputs), "good")
    learner = state.experiment.learners[state.edited_index]
    for parameter in (*state.task.parameters, *learner.parameters):
        style = "warn bold" if parameter.new else "purple"
        styles |= dict.fromkeys((parameter.name, *parameter.aliases), style)
    return styles


def _arithmetic_notes(state: State, results: Results) -> dict[LineKey, list[Line]]:
    with suppress(InputError):  # the chart reports it
        if run := tracing.current_run(state, results):
            trace = run.traces[state.edited_index]
            keys = line_keys(trace.learner.trial.split("\n"))
            steps = effective_steps(trace, run.data.nearest_row(state.view.trial))
            return {keys[step.line - 1]: _wordings(step) for step in steps}
    return {}


def _wordings(step: WorkedLine) -> list[Line]:
    """Return ways to write a line's arithmetic, from the fullest to the shortest."""
    result = bold(step.result)
    if step.kind == "choose" and step.cell:  # it is a choice among offers
        return [line(dim(f"{step.formula}: "), result), line(result)]
    if step.filled in ("", step.result) or _NUMBER.fullmatch(step.filled):
        wordings = [line(result)]
    else:
        verb = "is" if step.kind == "if" else "="
        wordings = [line(dim(f"{step.filled} {verb} "), result), line(dim("… = "), result)]
    if step.because:
        wordings.insert(0, [*wordings[0], dim(f", as {step.because}")])
    return wordings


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


def _remark(state: State) -> Notice:
    if mistake := state.mistakes.get(state.edited_index):
        place = {"start": "Start, line", "trial": "Line"}.get(mistake.section)
        words = f"{place} {mistake.line}: {mistake.problem}" if place else mistake.problem
        return Notice(f"✗ {words}", "bad")
    new = [p.symbol for p in state.sliders if p.new]
    if len(new) == 1:
        return Notice(f"{new[0]} is a new slider, unless it is a typo.")
    if new:
        return Notice(f"{listed(new)} are new sliders, unless one is a typo.")
    if state.experiment.prefixes and state.edited_index not in state.typed:
        learners = state.experiment.learners
        own = learners[state.edited_index]
        other = learners[(state.edited_index + 1) % len(learners)]
        return Notice(f"This is {own.title}. Type to change it, or press Ctrl-N for {other.title}.")
    return Notice("Type, and the chart follows. A new name becomes a slider.")

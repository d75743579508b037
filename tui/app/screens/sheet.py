"""What the editor shows around the text: highlighting, arithmetic, and the remark at its foot."""

import re
from contextlib import suppress
from dataclasses import replace

from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.engine.core.errors import InputError, listed
from reward_lab.engine.equations.parse import FUNCTIONS
from reward_lab.engine.equations.spell import WorkedLine
from reward_lab.engine.simulation.editing import offered
from reward_lab.tui.app import tracing
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.drawing.text import key_hints, wrapped
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.notice import Notice
from reward_lab.tui.app.state import editing
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.markings import (
    EditorAnnotations,
    LineKey,
    Markings,
    TextPosition,
    height_for,
    line_keys,
)

CHART_ROWS = 11  # that the editor leaves, if the terminal has them
FEWEST_ROWS = 6
_NUMBER = re.compile(r"−?[\d.]+")


def editor_height(state: State, rows: int) -> int:
    """Of so many rows for the chart and the editor."""
    kept = CHART_ROWS - 4 * bool(state.framing)  # in a lesson, the words have taken some already
    most = max(min(rows - kept, rows * 3 // 5), FEWEST_ROWS)
    return height_for(editing.texts(state), most) if state.editing else 0


def sheet(state: State, jobs: Jobs, look: Look, height: int) -> EditorAnnotations:
    mistake, names = state.mistakes.get(state.edited), _styles(state)
    start, trial = Markings(look, names), Markings(look, names, _notes(state, jobs))
    if mistake and mistake.section == "start":
        start = replace(start, mistake=TextPosition(mistake.line, mistake.column))
    elif mistake and mistake.section == "trial":
        trial = replace(trial, mistake=TextPosition(mistake.line, mistake.column))
    row = state.trials.rows[state.cursor]
    when = f"trial {row['trial']} was missed" if row["missed"] else f"on trial {row['trial']}"
    return EditorAnnotations(height, _learners(state), when, start, trial, _remark(state))


def hints(state: State) -> Line:
    if not state.typing:
        return key_hints(
            *(("↑↓", "pick", "down"), ("←→", "adjust", "right"), ("n/b", "trial", "n")),
            *(("R", "range", "R"), ("s", "save", "s"), ("Tab", "type", "tab"), ("q", "close", "q")),
        )
    middle = [("Ctrl-N", "next rule", "ctrl+n")] * bool(state.experiment.prefixes)
    middle += [("Ctrl-R", "range", "ctrl+r")] * (not middle or any(p.new for p in state.sliders))
    middle = [*middle, ("Ctrl-Z", "undo", "ctrl+z"), ("Ctrl-S", "save", "ctrl+s")][:3]
    return key_hints(
        ("Tab", "sliders", "tab"), ("?", "names", "?"), *middle, ("Esc", "close", "escape")
    )


def names_at_hand(state: State, width: int) -> Lines:
    """For the room that a large terminal has under the sliders."""
    names = ", ".join(name for name, _ in offered(state.task) if "(" not in name)
    return [
        line(bold("This task offers"), *key_hints(("?", "more", "?")) * state.typing),
        *wrapped(names, width, "good"),
        *wrapped(", ".join([*["choose"] * bool(state.task.moves), *FUNCTIONS]), width, "accent"),
    ]


def _styles(state: State) -> dict[str, str]:
    styles = dict.fromkeys((*FUNCTIONS, "choose"), "accent")
    styles |= dict.fromkeys((*state.task.names, *state.experiment.inputs), "good")
    for p in (*state.task.parameters, *state.experiment.learners[state.edited].parameters):
        styles |= dict.fromkeys((p.name, *p.aliases), "warn bold" if p.new else "purple")
    return styles


def _notes(state: State, jobs: Jobs) -> dict[LineKey, list[Line]]:
    with suppress(InputError):  # the chart reports it
        run = tracing.current_run(state, jobs)
        if run and not state.veils("arithmetic"):
            keys = line_keys(run.traces[state.edited].learner.trial.split("\n"))
            steps = run.steps(run.data.nearest(state.view.trial), state.edited)
            return {keys[step.line - 1]: _forms(step) for step in steps}
    return {}


def _forms(step: WorkedLine) -> list[Line]:
    """Ways to say it, from the fullest."""
    result = bold(step.result)
    if step.filled in ("", step.result) or _NUMBER.fullmatch(step.filled):
        worked = [line(result)]
    else:
        worked = [line(dim(f"{step.filled} {'is' if step.kind == 'if' else '='} "), result)]
        worked.append(line(dim("… = "), result))
    return [[*worked[0], dim(f", as {step.because}")], *worked] if step.because else worked


def _learners(state: State) -> Line:
    spans: Line = []
    for index, learner in enumerate(state.experiment.learners):
        title = f" {learner.title} "
        is_shown = index == state.edited
        spans.append(Span(title, "bold chosen") if is_shown else Span(title, "dim", "ctrl+n"))
    if len(spans) > 3:
        spans = [spans[state.edited]]
    has_others = len(state.experiment.learners) > 1
    return spans + key_hints(("Ctrl-N", "next", "ctrl+n")) * has_others


def _remark(state: State) -> Notice:
    if mistake := state.mistakes.get(state.edited):
        place = {"start": "Start, line", "trial": "Line"}.get(mistake.section)
        words = f"{place} {mistake.line}: {mistake.problem}" if place else mistake.problem
        return Notice(f"✗ {words}", "bad")
    if new := [p.symbol for p in state.sliders if p.new]:
        is_one = len(new) == 1
        kind = "is a new slider" if is_one else "are new sliders"
        return Notice(f"{listed(new)} {kind}, unless {'it is' if is_one else 'one is'} a typo.")
    if state.experiment.prefixes and state.edited not in state.drafts:
        learners = state.experiment.learners
        own, other = learners[state.edited], learners[(state.edited + 1) % len(learners)]
        return Notice(f"This is {own.title}. Type to change it, or press Ctrl-N for {other.title}.")
    return Notice("Type, and the chart follows. A new name becomes a slider.")

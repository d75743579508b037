"""The rows at the foot of the lab: what is most pressing, and what the focused slider does."""

import math
from bisect import bisect_right
from contextlib import suppress

from reward_lab.charts.text import Line, Lines, bold, dim, line, number
from reward_lab.engine.checks import long_run, review
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks.schedules import phase_starts
from reward_lab.tui.app.drawing.text import length
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.notice import Notice
from reward_lab.tui.app.state.navigating import page_key
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.bars import notice_lines


def status_lines(state: State, jobs: Jobs, width: int) -> Lines:
    status = notice_lines(_most_pressing(state, jobs), width)
    if state.plain or state.editing or len(status) > 1:  # a long notice takes the slider's row
        return status
    return [*(status or [[]]), _about_slider(state, width)]


def _most_pressing(state: State, jobs: Jobs) -> Notice | None:
    """A notice, a broken file, an offer, or a finding."""
    if state.notice:
        return state.notice
    if state.file_fault:
        return Notice(f"Not reloaded. {state.file_fault}", "bad")
    if state.plain or state.editing:
        return None
    if state.offer and state.offering:
        kind, title = "equations" if state.offer.drafts else "work", state.offer.scenario.title
        return Notice(f"Unsaved {kind} from before: {title}", "warn", "u", "restores")
    return None if state.view.page == "check" else _finding(state, jobs)


def _warnings(experiment: Experiment, data: Dataset | None) -> list[Finding]:
    return [finding for finding in review.of_settings(experiment, data) if finding.level != "note"]


def _finding(state: State, jobs: Jobs) -> Notice | None:
    found = jobs.soon("warnings", _warnings, state.experiment, state.data).latest
    if not found:
        return None
    key, more = page_key(state, "check"), f"shows all {len(found)}" if found[1:] else "says why"
    if found[0].level == "problem":
        return Notice(f"✗ {found[0].title}", "bad", key, more)
    return Notice(f"! {found[0].title}", "warn", key, more)


def _about_slider(state: State, width: int) -> Line:
    if not state.sliders:
        return []
    about = line(
        " ", bold(state.slider.symbol), f": {state.slider.help} " * bool(state.slider.help)
    )
    with suppress(InputError):
        if not math.isnan(level := resting_level(state)):
            for words in "In this phase it tends to", "Tends to":
                if length(longer := [*about, dim(f"{words} {number(level, 2)}.")]) <= width:
                    return longer
    return about


def resting_level(state: State) -> float:
    """Of the focused slider's learner under the cursor's phase. NaN if there is none to name."""
    experiment = state.experiment
    if state.person or state.view.page != "trials" or not long_run.applies(experiment):
        return math.nan
    phases = experiment.settings["phases"]
    phase = phases[bisect_right(phase_starts(phases), state.cursor) - 1]
    if phase.kind not in ("reward", "probability"):
        return math.nan
    chance, size = phase.numbers[:2] if phase.kind == "probability" else (1, phase.numbers[0])
    index = experiment.prefixes.index(state.slider.prefix) if state.slider.prefix else 0
    course = long_run.long_run(experiment.model(None, index), state.values, chance, size)
    return course.level if math.isfinite(course.half_life) else math.nan

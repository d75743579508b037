"""What a lesson's author cannot prove with claims: that each step shows what it points at."""

from collections.abc import Callable
from dataclasses import replace

from reward_lab.engine.core.errors import unknown
from reward_lab.engine.core.findings import Finding
from reward_lab.scenarios.lessons.lesson import Lesson, Step
from reward_lab.tui.app import tracing
from reward_lab.tui.app.jobs import Job, Jobs, Result
from reward_lab.tui.app.pages.page import page_named
from reward_lab.tui.app.state.state import State
from reward_lab.tui.course.lessons.arithmetic import line_names
from reward_lab.tui.course.lessons.crowding import crowded_steps
from reward_lab.tui.course.lessons.marking import keys_of, matches
from reward_lab.tui.course.lessons.proving import guessable, prove
from reward_lab.tui.course.lessons.session import framing_of
from reward_lab.tui.course.lessons.step_page import undressed

SIZE = (54, 12)
_WHOLE_PARTS = ("chart", "sliders", "arithmetic")


class _AtOnce(Jobs):
    """With no worker: each result is there when it is asked for."""

    def ask(self, lane: str, function: Callable[..., Result], *arguments: object) -> Job[Result]:
        return Job(0, (function, arguments), self.now(lane, function, *arguments), done=True)


def review(lesson: Lesson) -> list[Finding]:
    findings = prove(lesson)
    if any(finding.level != "note" for finding in findings):
        return findings
    return _unseen(lesson) + guessable(lesson) + crowded_steps(lesson) + findings


def _unseen(lesson: Lesson) -> list[Finding]:
    jobs, found = _AtOnce(lambda: None), []
    for number, step in enumerate(lesson.steps, 1):
        title = f"Step {number} points at something that is not on screen"
        found += [Finding("problem", title, fault) for fault in _faults(lesson, step, jobs)]
    return found


def _faults(lesson: Lesson, step: Step, jobs: Jobs) -> list[str]:
    marks = step.marks + (step.question.marks if step.question else ())
    hidden = [
        name for name in (step.question and step.question.hide) or () if name not in _WHOLE_PARTS
    ]
    if not (marks or hidden or step.lines):
        return []
    state = State.of(step.scenario, step.scenario.read_data())
    state = replace(state, framing=framing_of(lesson, step, is_asking=False))
    keys = keys_of(undressed(page_named(state.view.page), state, jobs, SIZE))
    scene = tracing.scene(state, jobs) if state.view.page == "trials" and step.arithmetic else None
    lines = line_names(scene) if scene else []
    wanted = [
        *((name, "line", lines) for name in step.lines),
        *((m.of, "line", list(step.lines) or lines) for m in marks if m.kind == "line"),
        *((m.of, "key", keys) for m in marks if m.kind != "line"),
        *((name, "key", keys + lines) for name in hidden),
    ]
    return [
        str(unknown(kind, name, dict.fromkeys(known)))
        for name, kind, known in wanted
        if not matches(name, known)
    ]

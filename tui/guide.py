"""A lesson in progress, and the panel that shows it."""

import shlex

from reward_lab.engine.findings import Finding
from reward_lab.scenarios.lessons.lesson import Goal, Lesson, Question, Step
from reward_lab.scenarios.lessons.proving import Progress, filled, progress_to_goal, verdict
from reward_lab.tui.drawing.text import (
    Line,
    Lines,
    Span,
    dim,
    indented,
    key_hints,
    length,
    line,
    wrapped,
)
from reward_lab.tui.jobs import Jobs
from reward_lab.tui.state.state import State
from reward_lab.tui.views import view_of

# At 80×24, the rows that a step's words and arithmetic may take and still leave a legible chart.
ROOM = 14


class Guide:
    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self.answers: dict[int, float | None] = {}  # by step; None if it was skipped
        self.go(0)

    def go(self, index: int) -> None:
        self.index, self.highlighted, self.hinted = index, 0, False

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.index]

    @property
    def is_last(self) -> bool:
        return self.index == len(self.lesson.steps) - 1

    @property
    def is_asking(self) -> bool:
        return self.step.question is not None and self.index not in self.answers

    def command(self) -> str:
        return shlex.join(["reward-lab", "learn", self.lesson.name, "--step", str(self.index + 1)])

    def lines(self, state: State, jobs: Jobs, width: int) -> Lines:
        rule = line(
            dim("─"), Span(f" Step {self.index + 1} of {len(self.lesson.steps)} ", "accent bold")
        )
        rule.append(dim("─" * (width - length(rule))))
        job = jobs.ask("lesson", filled, self.step)
        if job.result is None:
            return [
                rule,
                *indented(wrapped(job.error or "Working out the numbers…", width - 2, "dim")),
            ]
        progress = Progress(False, "")
        if self.step.goal:
            lane = f"goal {self.lesson.name} {self.index}"  # so that no other goal's result lingers
            check = jobs.ask(lane, progress_to_goal, self.step, state.scenario)
            progress = check.latest or progress
        return [rule, *indented(self.words(job.result, min(width - 2, 100), progress))]

    def words(self, step: Step, width: int, progress: Progress) -> Lines:
        if step.question and not self.is_asking:
            return _feedback(step.question, self.answers[self.index], width)
        lines = wrapped(step.text, width)
        if step.question:
            lines += wrapped(step.question.ask, width, "bold", Span("Predict: ", "warn bold"))
            for index, choice in enumerate(step.question.choices):
                marker = Span(
                    f" {' ▸'[index == self.highlighted]}{index + 1} ", "accent bold", str(index + 1)
                )
                lines += wrapped(choice.text, width, lead=marker)
        return self._goal(step.goal, lines, width, progress) if step.goal else lines

    def _goal(self, goal: Goal, text: Lines, width: int, progress: Progress) -> Lines:
        ask = wrapped(goal.ask, width, "bold", Span("Goal: ", "warn bold"))
        now = wrapped(progress.words * (not progress.reached) or "…", width, lead=dim("Now:  "))
        hint = wrapped(goal.hint * self.hinted, width, lead=dim("Hint: "))
        pending = text + ask + (now if goal.now else []) + hint
        done = ask + wrapped(f"Reached. {progress.words}", width, lead=Span("✓ ", "good bold"))
        # No shorter when reached, so that the chart does not jump as the slider passes by.
        shown = done if progress.reached else pending
        return shown + [[]] * (len(pending) - len(shown))

    def hints(self, page: str) -> Line:
        question, hints = self.step.question, []
        if question and self.is_asking:
            hints = [(f"1-{len(question.choices)}", "answer", "enter"), ("c", "skip", "c")]
            if not question.choices:
                hints[0] = ("0-9", "type your answer", "enter")
        else:
            hints = [
                ("c", "finish" if self.is_last else "continue", "c"),
                ("←→", "adjust", "right"),
            ]
            hints += [("↑↓", "pick", "down")] * (len(self.step.sliders or "all") > 1)
            if self.step.goal:
                hints.append(
                    ("j", "solve" if self.hinted or not self.step.goal.hint else "hint", "j")
                )
            elif page == "trials":
                hints.append(("n/b", "trial", "n"))
        return key_hints(
            *hints, ("x", "back", "x"), ("l", "leave", "l"), ("?", "help", "?"), ("q", "quit", "q")
        )


def _feedback(question: Question, answer: float | None, width: int) -> Lines:
    right = next((c.text.rstrip(".") for c in question.choices if c.correct), None)
    right = right or f"{float(question.answer):.3g}".replace("-", "−")
    if answer is None:
        head = wrapped(f"The answer: {right}.", width, "bold")
    elif (result := verdict(question, answer))[0]:
        head = wrapped(f"Correct: {right}. {result[1]}", width, "good", Span("✓ ", "good bold"))
    else:
        head = wrapped(f"{result[1]} The answer: {right}.", width, "warn", Span("✗ ", "warn bold"))
    return head + wrapped(question.explain, width)


def crowded_steps(lesson: Lesson) -> list[Finding]:
    """Steps whose words, after any answer, would squeeze the chart at 80×24."""
    guide, found = Guide(lesson), []
    for index, step in enumerate(map(filled, lesson.steps)):
        guide.go(index)
        guide.hinted = True
        room = ROOM
        if step.arithmetic and step.scenario.view.page == "trials":
            room -= view_of(step.scenario.task).arithmetic_rows
        goal = step.goal
        states = (
            Progress(False, goal.now if goal else ""),
            Progress(True, goal.explain if goal else ""),
        )
        panels = [guide.words(step, 78, state) for state in states]
        excess = max(map(len, panels)) + 1 - (ROOM + 4 if step.question else room)
        if question := step.question:
            answers = [*range(len(question.choices)), *(float(m.answer) for m in question.mistakes)]
            excess = max(
                excess, *(len(_feedback(question, a, 78)) + 1 - room for a in [None, *answers])
            )
        if excess > 0:
            reason = f"Its words take {excess} more row(s) than leave a legible chart at 80×24."
            remedy = "Shorten it, split it, or set arithmetic = false."
            found.append(Finding("caution", f"Step {index + 1} is crowded", reason, remedy))
    return found

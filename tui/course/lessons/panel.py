"""A step's words: its text, its question or goal, and what the student has made of them."""

from reward_lab.charts.text import Line, Lines, Span, dim, line
from reward_lab.scenarios.lessons.lesson import Goal, Question, Step
from reward_lab.tui.app.drawing.text import key_hints, length, wrapped
from reward_lab.tui.course.lessons.proving import GoalProgress, verdict
from reward_lab.tui.course.lessons.session import Effort, LessonSession

SIGNS = {
    "done": Span("✓", "good"),
    "retried": Span("~", "warn"),
    "skipped": Span("–", "warn"),
    "open": dim("○"),
    "": dim("·"),
}
MOST_STEPS_DRAWN = 20


def rule(guide: LessonSession, width: int) -> Line:
    """The step's number, and one sign for each step."""
    steps = len(guide.lesson.steps)
    left = line(dim("─"), Span(f" Step {guide.index + 1} of {steps} ", "accent bold"))
    if (state := guide.state_at(guide.index)) in ("done", "retried", "skipped") and guide.is_open:
        left.append(dim("skipped before " if state == "skipped" else "done before "))
    signs = [SIGNS[guide.state_at(index)] for index in range(steps)]
    signs[guide.index] = Span("●", "accent bold")
    right = line(" ", *signs, " ", dim("─")) if steps <= MOST_STEPS_DRAWN else []
    return [*left, dim("─" * (width - length(left + right))), *right]


def words(step: Step, effort: Effort, progress: GoalProgress, width: int, roomy: bool) -> Lines:
    """`step` is filled. With room, the parts stand apart, and none gives way to another."""
    parts = [wrapped(step.text, width)]
    if step.question:
        parts = _question(step.question, parts[0], effort, width, roomy)
    elif step.goal:
        parts = _goal(step.goal, parts[0], effort, progress, width, roomy)
    return [spans for part in parts if part for spans in [line()] * roomy + part]


def _question(
    question: Question, text: Lines, effort: Effort, width: int, roomy: bool
) -> list[Lines]:
    ask = wrapped(question.ask, width, "bold", Span("Predict: ", "warn bold"))
    if effort.right or effort.shown:
        chosen = next((choice for choice in question.choices if choice.correct), None)
        right = chosen.text.rstrip(".") if chosen else _typed(float(question.answer))
        if effort.right:
            more = f" {chosen.feedback}" if chosen else ""
            head = wrapped(f"Correct: {right}.{more}", width, "good", Span("✓ ", "good bold"))
        else:
            head = wrapped(f"Skipped. The answer: {right}.", width, "warn", Span("– ", "warn bold"))
        return [*[text, ask] * roomy, head, wrapped(question.explain, width)]
    fault: Lines = []
    if effort.wrong:
        last = effort.wrong[-1]
        feedback = verdict(question, last)[1]
        is_known = any(feedback == mistake.feedback for mistake in question.mistakes)
        again = f"{f'Not {_typed(last)}. ' * is_known}{feedback} Try again.".strip()
        fault = wrapped(again, width, "warn", Span("✗ ", "warn bold"))
    options = [
        spans
        for index, choice in enumerate(question.choices)
        for spans in wrapped(
            choice.text, width, "dim" * (index in effort.wrong), _lead(index, effort)
        )
    ]
    return [text, ask, options or [_field(effort)], fault]


def _typed(value: float) -> str:
    return f"{value + 0.0:.3g}".replace("-", "−")


def _lead(index: int, effort: Effort) -> Span:
    sign = "▸" if index == effort.highlighted else "✗" if index in effort.wrong else " "
    return Span(f" {sign}{index + 1} ", "dim" if sign == "✗" else "accent bold", str(index + 1))


def _field(effort: Effort) -> Line:
    text, at = effort.typed.ljust(max(len(effort.typed) + 1, 8)), effort.cursor
    field = (
        Span(text[:at], "band bold"),
        Span(text[at], "chosen"),
        Span(text[at + 1 :], "band bold"),
    )
    return line(" Type a number, then Enter: ", *field)


def _goal(
    goal: Goal, text: Lines, effort: Effort, progress: GoalProgress, width: int, roomy: bool
) -> list[Lines]:
    ask = wrapped(goal.ask, width, "bold", Span("Goal: ", "warn bold"))
    reading = progress.words * (not progress.reached) or "…"
    now = wrapped(reading, width, lead=dim("Now:  ")) if goal.now or reading != "…" else []
    pending = [text, ask, now, wrapped(goal.hint * effort.hinted, width, lead=dim("Hint: "))]
    if not progress.reached:
        return pending
    if effort.shown and not effort.right:
        head, lead = "Solved for you; r lets you try it.", Span("– ", "warn bold")
    else:
        head, lead = "Reached.", Span("✓ ", "good bold")
    done = [*[text] * roomy, ask, wrapped(f"{head} {progress.words}", width, lead=lead)]
    # No shorter when reached, so that the chart does not jump as the slider passes by.
    return [*done, [[]] * (sum(map(len, pending)) - sum(map(len, done)))]


def hints(guide: LessonSession, sliders: int) -> Line:
    step, effort = guide.step, guide.effort
    onward = ("Enter", "finish" if guide.is_last else "continue", "enter")
    adjust = [("←→", "adjust", "right")] * (sliders > 0) + [("↑↓", "pick", "down")] * (sliders > 1)
    if step.editor:
        adjust = [("=", "type", "="), *adjust[:1]]
    if step.question and guide.is_asking:
        count = len(step.question.choices)
        own = [(f"1-{count}", "answer", "")] if count else [("Enter", "answer", "enter")]
        own += [("j", "show it", "j"), ("c", "skip", "c")]
    elif step.goal and guide.is_open:
        own = [*adjust, ("j", "solve" if effort.hinted or not step.goal.hint else "hint", "j")]
        own.append(("c", "skip", "c"))
    else:
        own = [onward, *adjust[:1]]
        own += [("n/b", "trial", "n")] * (
            step.scenario.view.page == "trials" and "cursor" not in step.without
        )
    rest = ("x", "back", "x"), ("l", "leave", "l"), ("?", "terms", "?"), ("q", "quit", "q")
    return key_hints(*own, *rest)

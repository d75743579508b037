"""A step's words: its text, its question or goal, and what the student has made of them."""

from reward_lab.charts.text import Line, Lines, Span, dim, line
from reward_lab.scenarios.lessons.lesson import Goal, LessonQuestion, LessonStep
from reward_lab.tui.app.drawing.text import justified, key_hints, wrapped
from reward_lab.tui.app.pages.page import Hint
from reward_lab.tui.course.lessons.proving import GoalProgress, verdict
from reward_lab.tui.course.lessons.session import LessonSession, StepEffort

# One sign for each value of `LessonSession.state_at`.
SIGNS = {
    "done": Span("✓", "good"),
    "retried": Span("~", "warn"),
    "skipped": Span("–", "warn"),
    "open": dim("○"),
    "": dim("·"),
}
MOST_SIGNS = 20
NARROWEST_FIELD = 8
_RIGHT, _SKIPPED = Span("✓ ", "good bold"), Span("– ", "warn bold")


def step_heading(session: LessonSession, width: int) -> Line:
    """Return the step's number and one sign for each step, to go in a border."""
    steps, before = len(session.lesson.steps), session.state_at(session.index)
    left = line(Span(f" Step {session.index + 1} of {steps}", "accent bold"))
    if session.is_open and before == "skipped":
        left.append(dim(" skipped before"))
    elif session.is_open and before in ("done", "retried"):
        left.append(dim(" done before"))
    signs = [SIGNS[session.state_at(index)] for index in range(steps)]
    signs[session.index] = Span("●", "accent bold")
    right = line(*signs, " ") if steps <= MOST_SIGNS else []
    return justified(left, right, width)


def step_words(
    step: LessonStep, effort: StepEffort, progress: GoalProgress, width: int, roomy: bool
) -> Lines:
    """Return the words of a step whose numbers have been filled in.

    Where it is `roomy`, the paragraphs stand apart, and none gives way to a later one.
    """
    text = wrapped(step.text, width)
    if step.question:
        paragraphs = _question(step.question, text, effort, width, roomy)
    elif step.goal:
        paragraphs = _goal(step.goal, text, effort, progress, width, roomy)
    else:
        paragraphs = [text]
    lines: Lines = []
    for paragraph in filter(None, paragraphs):
        lines += [[], *paragraph] if roomy else paragraph
    return lines


# A question.


def _question(
    question: LessonQuestion, text: Lines, effort: StepEffort, width: int, roomy: bool
) -> list[Lines]:
    ask = wrapped(question.ask, width, "bold", Span("Predict: ", "warn bold"))
    if effort.is_over:
        answered = [_right_answer(question, effort, width), wrapped(question.explain, width)]
        return [text, ask, *answered] if roomy else answered
    to_answer = _choices(question, effort, width) or [_number_field(effort)]
    return [text, ask, to_answer, _feedback(question, effort, width)]


def _right_answer(question: LessonQuestion, effort: StepEffort, width: int) -> Lines:
    choice = next((choice for choice in question.choices if choice.correct), None)
    answer = choice.text.rstrip(".") if choice else _short_number(float(question.answer))
    if not effort.right:
        return wrapped(f"Skipped. The answer: {answer}.", width, "warn", _SKIPPED)
    why = f" {choice.feedback}" if choice else ""
    return wrapped(f"Correct: {answer}.{why}", width, "good", _RIGHT)


def _feedback(question: LessonQuestion, effort: StepEffort, width: int) -> Lines:
    """Return what is said about the last wrong answer, if there was one."""
    if not effort.wrong:
        return []
    last = effort.wrong[-1]
    _, feedback = verdict(question, last)
    if any(feedback == mistake.feedback for mistake in question.mistakes):
        feedback = f"Not {_short_number(last)}. {feedback}"
    return wrapped(f"{feedback} Try again.".strip(), width, "warn", Span("✗ ", "warn bold"))


def _short_number(value: float) -> str:
    return f"{value + 0.0:.3g}".replace("-", "−")  # adding zero turns −0 into 0


def _choices(question: LessonQuestion, effort: StepEffort, width: int) -> Lines:
    lines: Lines = []
    for index, choice in enumerate(question.choices):
        key, is_wrong = str(index + 1), index in effort.wrong
        if index == effort.highlighted:
            lead = Span(f" ▸{key} ", "accent bold", key)
        elif is_wrong:
            lead = Span(f" ✗{key} ", "dim", key)
        else:
            lead = Span(f"  {key} ", "accent bold", key)
        lines += wrapped(choice.text, width, "dim" if is_wrong else "", lead)
    return lines


def _number_field(effort: StepEffort) -> Line:
    text, cursor = f"{effort.typed} ".ljust(NARROWEST_FIELD), effort.cursor
    return line(
        " Type a number, then Enter: ",
        Span(text[:cursor], "band bold"),
        Span(text[cursor], "chosen"),
        Span(text[cursor + 1 :], "band bold"),
    )


# A goal.


def _goal(
    goal: Goal, text: Lines, effort: StepEffort, progress: GoalProgress, width: int, roomy: bool
) -> list[Lines]:
    ask = wrapped(goal.ask, width, "bold", Span("Goal: ", "warn bold"))
    pending = [text, ask]
    reading = "" if progress.reached else progress.words
    if reading or goal.now:
        pending.append(wrapped(reading or "…", width, lead=dim("Now:  ")))
    if effort.hinted:
        pending.append(wrapped(goal.hint, width, lead=dim("Hint: ")))
    if not progress.reached:
        return pending
    if effort.shown and not effort.right:
        words, sign = "Solved for you. Press r to try it.", _SKIPPED
    else:
        words, sign = "Reached.", _RIGHT
    reached = [ask, wrapped(f"{words} {progress.words}", width, lead=sign)]
    if roomy:
        reached.insert(0, text)
    # It is no shorter once reached, so that the chart does not jump as the slider passes by.
    shortfall = sum(map(len, pending)) - sum(map(len, reached))
    return [*reached, [[] for _ in range(shortfall)]]


# The row of keys.


def step_hints(session: LessonSession, sliders: int, back: Hint) -> Line:
    """Return the keys that matter at this step, given how many sliders it shows."""
    step, skip = session.step, ("c", "skip", "c")
    if step.question and session.is_asking:
        count = len(step.question.choices)
        answer = (f"1-{count}", "answer", "") if count else ("Enter", "answer", "enter")
        hints = [answer, ("j", "show it", "j"), skip]
    elif step.goal and session.is_open:
        has_hint = step.goal.hint and not session.effort.hinted
        hints = [*_ways_to_change(step, sliders), ("j", "hint" if has_hint else "solve", "j"), skip]
    else:
        onward = ("Enter", "finish" if session.is_last else "continue", "enter")
        hints = [onward, *_ways_to_change(step, sliders)[:1]]
        if step.scenario.view.page == "trials" and "cursor" not in step.without:
            hints.append(("n/b", "trial", "n"))
    if session.index and not session.is_open:
        hints.append(("x", "previous", "x"))
    return key_hints(*hints, ("?", "terms", "?"), back)


def _ways_to_change(step: LessonStep, sliders: int) -> list[tuple[str, str, str]]:
    hints = [("=", "type", "=")] if step.editor else []
    if sliders:
        hints.append(("←→", "adjust", "right"))
    if sliders > 1 and not step.editor:
        hints.append(("↑↓", "pick", "down"))
    return hints

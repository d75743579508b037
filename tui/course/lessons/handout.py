"""A handout is a lesson as Markdown, either with blanks for the answers or with the answers."""

import re
import string

from reward_lab.engine.core.export import harmless
from reward_lab.scenarios.lessons.lesson import Goal, Lesson, LessonQuestion, LessonStep
from reward_lab.tui.course.lessons.proving import filled

BLANK = "Your answer: " + r"\_" * 12


def handout(lesson: Lesson, with_answers: bool) -> str:
    """Return the lesson's handout, with the engine's numbers filled in."""
    blocks = [f"# {_escaped(lesson.title)}"]
    if with_answers and lesson.corrects:
        blocks.append(f"**{_escaped(lesson.corrects)}**")
    for number, step in enumerate(map(filled, lesson.steps), 1):
        blocks += [f"## Step {number}", f"*{_escaped(_settings(step))}*", _escaped(step.text)]
        if step.question:
            blocks += _question_blocks(step.question, with_answers)
        if step.goal:
            blocks += _goal_blocks(step, step.goal, with_answers)
    return "\n\n".join(block for block in blocks if block) + "\n"


def _settings(step: LessonStep) -> str:
    """Return the scenario's title, and the values of the sliders that the step shows."""
    values = step.scenario.experiment.values
    sliders = [f"{name} = {values[name]:g}" for name in step.sliders or () if name in values]
    return ", ".join([step.scenario.title, *sliders])


def _question_blocks(question: LessonQuestion, with_answers: bool) -> list[str]:
    choices = {
        f"({letter})": choice
        for letter, choice in zip(string.ascii_lowercase, question.choices, strict=False)
    }
    blocks = [
        f"**Predict.** {_escaped(question.ask)}",
        "\n".join(f"- {letter} {_escaped(choice.text)}" for letter, choice in choices.items()),
    ]
    if not with_answers:
        return [*blocks, BLANK]
    if choices:
        right = next(letter for letter, choice in choices.items() if choice.correct)
        wrong = [(letter, choice.feedback) for letter, choice in choices.items() if letter != right]
    else:
        right = f"{float(question.answer):.3g}"
        wrong = [(f"{float(each.answer):.3g}", each.feedback) for each in question.mistakes]
    blocks.append(f"**Answer.** {right}. {_escaped(question.explain)}")
    blocks.append("\n".join(f"- Not {answer}: {_escaped(feedback)}" for answer, feedback in wrong))
    return blocks


def _goal_blocks(step: LessonStep, goal: Goal, with_answers: bool) -> list[str]:
    blocks = [f"**Goal.** {_escaped(goal.ask)}"]
    if goal.equations:
        learner = step.scenario.experiment.learner
        blocks.append(_code_block(learner.start, learner.trial))
    if not with_answers:
        return [*blocks, BLANK]
    solution = ", ".join(f"{name} = {value:g}" for name, value in goal.solution.items())
    answer = ". ".join(part for part in (solution, goal.explain) if part)
    blocks.append(f"**Answer.** {_escaped(answer)}")
    if goal.equations:
        blocks.append(_code_block(*goal.equations))
    return blocks


def _code_block(start: str, trial: str) -> str:
    lines = [
        "# at the start",
        *start.strip().splitlines(),
        "# on each trial",
        *trial.strip().splitlines(),
    ]
    return "\n".join(f"    {harmless(line)}" for line in lines)


def _escaped(text: str) -> str:
    """Return the text with backslashes, so that nothing in it acts as Markdown or HTML."""
    text = re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", harmless(text))
    return re.sub(r"^(\d*)([-+.)])(?= )", r"\1\\\2", text)  # this would begin a list

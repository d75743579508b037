"""A lesson as a Markdown handout."""

import re
import string

from reward_lab.engine.core.export import harmless
from reward_lab.scenarios.lessons.lesson import Lesson, Question, Step
from reward_lab.tui.course.lessons.proving import filled

BLANK = "Your answer: " + r"\_" * 12


def handout(lesson: Lesson, answers: bool) -> str:
    blocks = [f"# {_text(lesson.title)}"]
    if answers and lesson.corrects:
        blocks.append(f"**{_text(lesson.corrects)}**")
    for number, step in enumerate(map(filled, lesson.steps), 1):
        blocks += [f"## Step {number}", f"*{_text(_settings(step))}*", _text(step.text)]
        if step.question:
            blocks += _question(step.question, answers)
        if goal := step.goal:
            solution = ", ".join(f"{name} = {value:g}" for name, value in goal.solution.items())
            blocks.append(f"**Goal.** {_text(goal.ask)}")
            if goal.equations:
                learner = step.scenario.experiment.learner
                blocks.append(_code(learner.start, learner.trial))
            words = ". ".join(filter(None, (solution, goal.explain)))
            blocks.append(f"**Answer.** {_text(words)}" if answers else BLANK)
            blocks += [_code(*goal.equations)] if goal.equations and answers else []
    return "\n\n".join(filter(None, blocks)) + "\n"


def _code(start: str, trial: str) -> str:
    lines = [
        "# at the start",
        *start.strip().splitlines(),
        "# on each trial",
        *trial.strip().splitlines(),
    ]
    return "\n".join(f"    {harmless(line)}" for line in lines)


def _settings(step: Step) -> str:
    values = step.scenario.experiment.values
    shown = [f"{name} = {values[name]:g}" for name in step.sliders or () if name in values]
    return ", ".join([step.scenario.title, *shown])


def _question(question: Question, answers: bool) -> list[str]:
    lettered = list(zip(string.ascii_lowercase, question.choices, strict=False))
    blocks = [f"**Predict.** {_text(question.ask)}"]
    blocks.append("\n".join(f"- ({letter}) {_text(choice.text)}" for letter, choice in lettered))
    if not answers:
        return [*blocks, BLANK]
    right = next((f"({letter})" for letter, choice in lettered if choice.correct), "")
    wrong = [(f"({letter})", choice.feedback) for letter, choice in lettered if not choice.correct]
    wrong += [(f"{float(mistake.answer):.3g}", mistake.feedback) for mistake in question.mistakes]
    blocks.append(
        f"**Answer.** {right or f'{float(question.answer):.3g}'}. {_text(question.explain)}"
    )
    return [*blocks, "\n".join(f"- Not {answer}: {_text(feedback)}" for answer, feedback in wrong)]


def _text(text: str) -> str:
    """Escaped, so that nothing in a lesson's words acts as Markdown or HTML."""
    text = re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", harmless(text))
    return re.sub(r"^(\d*)([-+.)])(?= )", r"\1\\\2", text)

"""The keys that pick a choice, or type a number, with the chart still in view."""

from reward_lab.engine.core.errors import located
from reward_lab.engine.core.parameters import typed_number
from reward_lab.scenarios.lessons.lesson import Question
from reward_lab.tui.course.lessons.session import Effort

MAX_TYPED = 20


def takes(question: Question, key: str) -> bool:
    if question.choices:
        return key in ("enter", "up", "down", *map(str, range(1, len(question.choices) + 1)))
    return key in ("enter", "backspace", "delete", "left", "right", *"0123456789.,+-−/%")


def press(question: Question, effort: Effort, key: str) -> float | None:
    """The answer, once the key has given one."""
    return _pick(effort, key, len(question.choices)) if question.choices else _type(effort, key)


def _pick(effort: Effort, key: str, count: int) -> int | None:
    here = effort.highlighted
    if key == "down":
        effort.highlighted = 0 if here is None else (here + 1) % count
    elif key == "up":
        effort.highlighted = ((here or 0) - 1) % count
    else:
        effort.highlighted = None
        return here if key == "enter" else int(key) - 1
    return None


def _type(effort: Effort, key: str) -> float | None:
    before, after = effort.typed[: effort.cursor], effort.typed[effort.cursor :]
    if key == "enter" and (text := effort.typed):
        with located("Your answer"):
            number = typed_number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        effort.typed, effort.cursor = "", 0
        return number
    if key == "backspace":
        before = before[:-1]
    elif key == "delete":
        after = after[1:]
    elif key == "left":
        before, after = before[:-1], before[-1:] + after
    elif key == "right":
        before, after = before + after[:1], after[1:]
    elif len(key) == 1 and len(effort.typed) < MAX_TYPED:
        before += key
    effort.typed, effort.cursor = before + after, len(before)
    return None

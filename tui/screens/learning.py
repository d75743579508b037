"""Keys that choose a lesson and move through it."""

from typing import TYPE_CHECKING

from reward_lab.engine.parameters import typed_number
from reward_lab.scenarios import memory
from reward_lab.scenarios.lessons.lesson import Lesson
from reward_lab.scenarios.lessons.loading import builtin_lessons, load_lesson, outline
from reward_lab.tui.guide import Guide
from reward_lab.tui.widgets.dialogs import Menu, Option, Prompt

if TYPE_CHECKING:
    from reward_lab.tui.screens.lab import LabScreen

KEYS = (
    ("c x", "continue to the lesson's next step, and go back"),
    ("j", "a hint for a goal; again for its solution"),
    ("r", "put the step back as it was"),
    ("l", "leave to explore freely, and later return"),
)
# While a prediction is awaited, other keys would give the answer away or change the question.
_WHILE_ASKING = ("q", "?", "l", "k")


def choose(lab: "LabScreen") -> None:
    places, entries = memory.lesson_places(), outline()
    last = lab.last_guide
    if last:
        places[last.lesson.name] = last.index  # known even where nothing can be stored

    def option(number: int, name: str, title: str, corrects: str, steps: int) -> Option:
        place = places.get(name, 0)
        aside = "✓ done" if place >= steps else f"at step {place + 1}/{steps}" if place else ""
        about = corrects if place >= steps else ""
        return Option(f"{number:>2}  {title}", lambda: start(lab, load_lesson(name)), aside, about)

    options = [option(number, *entry) for number, entry in enumerate(entries, 1)]
    if lab.guide:
        options.insert(
            0, Option("Leave the lesson, and explore these settings", lambda: _leave(lab))
        )
    elif last:
        label = f"Return to step {last.index + 1} of: {last.lesson.title}"
        options.insert(0, Option(label, lambda: _go(lab, last, last.index)))
    unfinished = [i for i, entry in enumerate(entries) if places.get(entry[0], 0) < entry[3]]
    lab.dialog = Menu(
        "Lessons, about ten minutes each", options, 0 if last else min(unfinished, default=0)
    )


def start(lab: "LabScreen", lesson: Lesson, index: int | None = None) -> None:
    place = memory.lesson_places().get(lesson.name, 0) if index is None else index
    _go(lab, Guide(lesson), place if place < len(lesson.steps) else 0)


def _go(lab: "LabScreen", guide: Guide, index: int) -> None:
    step = guide.lesson.steps[index]
    lab.open(step.scenario)
    guide.go(index)
    lab.guide = lab.last_guide = guide
    lab.bench.on_offer = step.sliders
    memory.keep_lesson_place(guide.lesson.name, index)


def _leave(lab: "LabScreen") -> None:
    lab.open(lab.scenario.with_view(slider=lab.bench.slider.name))
    lab.say("Explore freely. l takes you back to the lesson.")


def _finish(lab: "LabScreen", guide: Guide) -> None:
    memory.keep_lesson_place(guide.lesson.name, len(guide.lesson.steps))
    names = list(builtin_lessons())
    lab.open(lab.scenario.with_view(slider=lab.bench.slider.name))
    lab.last_guide = None
    choose(lab)
    if isinstance(lab.dialog, Menu) and guide.lesson.name in names[:-1]:
        lab.dialog.index = names.index(guide.lesson.name) + 1
    lab.say(f"Lesson finished. {guide.lesson.corrects}")


def handle(lab: "LabScreen", guide: Guide, key: str) -> bool:
    """Whether the lesson took the key."""
    question, goal = guide.step.question, guide.step.goal
    if key == "x":
        _go(lab, guide, max(guide.index - 1, 0))
    elif key == "c" and guide.is_asking:
        guide.answers[guide.index] = None
    elif key == "c":
        _finish(lab, guide) if guide.is_last else _go(lab, guide, guide.index + 1)
    elif key == "j" and goal:
        if guide.hinted or not goal.hint:
            lab.change(lab.opened.with_values(goal.solution))
        guide.hinted = True
    elif question and guide.is_asking and key not in _WHILE_ASKING:
        _answer(lab, guide, key)
    else:
        return False
    return True


def _answer(lab: "LabScreen", guide: Guide, key: str) -> None:
    question = guide.step.question
    assert question

    def accept(text: str) -> None:
        guide.answers[guide.index] = typed_number(text)

    if question.choices:
        if key in map(str, range(1, len(question.choices) + 1)):
            guide.answers[guide.index] = int(key) - 1
        elif key == "enter":
            guide.answers[guide.index] = guide.highlighted
        moves = {"up": -1, "down": 1}
        guide.highlighted = (guide.highlighted + moves.get(key, 0)) % len(question.choices)
    elif key == "enter" or (len(key) == 1 and key in "0123456789.-"):
        lab.dialog = Prompt("Your prediction", "Type a number:", accept)
        if key != "enter":
            lab.dialog.press(key)

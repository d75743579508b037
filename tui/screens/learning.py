"""A lesson on the lab's screen, and the menu that chooses one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType

from reward_lab.engine.parameters import typed_number
from reward_lab.scenarios import memory
from reward_lab.scenarios.lessons.lesson import Lesson
from reward_lab.scenarios.lessons.loading import builtin_lessons, load_lesson, outline
from reward_lab.tui.drawing.text import Line, Lines
from reward_lab.tui.guide import Guide
from reward_lab.tui.screens.lab import LabScreen
from reward_lab.tui.state.state import Framing, State
from reward_lab.tui.widgets.dialogs import Menu, Option, Prompt

KEYS = (
    ("c x", "continue to the lesson's next step, and go back"),
    ("j", "a hint for a goal; again for its solution"),
    ("r", "put the step back as it was"),
    ("l", "leave to explore freely, and later return"),
)
# While a prediction is awaited, other keys would give the answer away or change the question.
_WHILE_ASKING = ("quit", "help", "commands", "go_on", "go_back")
_EVERYTHING = frozenset({"chart", "sliders", "arithmetic"})


@dataclass
class Bookmark:
    """The lesson to return to after wandering off."""

    guide: Guide | None = None


def choose(lab: LabScreen, bookmark: Bookmark, index: int | None = None) -> Menu:
    if isinstance(lab, LessonScreen):
        bookmark.guide = lab.guide
    places, entries, last = memory.lesson_places(), outline(), bookmark.guide
    if last:
        places[last.lesson.name] = last.index  # known even where nothing can be stored

    def option(number: int, name: str, title: str, corrects: str, steps: int) -> Option:
        place = places.get(name, 0)
        aside = "✓ done" if place >= steps else f"at step {place + 1}/{steps}" if place else ""
        about = corrects if place >= steps else ""
        return Option(f"{number:>2}  {title}", lambda: start(load_lesson(name)), aside, about)

    options = [option(number, *entry) for number, entry in enumerate(entries, 1)]
    if isinstance(lab, LessonScreen):
        options.insert(0, Option("Leave the lesson, and explore these settings", lab.leave))
    elif last:
        label = f"Return to step {last.index + 1} of: {last.lesson.title}"
        options.insert(0, Option(label, partial(LessonScreen, last)))
    unfinished = [i for i, entry in enumerate(entries) if places.get(entry[0], 0) < entry[3]]
    first = 0 if last else min(unfinished, default=0)
    return Menu("Lessons, about ten minutes each", options, first if index is None else index)


def start(lesson: Lesson, index: int | None = None) -> "LessonScreen":
    place = memory.lesson_places().get(lesson.name, 0) if index is None else index
    guide = Guide(lesson)
    guide.go(place if place < len(lesson.steps) else 0)
    return LessonScreen(guide)


class MenuScreen(LabScreen):
    """The lab with the menu of lessons open."""

    def __init__(self, state: State, index: int | None = None) -> None:
        super().__init__(state)
        self._index = index

    def on_mount(self) -> None:
        self.open(choose(self, Bookmark(), self._index))


class LessonScreen(LabScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "go_on", "continue"),
        Binding("x", "go_back", "back"),
        Binding("j", "hint", "hint"),
    ]

    def __init__(self, guide: Guide) -> None:
        self.guide, scenario = guide, guide.step.scenario
        super().__init__(self._framed(State.of(scenario, scenario.read_data())))
        memory.keep_lesson_place(guide.lesson.name, guide.index)

    def _framed(self, state: State) -> State:
        guide, step = self.guide, self.guide.step
        veiled = _EVERYTHING if guide.is_asking else frozenset()
        framing = Framing(guide.lesson.title, step.sliders, step.arithmetic, veiled)
        return replace(state, framing=framing)

    def panel(self, width: int) -> Lines:
        return self.guide.lines(self.state, self.shell.jobs, width)

    def hints(self) -> Line:
        return self.guide.hints(self.state.view.page)

    def help_text(self) -> tuple[Sequence[str], Iterable[tuple[str, str]]]:
        paragraphs, keys = super().help_text()
        return paragraphs, (*KEYS, *keys)

    def commands(self) -> dict[str, str]:
        return super().commands() | {"This step": self.guide.command()}

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_free = not self.guide.is_asking or action in _WHILE_ASKING
        return is_free and super().check_action(action, parameters)

    def _explored(self) -> State:
        return self.state.opening(self.state.scenario.with_view(slider=self.state.slider.name))

    def leave(self) -> LabScreen:
        return LabScreen(self._explored().saying("Explore freely. l takes you back to the lesson."))

    def _go(self, index: int) -> None:
        self.guide.go(index)
        memory.keep_lesson_place(self.guide.lesson.name, index)
        self.attempt(lambda: self._framed(self.state.opening(self.guide.step.scenario)))

    def action_go_back(self) -> None:
        self._go(max(self.guide.index - 1, 0))

    def action_go_on(self) -> None:
        guide, names = self.guide, list(builtin_lessons())
        if guide.is_asking:
            self.take(self._answer(None))
        elif not guide.is_last:
            self._go(guide.index + 1)
        else:
            name = guide.lesson.name
            memory.keep_lesson_place(name, len(guide.lesson.steps))
            state = self._explored().saying(f"Lesson finished. {guide.lesson.corrects}")
            self.take(MenuScreen(state, names.index(name) + 1 if name in names[:-1] else None))

    def action_hint(self) -> None:
        guide, state = self.guide, self.state
        if goal := guide.step.goal:
            if guide.hinted or not goal.hint:
                self.take(state.showing(state.opened.with_values(goal.solution)))
            guide.hinted = True
            self.redraw()

    def _answer(self, answer: float | None) -> State:
        self.guide.answers[self.guide.index] = answer
        return self._framed(self.state)

    def on_key(self, event: events.Key) -> None:
        guide, question, key = self.guide, self.guide.step.question, event.character or ""
        if not (question and guide.is_asking):
            return
        if question.choices:
            if key in map(str, range(1, len(question.choices) + 1)):
                self.take(self._answer(int(key) - 1))
            elif event.key == "enter":
                self.take(self._answer(guide.highlighted))
            move = {"up": -1, "down": 1}.get(event.key, 0)
            guide.highlighted = (guide.highlighted + move) % len(question.choices)
            self.redraw()
        elif event.key == "enter" or (key and key in "0123456789.-"):
            accept = lambda text: self._answer(typed_number(text))  # noqa: E731
            self.open(Prompt("Your prediction", "Type a number:", accept, key.strip(), "", False))
        if not guide.is_asking or not self.is_active:
            event.stop()
            event.prevent_default()

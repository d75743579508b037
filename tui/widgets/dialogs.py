"""Prompts, menus and pages of text.

They are state, not Textual screens: a screen takes a moment to mount, and keys that arrive
together over a slow connection would go to whatever lies beneath it.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reward_lab.engine.errors import InputError
from reward_lab.tui.drawing.text import (
    Line,
    Lines,
    Span,
    dim,
    fitted,
    key_hints,
    length,
    line,
    wrapped,
)

MAX_TYPED = 400
CLOSE_KEYS = ("escape", "q")


@dataclass
class Dialog(ABC):
    title: str

    @abstractmethod
    def press(self, key: str) -> bool:
        """Whether the dialog is finished."""

    @abstractmethod
    def content(self, width: int, height: int) -> tuple[Lines, Line]:
        """The body, and the key hints."""

    def lines(self, width: int, height: int) -> Lines:
        body, hints = self.content(width - 4, height - 2)

        def edge(left: str, spans: Line, right: str) -> Line:
            rule = Span("─" * (width - 3 - length(spans)), "accent")
            return [
                Span(f"{left}─", "accent"),
                *fitted([*spans, rule], width - 3),
                Span(right, "accent"),
            ]

        wall = Span("│", "accent")
        return [
            edge("┌", [Span(f" {self.title} ", "bold")], "┐"),
            *([wall, Span(" "), *fitted(spans, width - 3), wall] for spans in body),
            edge("└", hints, "┘"),
        ]


@dataclass
class Prompt(Dialog):
    question: str
    accept: Callable[[str], object]  # raises InputError to ask again
    text: str = ""  # a suggestion, which typing replaces
    _typing: bool = False
    _error: str = ""

    def press(self, key: str) -> bool:
        if key == "escape" or (key == "enter" and not self.text.strip()):
            return True
        if key == "enter":
            try:
                self.accept(self.text.strip())
            except InputError as error:
                self._error, self._typing = str(error), False
                return False
            return True
        if key == "backspace":
            self.text = self.text[:-1] if self._typing else ""
        elif len(key) == 1 or key == "space":
            typed = " " if key == "space" else key
            self.text = (self.text * self._typing + typed)[:MAX_TYPED]
        self._typing = True
        return False

    def content(self, width: int, height: int) -> tuple[Lines, Line]:
        entry = line(
            Span("▸ ", "accent"),
            Span(self.text[4 - width :], "bold" if self._typing else "bold chosen"),
            Span("_", "accent"),
        )
        body = [*wrapped(self.question, width), entry, *wrapped(self._error, width, "bad")]
        return body, key_hints(
            ("Enter", "accept", "enter"), ("Esc", "or an empty line cancels", "escape")
        )


class Option(NamedTuple):
    label: str
    act: Callable[[], object]
    aside: str = ""  # at the end of its row
    about: str = ""  # below the list, while it is highlighted


@dataclass
class Menu(Dialog):
    options: Sequence[Option]
    index: int = 0

    def press(self, key: str) -> bool:
        if key.startswith("option "):
            self.index, key = int(key.split()[1]), "enter"
        if key == "enter":
            self.options[self.index].act()
            return True
        self.index = (self.index + {"up": -1, "down": 1}.get(key, 0)) % len(self.options)
        if len(key) == 1 and key != "q":  # jump to the next label that starts with it
            order = [*range(self.index + 1, len(self.options)), *range(self.index + 1)]
            labels = (i for i in order if self.options[i].label.strip().lower().startswith(key))
            self.index = next(labels, self.index)
        return key in CLOSE_KEYS

    def content(self, width: int, height: int) -> tuple[Lines, Line]:
        about: Lines = []
        if any(option.about for option in self.options):
            about = ([[], *wrapped(self.options[self.index].about, width, "dim"), [], []])[:3]
        room = max(height - len(about), 1)
        first = min(max(self.index - room // 2, 0), max(len(self.options) - room, 0))
        rows = []
        for index, option in enumerate(self.options[first : first + room], first):
            chosen, key = index == self.index, f"option {index}"
            label = Span(f"{'▸' if chosen else ' '} {option.label} ", "bold chosen" * chosen, key)
            rows.append(
                [*fitted([label], width - len(option.aside)), Span(option.aside, "dim", key)]
            )
        return rows + about, key_hints(
            ("Up/Down", "pick", "down"), ("Enter", "choose", "enter"), ("q", "back", "q")
        )


@dataclass
class Reader(Dialog):
    text: Callable[[int], Lines]  # given the width
    top: int = 0

    def press(self, key: str) -> bool:
        moves = {"up": -1, "down": 1, "b": -15, "n": 15, "space": 15, "pageup": -15, "pagedown": 15}
        self.top = max(self.top + moves.get(key, 0), 0)
        return key in (*CLOSE_KEYS, "enter", "?")

    def content(self, width: int, height: int) -> tuple[Lines, Line]:
        lines = self.text(width)
        self.top = min(self.top, max(len(lines) - height, 0))
        hints = key_hints(("q", "back", "q"))
        if len(lines) > height:
            below = len(lines) - height - self.top
            hints += [
                *key_hints(("Up/Down, space", "scroll", "space")),
                dim(f" {below} more lines ▾ " * (below > 0)),
            ]
        return lines[self.top : self.top + height], hints

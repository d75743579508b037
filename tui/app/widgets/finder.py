"""A menu that narrows as its field is typed in."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from reward_lab.tui.app.widgets.dialogs import MAX_TYPED, Menu, MenuOption


def matching(options: Sequence[MenuOption], text: str) -> list[MenuOption]:
    """Those that hold every word, with an exact name first."""
    words = text.lower().split()
    found = [o for o in options if all(word in f"{o.label} {o.aside}".lower() for word in words)]
    return sorted(found, key=lambda o: o.name.lower() != text.strip().lower())


class Finder(Menu):
    HINTS = (
        ("type", "to find", ""),
        ("↑↓", "pick", "down"),
        ("Enter", "open", "enter"),
        ("Tab/Esc", "back", "tab"),
    )
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "move('cursor_up')", "pick"),
        Binding("down", "move('cursor_down')", "pick"),
        Binding("tab", "close", "back"),
    ]

    def __init__(
        self,
        heading: str,
        find: Callable[[str], Sequence[MenuOption]],
        placeholder: str,
        index: int = 0,
        text: str = "",
    ) -> None:
        super().__init__(heading, find(text), index)
        self._find = find
        self._field = Input(text, placeholder, max_length=MAX_TYPED, select_on_focus=False)
        self._field.cursor_blink, self._list.can_focus = False, False
        self._text = text

    def content(self) -> ComposeResult:
        self.list_options(self.options, self._start)
        yield from (self._field, self._list, self._about)

    def on_input_changed(self, message: Input.Changed) -> None:
        if message.value != self._text:
            self._text = message.value
            self._about.update("Nothing matches.")
            self.list_options(self._find(message.value))

    def on_input_submitted(self) -> None:
        self._list.action_select()

    async def action_move(self, action: str) -> None:
        await self._list.run_action(action)

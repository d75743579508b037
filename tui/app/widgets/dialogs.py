"""The dialogs: prompts, menus, the finder and pages of text.

Each dims the screen beneath, and lays its own key bar over that screen's. A dialog does nothing
itself. It closes with the act that was chosen, and the screen beneath carries that out.
"""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple, TypeAlias, cast

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static, option_list

from reward_lab.charts.text import Lines, bold, dim
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.export import harmless
from reward_lab.tui.app.application import RewardLab
from reward_lab.tui.app.drawing.text import key_hints
from reward_lab.tui.app.quoting import continued
from reward_lab.tui.app.state.state import Notice
from reward_lab.tui.app.widgets.pane import Pane

# An act may return a new state, a notice or a further dialog, for the screen beneath to take up.
Act: TypeAlias = Callable[[], object]
Hints: TypeAlias = tuple[tuple[str, str, str], ...]  # as `key_hints` takes them

MOST_TYPED = 400  # characters in a text field
INNER_WIDTH = 75  # of the box in app.tcss, less its border, padding and scroll bar


class Dialog(ModalScreen[Act | None]):
    """A box with a heading. Each kind of dialog gives it `content` and the key bar's `HINTS`."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "close", "back")]
    HINTS: ClassVar[Hints] = ()

    def __init__(self, heading: str) -> None:
        super().__init__()
        self.heading = heading

    @property
    def _reward_lab(self) -> RewardLab:
        return cast(RewardLab, self.app)

    def content(self) -> ComposeResult:
        """Yield the widgets inside the box."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_title = Content(harmless(self.heading))
            yield from self.content()
        yield Pane("keys", [key_hints(*self.HINTS)], self._reward_lab.look)

    def finish(self, act: Act | None) -> None:
        """Close, and hand this act, if any, to the screen beneath."""
        if self.is_active:  # a double click sends its choice twice
            # Textual holds on to closed widgets' drawn lines, unless they are marked as stale.
            self.query(Widget).refresh()
            self.refresh()
            self.dismiss(act)

    def action_close(self) -> None:
        self.finish(None)

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        if message.key:
            self._reward_lab.press(message.key)


class Prompt(Dialog):
    """A question with a text field.

    `accept` is given the answer. If it raises an InputError, the prompt opens again, with that
    error as its `fault`. The first `text` is a suggestion that typing replaces, unless `suggested`
    is false.
    """

    HINTS = (("Enter", "accept", "enter"), ("Tab", "back", "tab"))
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "close", "back")]

    def __init__(
        self,
        heading: str,
        question: str,
        accept: Callable[[str], object],
        text: str = "",
        fault: str = "",
        suggested: bool = True,
    ) -> None:
        super().__init__(heading)
        self._question, self._accept, self._fault = question, accept, fault
        self._field = Input(harmless(text), max_length=MOST_TYPED, select_on_focus=suggested)
        self._field.cursor_blink = False

    def content(self) -> ComposeResult:
        yield Static(harmless(self._question), markup=False)
        yield self._field
        if self._fault:
            yield Static(harmless(self._fault), markup=False, id="fault")

    def on_input_submitted(self, message: Input.Submitted) -> None:
        text = message.value.strip()

        def answer() -> object:
            try:
                return self._accept(text)
            except InputError as error:
                return Prompt(self.heading, self._question, self._accept, text, fault=str(error))

        self.finish(answer if text else None)


class MenuOption(NamedTuple):
    """One row of a menu."""

    label: str
    act: Act
    aside: str = ""  # shown at the end of its row
    about: str = ""  # shown below the list, while it is highlighted
    name: str = ""  # typed in full, it puts this option first in a finder


class Menu(Dialog):
    """A list of options, which opens with the one at `index` highlighted."""

    HINTS: ClassVar[Hints] = (
        ("↑↓", "pick", "down"),
        ("Enter", "choose", "enter"),
        ("q", "back", "q"),
    )

    def __init__(self, heading: str, options: Sequence[MenuOption], index: int = 0) -> None:
        super().__init__(heading)
        self.options, self._first_index = options, index
        self._listed = options  # a finder lists other options as the user types
        self._pointed_at: int | None = None
        self._list = OptionList()
        self._about = Static(markup=False, id="about")

    def content(self) -> ComposeResult:
        self._list_options(self.options, self._first_index)
        yield self._list
        if any(option.about for option in self.options):
            yield self._about

    def _list_options(self, options: Sequence[MenuOption], index: int = 0) -> None:
        self._listed = options
        self._list.set_options([option_list.Option(_menu_row(option)) for option in options])
        self._list.highlighted = index if options else None

    def on_mount(self) -> None:
        self.call_after_refresh(self._list.scroll_to_highlight)

    @on(OptionList.OptionHighlighted)
    def _follow_highlight(self) -> None:
        index = self._list.highlighted
        if self.app.no_color:  # without colour, the highlight alone would be only bold
            self._move_pointer(index)
        self._about.update("" if index is None else harmless(self._listed[index].about))

    def _move_pointer(self, index: int | None) -> None:
        for row in self._pointed_at, index:
            if row is not None and row < len(self._listed):
                text = _menu_row(self._listed[row], has_pointer=row == index)
                self._list.replace_option_prompt_at_index(row, text)
        self._pointed_at = index

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.finish(self._listed[message.option_index].act)

    def on_key(self, event: events.Key) -> None:
        """Jump to the next label that starts with the letter, going round after the last."""
        if not event.is_printable or not event.character or event.key == "q":
            return
        here, count = self._list.highlighted or 0, len(self._listed)
        for step in range(1, count + 1):
            index = (here + step) % count
            if self._listed[index].label.strip().lower().startswith(event.character):
                self._list.highlighted = index
                return


def _menu_row(option: MenuOption, has_pointer: bool = False) -> Text:
    aside = Text(harmless(option.aside)[: INNER_WIDTH // 2])
    pointer = "▸" if has_pointer else " "
    row = Text(pointer + harmless(option.label), no_wrap=True)
    row.truncate(INNER_WIDTH - aside.cell_len - 2, overflow="ellipsis", pad=True)
    return row + " " + aside


class Finder(Menu):
    """A menu with a text field. It lists the options that `find` returns for what is typed."""

    HINTS = (
        ("type", "to find", ""),
        ("↑↓", "pick", "down"),
        ("Enter", "open", "enter"),
        ("Tab", "back", "tab"),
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
        self._find, self._text = find, text
        self._field = Input(text, placeholder, max_length=MOST_TYPED, select_on_focus=False)
        self._field.cursor_blink = False
        self._list.can_focus = False

    def content(self) -> ComposeResult:
        self._list_options(self.options, self._first_index)
        yield from (self._field, self._list, self._about)

    def on_input_changed(self, message: Input.Changed) -> None:
        if message.value != self._text:
            self._text = message.value
            self._about.update("Nothing matches.")  # a highlighted option replaces this
            self._list_options(self._find(message.value))

    def on_input_submitted(self) -> None:
        self._list.action_select()

    async def action_move(self, action: str) -> None:
        await self._list.run_action(action)


def matching(options: Sequence[MenuOption], text: str) -> list[MenuOption]:
    """Return the options that hold every typed word. That name leads, then names that begin so."""
    words = text.lower().split()
    found = [
        option
        for option in options
        if all(word in f"{option.label} {option.aside}".lower() for word in words)
    ]
    typed = text.strip().lower()

    def distance(option: MenuOption) -> tuple[bool, bool]:
        names = option.name.lower(), option.label.lower()
        return names[0] != typed, not any(name.startswith(typed) for name in names)

    return sorted(found, key=distance)


class TextDialog(Dialog):
    """A page of text that scrolls. `text` is given the width, and returns the lines."""

    HINTS = (("↑↓", "scroll", "down"), ("space", "more", "space"), ("q", "back", "q"))
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,question_mark", "close", "back"),
        Binding("space,n", "turn(1)", "more"),
        Binding("b", "turn(-1)", "less"),
    ]

    def __init__(self, heading: str, text: Callable[[int], Lines]) -> None:
        super().__init__(heading)
        self._lines = text(INNER_WIDTH)

    def content(self) -> ComposeResult:
        with VerticalScroll():
            yield Pane("text", self._lines, self._reward_lab.look)

    def action_turn(self, pages: int) -> None:
        scroller = self.query_one(VerticalScroll)
        rows = pages * (scroller.size.height - 1)
        scroller.scroll_relative(y=rows, animate=False, immediate=True)


def file_prompt(heading: str, suggestion: str, write: Callable[[Path, bool], object]) -> Prompt:
    """Ask for a file's name, and then whether to replace the file if it exists.

    `write` is given the path, and whether it may replace a file.
    """

    def save(path: Path, overwrite: bool) -> object:
        return write(path, overwrite) or Notice(f"Saved {path}")

    def accept(name: str) -> object:
        try:
            path = Path(name if Path(name).suffix else name + Path(suggestion).suffix).expanduser()
            exists = path.is_file()
        except (OSError, RuntimeError, ValueError):
            raise InputError(f"{name}: is not a name that a file can have here.") from None
        if not exists:
            return save(path, overwrite=False)
        options = [
            MenuOption("No, choose another name", lambda: file_prompt(heading, suggestion, write)),
            MenuOption("Yes, replace it", lambda: save(path, overwrite=True)),
        ]
        return Menu(f"{path} exists. Replace it?", options)

    return Prompt(heading, "File name:", accept, text=suggestion)


def commands_dialog(commands: Mapping[str, str]) -> TextDialog:
    """Show command lines to copy, each under its purpose."""

    def text(width: int) -> Lines:
        lines: Lines = []
        for purpose, command in commands.items():
            lines.append([dim(purpose)])
            lines += [[bold(row)] for row in "\n".join(continued(command, width)).split("\n")]
        return lines

    return TextDialog("Reproduce (printed again when you quit)", text)

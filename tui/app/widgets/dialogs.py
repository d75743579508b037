"""Prompts, menus and pages of text. Each dims the screen, and lays its key bar over the screen's.

A dialog closes with the act that was chosen, and the screen beneath carries it out.
"""

from collections.abc import Callable, Sequence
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

from reward_lab.charts.text import Lines
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.export import harmless
from reward_lab.tui.app.drawing.text import key_hints
from reward_lab.tui.app.shell import Shell
from reward_lab.tui.app.widgets.pane import Pane

Act: TypeAlias = Callable[[], object]  # its result is for `BaseScreen.take`
Hints: TypeAlias = tuple[tuple[str, str, str], ...]  # for `key_hints`

MAX_TYPED = 400
INNER_WIDTH = 75  # of the box in app.tcss, less its border, padding and scroll bar


class Dialog(ModalScreen[Act | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "close", "back")]
    HINTS: ClassVar[Hints] = ()

    def __init__(self, heading: str) -> None:
        super().__init__()
        self.heading = heading

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    def content(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_title = Content(harmless(self.heading))
            yield from self.content()
        yield Pane("keys", [key_hints(*self.HINTS)], self.shell.look)

    def finish(self, act: Act | None) -> None:
        if self.is_active:  # a double click sends its choice twice
            # Textual holds on to closed widgets' drawn lines, unless they are marked as stale.
            self.query(Widget).refresh()
            self.refresh()
            self.dismiss(act)

    def action_close(self) -> None:
        self.finish(None)

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        if message.key:
            self.shell.press(message.key)


class Prompt(Dialog):
    HINTS = (("Enter", "accept", "enter"), ("Esc", "or an empty line cancels", "escape"))

    def __init__(
        self,
        heading: str,
        question: str,
        accept: Callable[[str], object],  # raises InputError to ask again
        text: str = "",
        fault: str = "",
        suggested: bool = True,  # so that typing replaces the text
    ) -> None:
        super().__init__(heading)
        self._question, self._accept, self._fault = question, accept, fault
        self._field = Input(harmless(text), max_length=MAX_TYPED, select_on_focus=suggested)
        self._field.cursor_blink = False

    def content(self) -> ComposeResult:
        yield Static(harmless(self._question), markup=False)
        yield self._field
        if self._fault:
            yield Static(harmless(self._fault), markup=False, id="fault")

    def on_input_submitted(self, message: Input.Submitted) -> None:
        def answer() -> object:
            try:
                return self._accept(text)
            except InputError as error:
                return Prompt(self.heading, self._question, self._accept, text, str(error))

        text = message.value.strip()
        self.finish(answer if text else None)


class MenuOption(NamedTuple):
    label: str
    act: Act
    aside: str = ""  # at the end of its row
    about: str = ""  # below the list, while it is highlighted
    name: str = ""  # typed in full, it puts this first in a finder


class Menu(Dialog):
    HINTS: ClassVar[Hints] = (
        ("↑↓", "pick", "down"),
        ("Enter", "choose", "enter"),
        ("q", "back", "q"),
    )

    def __init__(self, heading: str, options: Sequence[MenuOption], index: int = 0) -> None:
        super().__init__(heading)
        self.options, self._start = options, index
        self._marked: int | None = None
        self._list, self._about = OptionList(), Static(markup=False, id="about")

    def content(self) -> ComposeResult:
        self.list_options(self.options, self._start)
        yield self._list
        if any(option.about for option in self.options):
            yield self._about

    def list_options(self, options: Sequence[MenuOption], index: int = 0) -> None:
        self._listed = options
        self._list.set_options([option_list.Option(self._row(option)) for option in options])
        self._list.highlighted = index if options else None

    def _row(self, option: MenuOption, marked: bool = False) -> Text:
        aside = Text(harmless(option.aside)[: INNER_WIDTH // 2])
        row = Text(f"{' ▸'[marked]}{harmless(option.label)}", no_wrap=True)
        row.truncate(INNER_WIDTH - aside.cell_len - 2, overflow="ellipsis", pad=True)
        return row + " " + aside

    def on_mount(self) -> None:
        self.call_after_refresh(self._list.scroll_to_highlight)

    @on(OptionList.OptionHighlighted)
    def _describe(self) -> None:
        index = self._list.highlighted
        if self.app.no_color:  # the highlight alone would be only bold
            for row in {self._marked, index} & {*range(len(self._listed))}:
                assert row is not None
                self._list.replace_option_prompt_at_index(
                    row, self._row(self._listed[row], row == index)
                )
            self._marked = index
        self._about.update("" if index is None else harmless(self._listed[index].about))

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.finish(self._listed[message.option_index].act)

    def on_key(self, event: events.Key) -> None:
        """Jump to the next label that starts with the letter."""
        if event.is_printable and event.character and event.key != "q":
            here, count = self._list.highlighted or 0, len(self._listed)
            for index in (*range(here + 1, count), *range(min(here + 1, count))):
                if self._listed[index].label.strip().lower().startswith(event.character):
                    self._list.highlighted = index
                    break


class TextDialog(Dialog):
    HINTS = (("↑↓", "scroll", "down"), ("space", "more", "space"), ("q", "back", "q"))
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,question_mark", "close", "back"),
        Binding("space,n", "turn(1)", "more"),
        Binding("b", "turn(-1)", "less"),
    ]

    def __init__(self, heading: str, text: Callable[[int], Lines]) -> None:
        """`text` is given the width."""
        super().__init__(heading)
        self._lines = text(INNER_WIDTH)

    def content(self) -> ComposeResult:
        with VerticalScroll():
            yield Pane("text", self._lines, self.shell.look)

    def action_turn(self, by: int) -> None:
        scroller = self.query_one(VerticalScroll)
        scroller.scroll_relative(y=by * (scroller.size.height - 1), animate=False, immediate=True)

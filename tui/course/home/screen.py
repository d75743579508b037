"""The home screen: a menu, beside a picture and a few words about the selected item."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from reward_lab.charts.text import Lines, Span, bold, line
from reward_lab.engine.core.errors import InputError
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import indented, justified, key_hints, length, wrapped
from reward_lab.tui.app.jobs import Work
from reward_lab.tui.app.pages.page import Size
from reward_lab.tui.app.screens import keys
from reward_lab.tui.app.screens.base import BaseScreen
from reward_lab.tui.app.screens.lab import LabScreen
from reward_lab.tui.app.screens.opening import NeedsAnswers
from reward_lab.tui.app.state.navigating import after, announce_data
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.borders import boxed
from reward_lab.tui.app.widgets.dialogs import Act, Finder, MenuOption, TextDialog, matching
from reward_lab.tui.app.widgets.pane import Pane, banner, notice_lines
from reward_lab.tui.course.home.menu import ITEM, Item, Preview, Section, menu_lines
from reward_lab.tui.course.home.scenarios import open_check_page
from reward_lab.tui.course.lessons import saving
from reward_lab.tui.course.lessons.progress import Journal

LEARN = "Learn"
NARROWEST_MENU, WIDEST_MENU = 28, 42
FEWEST_WORD_ROWS, MOST_WORD_ROWS = 3, 6
RETRY_SECONDS = 1
SUBTITLE = "How rewards become expectations"
HELP = (
    "Explore opens a scenario, with sliders for its learners. Learn has lessons that ask you to "
    "predict, and then show the answer. In Play, you do a task yourself. Check my data opens a "
    "file of your own."
)
HOME_KEYS = (
    ("↑↓", "pick an item"),
    ("←→ Tab", "go to the previous or the next section"),
    ("Enter", "open the item"),
    ("o", "find an item by its name"),
    ("digits", "pick a lesson by its number"),
    ("r", "save a report of your lessons, to hand in"),
    ("v", "switch the projector view on or off"),
    ("q", "quit. On every other screen, it goes back"),
    ("M", "come back here, from any other screen"),
)


class HomeScreen(BaseScreen):
    """`on_select` is told the name of each item that the cursor comes to."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "move(1)", "next item"),
        Binding("up", "move(-1)", "previous item"),
        Binding("right,tab", "turn(1)", "next section"),
        Binding("left,shift+tab", "turn(-1)", "previous section"),
        Binding("enter", "open", "open"),
        Binding("o,slash", "find", "find"),
        Binding("l", "lessons", "lessons"),
        Binding("r", "report", "report"),
        Binding("question_mark", "help", "help"),
    ]

    def __init__(
        self,
        sections: Sequence[Section],
        selected: str,
        journal: Journal,
        on_select: Callable[[str], None],
    ) -> None:
        super().__init__()
        self._sections, self._journal, self._on_select = sections, journal, on_select
        self._items = {item.name: item for section in sections for item in section.items}
        self.selected = self._items.get(selected) or sections[0].items[0]
        self._preview: Preview | None = None  # until the selected item is first drawn
        self._last_key = ""
        self._panes = {name: Pane(name) for name in ("top", "menu", "preview", "bottom")}

    def on_mount(self) -> None:
        self.shell.parting_notes.add(self._journal.parting_words)
        self.set_interval(RETRY_SECONDS, self._retry_saving)

    def _retry_saving(self) -> None:
        if self._journal.save_error and self._journal.save():
            self.redraw()

    def take(self, result: object) -> None:
        """A data file that was chosen leads to the lab, or first to questions about it."""
        if isinstance(result, NeedsAnswers):
            from reward_lab.tui.app.screens.importing import ImportScreen

            result = ImportScreen(result.scenario, open_check_page)
        elif isinstance(result, State):
            result = LabScreen(announce_data(result))
        super().take(result)

    # Keys and clicks.

    @property
    def _section(self) -> Section:
        return next(section for section in self._sections if self.selected in section.items)

    def _select(self, item: Item) -> None:
        if item is not self.selected:
            self.selected, self._preview = item, None
            self._on_select(item.name)
            self.shell.jobs.forget()  # or the last item's run would stand in for this one's
            self.redraw()

    def action_move(self, by: int) -> None:
        self._select(after(list(self._items.values()), self.selected, by))

    def action_turn(self, by: int) -> None:
        self._select(after(self._sections, self._section, by).items[0])

    def action_lessons(self) -> None:
        self._select(self._lessons[0])

    @property
    def _lessons(self) -> Sequence[Item]:
        return next(section.items for section in self._sections if section.title == LEARN)

    def action_open(self) -> None:
        self.attempt(self.selected.open)

    def action_find(self) -> None:
        def opener(item: Item) -> Act:
            def select_and_open() -> object:
                self._select(item)
                return item.open()

            return select_and_open

        options = [
            MenuOption(item.label, opener(item), item.name, name=item.name)
            for item in self._items.values()
        ]
        self.open(Finder("Find", lambda text: matching(options, text), "part of a name"))

    def action_report(self) -> None:
        self.open(saving.report_prompt(self._journal))

    def action_help(self) -> None:
        def text(width: int) -> Lines:
            table = keys.key_table({"Keys": HOME_KEYS}, width, self.shell.look)
            return [*wrapped(HELP, width), [], *table]

        self.open(TextDialog("Home", text))

    def action_home(self) -> None:
        """This is the home already."""

    @property
    def goes_back_home(self) -> bool:
        return False

    def leave(self, go: Act, doing: str) -> object:
        return saving.leave_or_ask(self._journal, go, doing)

    def on_key(self, event: events.Key) -> None:
        """Typing a lesson's number, of one digit or two, selects it."""
        by_number = {item.number: item for item in self._lessons if item.number}
        item = by_number.get(self._last_key + event.key) or by_number.get(event.key)
        self._last_key = event.key
        if item:
            self._select(item)

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        """A click selects an item. A second click, or one on the picture, opens it."""
        if message.pane.id not in ("menu", "preview"):
            return
        message.prevent_default()
        item = self._items.get(message.key.removeprefix(ITEM))
        if item is self.selected or message.pane.id == "preview":
            self.action_open()
        elif item:
            self._select(item)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)

    # Drawing.

    def panes(self) -> ComposeResult:
        panes = self._panes
        yield panes["top"]
        yield Container(panes["menu"], panes["preview"], id="middle")
        yield panes["bottom"]

    @property
    def preview(self) -> Preview:
        if self._preview is None:
            try:
                self._preview = self.selected.preview()
            except InputError as error:
                self._preview = Preview(str(error), lambda results, size: [])
        return self._preview

    @property
    def _menu_width(self) -> int:
        return min(max(self.app.size.width * 3 // 10, NARROWEST_MENU), WIDEST_MENU)

    def _words(self) -> Lines:
        """Return what goes below the picture: a notice, or else the words about the item."""
        width = self.app.size.width - self._menu_width
        words = notice_lines(self.notice, width) or indented(wrapped(self.preview.words, width - 2))
        return words[:MOST_WORD_ROWS] + [line()] * (FEWEST_WORD_ROWS - len(words))

    def _bottom(self) -> Lines:
        width = self.app.size.width
        hints = [("↑↓", "pick", "down"), ("←→", "section", "right"), ("Enter", "open", "enter")]
        hints.append(("r", "report", "r") if self._section.title == LEARN else ("o", "find", "o"))
        return [
            *saving.warning_lines(self._journal, width),
            key_hints(*hints, ("?", "help", "?"), self.back_hint),
        ]

    def _picture_size(self) -> Size:
        """The title bar takes one row, and the picture's border takes two."""
        width, height = self.app.size
        return width - self._menu_width - 2, height - len(self._words() + self._bottom()) - 3

    def work(self) -> list[Work[Any]]:
        with suppress(InputError):  # drawing raises it too, and shows it
            return self.preview.work(self.shell.jobs, self._picture_size())
        return []

    def draw(self) -> None:
        look, panes, size = self.shell.look, self._panes, self._picture_size()
        width, _ = size
        try:
            picture = to_lines(self.preview.draw(self.shell.jobs, size), size, look.pen)
        except InputError as error:
            picture = indented(wrapped(str(error), width - 2, "bad"))
        title = line(bold(f" {self.selected.label}"))
        status = [*self.preview.status, Span(" ")] if self.preview.status else []
        footing = justified([], status, width) if length(status) <= width else []
        beside_menu = boxed(picture, size, title, footing) + self._words()
        panes["preview"].show(beside_menu, look)
        menu_size = self._menu_width, len(beside_menu) - 1  # a blank row stays above the keys
        panes["menu"].styles.width = self._menu_width
        panes["menu"].show(menu_lines(self._sections, self.selected, menu_size), look)
        panes["top"].fit([banner(SUBTITLE, "", self.app.size.width)], look)
        panes["bottom"].fit(self._bottom(), look)

"""What every screen has: one queue of keys, dialogs, notices, and redraws that coalesce."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, cast

from textual import events
from textual.app import ComposeResult
from textual.screen import Screen

from reward_lab.engine.errors import InputError
from reward_lab.engine.files import write_text
from reward_lab.tui.drawing.text import (
    Lines,
    Span,
    bold,
    centred,
    dim,
    justified,
    length,
    line,
    wrapped,
)
from reward_lab.tui.widgets.dialogs import MAX_TYPED, Dialog, Menu, Option, Prompt, Reader
from reward_lab.tui.widgets.pane import Pane

if TYPE_CHECKING:
    from reward_lab.tui.app import RewardLab

# A row or two under 24 still works: tmux and screen keep some for themselves.
SMALLEST = (80, 22)


class Stage(Screen[None]):
    def __init__(self) -> None:
        super().__init__()
        self.dialog: Dialog | None = None
        self.notice = Span("")
        self._redraw_due = False
        self._dialog_pane, self._too_small = Pane("dialog"), Pane("cover")

    @property
    def lab_app(self) -> "RewardLab":
        return cast("RewardLab", self.app)

    def compose(self) -> ComposeResult:
        yield from self.panes()
        yield self._dialog_pane
        yield self._too_small

    def panes(self) -> ComposeResult:
        raise NotImplementedError

    def draw(self) -> None:
        raise NotImplementedError

    def handle(self, key: str) -> None:
        """A key that no dialog took. InputError becomes a notice."""
        raise NotImplementedError

    def keep_work(self) -> None:
        """The app is ending, perhaps not by choice."""

    def say(self, text: str, style: str = "good") -> None:
        self.notice = Span(text, style)

    def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        printable = event.is_printable and event.key != "space"
        self.press(event.character if printable and event.character else event.key)

    def on_paste(self, event: events.Paste) -> None:
        for char in event.text.strip()[:MAX_TYPED] if isinstance(self.dialog, Prompt) else ():
            self.press(char)

    def on_pane_clicked(self, message: Pane.Clicked) -> None:
        if message.key and (not self.dialog or message.pane is self._dialog_pane):
            self.press(message.key)

    def on_mouse_scroll_down(self) -> None:
        self.press("down" if self.dialog else "wheel down")

    def on_mouse_scroll_up(self) -> None:
        self.press("up" if self.dialog else "wheel up")

    def press(self, key: str) -> None:
        self.notice, dialog = Span(""), self.dialog
        try:
            if key == "ctrl+c":
                self.app.exit()
            elif self._is_too_small():
                if key == "q":
                    self.handle(key)
            elif dialog is None and key == "i":
                self.save_picture()
            elif dialog is None and key == "v":
                self.lab_app.projector = not self.lab_app.projector
            elif dialog is None:
                self.handle(key)
            elif dialog.press(key) and self.dialog is dialog:  # it may have opened another
                self.dialog = None
        except InputError as error:
            self.dialog = None
            self.say(str(error), "bad")
        self.redraw()

    def on_pane_resized(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        """Keys that are already waiting go first, so a held key costs one redraw per batch."""
        if not self._redraw_due:
            self._redraw_due = self.call_later(self._redraw)

    def _is_too_small(self) -> bool:
        return self.app.size.width < SMALLEST[0] or self.app.size.height < SMALLEST[1]

    def _redraw(self) -> None:
        self._redraw_due = False
        (width, height), look = self.app.size, self.lab_app.look
        self._too_small.display = self._is_too_small()
        if self._too_small.display:
            words = f"The window is too small ({width}×{height}). Make it 80×24, or press q."
            lines = [centred(spans, width) for spans in wrapped(words, width)]
            self._too_small.show([[]] * ((height - len(lines)) // 2) + lines, look)
            return
        self.draw()
        self.lab_app.background.drop_unwanted()
        self._dialog_pane.fit(
            self.dialog.lines(SMALLEST[0], height - 2) if self.dialog else [], look
        )

    def banner(self, title: str, right: str, if_room: Sequence[Span] = ()) -> Lines:
        left = [Span(" reward-lab ", "band accent bold"), Span(f" {title}", "band bold")]
        end, width = [Span(f" {right} ", "band")], self.app.size.width
        if length([*left, *if_room, *end]) <= width:
            left += if_room
        return [justified(left, end, width, "band")]

    def ask_file(self, title: str, suggestion: str, write: Callable[[Path, bool], object]) -> None:
        """`write` takes the path and whether it may replace a file, which the user is asked."""

        def finish(path: Path, overwrite: bool) -> None:
            self.say(f"Saved {path}")
            write(path, overwrite)

        def accept(text: str) -> None:
            try:
                path = Path(
                    text if Path(text).suffix else text + Path(suggestion).suffix
                ).expanduser()
                taken = path.is_file()
            except (OSError, RuntimeError, ValueError):
                raise InputError(f"{text}: is not a name that a file can have here.") from None
            if not taken:
                return finish(path, False)
            again = Option(
                "No, choose another name", lambda: self.ask_file(title, suggestion, write)
            )
            self.dialog = Menu(
                f"{path} exists. Replace it?",
                [again, Option("Yes, replace it", lambda: finish(path, True))],
            )
            return None

        self.dialog = Prompt(title, "File name:", accept, suggestion)

    def show_commands(self, commands: Mapping[str, str]) -> None:
        """The first is printed again on the way out, where it can be copied."""

        def text(width: int) -> Lines:
            lines: Lines = []
            for purpose, command in commands.items():
                rows = textwrap.wrap(command, width - 2, break_on_hyphens=False)
                lines += [line(dim(purpose)), *(line(bold(f"{row} \\")) for row in rows[:-1])]
                lines.append(line(bold(rows[-1])))
            return lines

        self.lab_app.parting_words = next(iter(commands.values()))
        self.dialog = Reader("Reproduce (printed again when you quit)", text)

    def save_picture(self) -> None:
        # Taken now, so that the prompt is not in it.
        self.dialog = None
        self._redraw()
        self._refresh_layout()
        picture = self.app.export_screenshot(title="reward-lab", simplify=True)
        self.ask_file(
            "Save the screen as SVG",
            "screen.svg",
            lambda path, replace: write_text(path, [picture], replace),
        )

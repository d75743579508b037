"""Results to standard output or a file; notices and progress to standard error."""

import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from rich.color import ColorSystem

from reward_lab.charts.picture import Picture
from reward_lab.charts.text import Lines
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.export import harmless
from reward_lab.tui.app.drawing.look import Look, locale_is_unicode
from reward_lab.tui.cli.destination import Destination
from reward_lab.tui.cli.progress import showing

FIGURES = ("png", "svg", "pdf")
# Text in a file with such an ending would only fail to open.
_NOT_WRITTEN = {
    *("jpg", "jpeg", "gif", "tif", "tiff", "bmp", "webp", "eps", "ps"),
    *(
        "xlsx",
        "xls",
        "ods",
        "mat",
        "docx",
        "pptx",
        "sav",
        "rds",
        "npy",
        "npz",
        "parquet",
        "zip",
        "gz",
    ),
}


def notice(text: str, ascii: bool = False) -> None:
    print(Look(ascii=ascii or not locale_is_unicode()).glyphs(harmless(text)), file=sys.stderr)


class Output:
    """Make it before reading any input. `format` is text, csv, json or one of FIGURES."""

    def __init__(self, options: Namespace, figures: bool = False) -> None:
        self.path = Path(options.output) if options.output else None
        self._force = options.force
        ending = self.path.suffix.lower()[1:] if self.path else ""
        self.is_figure = ending in FIGURES
        if ending in _NOT_WRITTEN:
            kinds = ", ".join(("txt", "csv", "json", *FIGURES * figures))
            raise InputError(
                f"{self.path}: .{ending} files are not written. End it in one of {kinds}."
            )
        if self.is_figure and not figures:
            raise InputError(f"{self.path}: this command draws no figure. Choose another ending.")
        if self.is_figure and options.format:
            raise InputError(f"{self.path}: a figure cannot be {options.format}. Drop --format.")
        self._file = Destination(self.path, self._force) if self.path else None
        self.format = options.format or (ending if ending in ("csv", "json", *FIGURES) else "text")
        on_screen = sys.stdout.isatty() and not self.path
        coloured = on_screen and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self.look = Look("inline" if coloured else "none", options.ascii or not locale_is_unicode())
        self.width = min(max(shutil.get_terminal_size().columns, 60), 110) if on_screen else 80

    def notice(self, *texts: str) -> None:
        for text in texts:
            notice(text, self.look.ascii)

    def tell(self, lines: Lines) -> None:
        """What the user must see, even when the result goes to a file or is a table."""
        if self.path:
            sys.stdout.writelines(self._painted(lines))
        elif self.format != "text":
            sys.stderr.writelines(self._painted(lines))

    def also(self, name: str) -> Destination:
        """A second file, such as the draws, under the same rules."""
        second = Destination(Path(name), self._force)
        if self.path and self.path.resolve() == second.path.resolve():
            raise InputError(f"{name}: is already the file for -o. Choose another name.")
        return second

    def write(self, pieces: Iterable[str]) -> None:
        if self._file:
            self.write_bytes(piece.encode(errors="replace") for piece in pieces)
        else:
            sys.stdout.writelines(pieces)

    def write_bytes(self, pieces: Iterable[bytes]) -> None:
        assert self._file
        self._file.write(pieces)
        self.notice(f"Wrote {self.path}.")

    def draw(self, picture: Picture, title: str = "") -> None:
        """Write the figure that `is_figure` asks for."""
        from reward_lab.charts.figure import render

        self.write_bytes([render(picture, self.format, title)])

    def show(self, lines: Lines) -> None:
        self.write(self._painted(lines))

    def _painted(self, lines: Lines) -> Iterable[str]:
        rich = "256" in os.environ.get("TERM", "") or "COLORTERM" in os.environ
        system = ColorSystem.EIGHT_BIT if rich else ColorSystem.STANDARD

        def painted(text: str, style: str) -> str:
            text = self.look.glyphs(self.look.spelled(harmless(text)), style)
            plain = self.look.palette == "none"
            return text if plain else self.look.style(style).render(text, color_system=system)

        return ("".join(painted(s.text, s.style) for s in spans).rstrip() + "\n" for spans in lines)

    def progress(self, doing: str) -> AbstractContextManager[None]:
        # A table may stream to the same terminal while the work goes on.
        shares_screen = self.format != "text" and not self.path and sys.stdout.isatty()
        return showing(doing, self.look.ascii, may_animate=not shares_screen)

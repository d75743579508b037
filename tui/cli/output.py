"""Results go to standard output or to files, and notices and progress to standard error."""

import os
import shutil
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from rich.color import ColorSystem

from reward_lab.api.figures import FIGURE_FORMATS, figure_bytes, panel_names
from reward_lab.charts.picture import Picture
from reward_lab.charts.printing import caption_of
from reward_lab.charts.text import Lines, Span
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.export import Columns, as_csv, as_json, harmless
from reward_lab.tui.app.drawing.look import Look, locale_is_unicode
from reward_lab.tui.cli.destination import Destination, check_distinct, content_of
from reward_lab.tui.cli.progress import showing

WIDTH_IN_A_FILE, NARROWEST, WIDEST = 80, 60, 110  # columns of text
# Text in a file with such an ending would only fail to open.
_NOT_WRITTEN = {
    *("jpg", "jpeg", "gif", "tif", "tiff", "bmp", "webp", "eps", "ps"),
    *("xlsx", "xls", "ods", "docx", "pptx"),
    *("mat", "sav", "rds", "npy", "npz", "parquet", "zip", "gz"),
}


def notice(text: str, ascii: bool = False) -> None:
    """Print one line on standard error."""
    print(Look(ascii=ascii or not locale_is_unicode()).glyphs(harmless(text)), file=sys.stderr)


class Output:
    """An output sends a result to every file that `-o` names, or else to standard output.

    Construct it before reading any input, as it checks the files. Then give it the result in each
    format that it `wants`: "text", "csv", "json", or a figure if the command draws `figures`.
    """

    def __init__(self, options: Namespace, figures: bool = False) -> None:
        self._force = bool(options.force)
        self._reserved: list[Path] = []
        self._files: dict[str, list[Destination]] = {}  # by format
        self.paths = [Path(name) for name in options.output]
        formats = [_format_of(path, options.format, figures) for path in self.paths]
        if options.format and formats and options.format not in formats:
            raise InputError(
                f"{self.paths[0]}: a figure cannot be {options.format}. Drop --format."
            )
        for path, format in zip(self.paths, formats, strict=True):
            self._files.setdefault(format, []).append(self.reserve(path))
        self._formats: list[str] = formats or [options.format or "text"]
        self._panel: str | None = options.panel if figures else None
        if self._panel is not None and not self.wants_figure:
            raise InputError("--panel needs a figure. Add -o with a .png, .svg or .pdf file.")

        on_screen = sys.stdout.isatty() and not self.paths
        coloured = on_screen and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self.look = Look("inline" if coloured else "none", options.ascii or not locale_is_unicode())
        self.width = WIDTH_IN_A_FILE
        if on_screen:
            self.width = min(max(shutil.get_terminal_size().columns, NARROWEST), WIDEST)

    def reserve(self, path: Path) -> Destination:
        """Check one more file that the command will write, such as a fit's draws."""
        destination = Destination(path, self._force)
        check_distinct(path, self._reserved)
        self._reserved.append(path)
        return destination

    def wants(self, *formats: str) -> bool:
        """Return whether the result is asked for in any of these formats."""
        return any(format in self._formats for format in formats)

    @property
    def wants_figure(self) -> bool:
        return self.wants(*FIGURE_FORMATS)

    def show(self, lines: Lines) -> None:
        """Write the result as text."""
        self._write_text(self._painted(lines), ["text"])

    def write_csv(self, tables: Iterable[Columns]) -> None:
        self._write_text(as_csv(tables), ["csv"])

    def write_json(
        self, head: Mapping[str, object], key: str = "", tables: Iterable[Columns] = ()
    ) -> None:
        """Write the keys of `head`, and then any tables' rows under `key`."""
        self._write_text(as_json(head, key, tables), ["json"])

    def draw(self, picture: Picture, title: str = "") -> None:
        """Write the result as a figure, and print what is not drawn in it."""
        for format, files in self._files.items():
            if format in FIGURE_FORMATS:
                self.write_files([figure_bytes(picture, format, title, self._panel)], files)
        if caption := caption_of(picture):
            self.notice(f"For its caption: {caption}")
        if self._panel is None and len(names := panel_names(picture)) > 1:
            self.notice(f"--panel NAME saves one of its panels alone: {', '.join(names)}.")

    def write(self, pieces: Iterable[str]) -> None:
        """Write a result that has only one form, whatever the files' names end in."""
        self._write_text(pieces, list(self._files))

    def _write_text(self, pieces: Iterable[str], formats: Sequence[str]) -> None:
        if not self.paths:
            sys.stdout.writelines(pieces)
            return
        files = [file for format in formats for file in self._files[format]]
        self.write_files((piece.encode(errors="replace") for piece in pieces), files)

    def write_files(self, pieces: Iterable[bytes], files: Sequence[Destination]) -> None:
        """Write the same content to each file. The pieces may be too many to keep in memory."""
        for file in files:
            file.write(pieces)
            self.notice(f"Wrote {file.path}.")
            pieces = content_of(file.path)

    def notice(self, *texts: str) -> None:
        for text in texts:
            notice(text, self.look.ascii)

    def tell(self, lines: Lines) -> None:
        """Print lines that the user must see, if the result's text is not going to the screen."""
        if self.paths:
            sys.stdout.writelines(self._painted(lines))
        elif not self.wants("text"):
            sys.stderr.writelines(self._painted(lines))

    def progress(self, doing: str) -> AbstractContextManager[None]:
        """Show how far the work inside the block has got."""
        # A table may stream to the same terminal while the work goes on.
        shares_screen = not self.wants("text") and not self.paths and sys.stdout.isatty()
        return showing(doing, self.look.ascii, may_animate=not shares_screen)

    def _painted(self, lines: Lines) -> Iterator[str]:
        """Yield each line as text, with colour codes if it goes to a terminal."""
        has_many_colours = "256" in os.environ.get("TERM", "") or "COLORTERM" in os.environ
        system = ColorSystem.EIGHT_BIT if has_many_colours else ColorSystem.STANDARD

        def painted(span: Span) -> str:
            text = self.look.glyphs(self.look.spelled(harmless(span.text)), span.style)
            if self.look.palette == "none":
                return text
            return self.look.style(span.style).render(text, color_system=system)

        for spans in lines:
            yield "".join(map(painted, spans)).rstrip() + "\n"


def _format_of(path: Path, asked: str | None, draws_figures: bool) -> str:
    """Return a file's format, which is the one asked for or else the one that its name ends in."""
    ending = path.suffix.lower().removeprefix(".")
    if ending in _NOT_WRITTEN:
        endings = ["txt", "csv", "json"]
        if draws_figures:
            endings += FIGURE_FORMATS
        raise InputError(
            f"{path}: .{ending} files are not written. End it in one of {', '.join(endings)}."
        )
    if ending in FIGURE_FORMATS:
        if not draws_figures:
            raise InputError(f"{path}: this command draws no figure. Choose another ending.")
        return ending
    if asked:
        return asked
    return ending if ending in ("csv", "json") else "text"

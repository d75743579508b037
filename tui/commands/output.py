"""Results to standard output or a file; notices and progress to standard error."""

import os
import shutil
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.color import ColorSystem

from reward_lab.engine.export import harmless
from reward_lab.engine.files import check_destination, write_text
from reward_lab.engine.work import on_progress
from reward_lab.tui.drawing.look import Look, locale_is_unicode
from reward_lab.tui.drawing.text import Lines


def notice(text: str, ascii: bool = False) -> None:
    print(Look(ascii=ascii or not locale_is_unicode()).glyphs(harmless(text)), file=sys.stderr)


class Output:
    def __init__(self, options: Namespace) -> None:
        self.path = Path(options.output) if options.output else None
        self._force = options.force
        if self.path:
            check_destination(self.path, self._force)  # before any long work
        ending = self.path.suffix.lower()[1:] if self.path else ""
        self.format = options.format or (ending if ending in ("csv", "json") else "text")
        on_screen = sys.stdout.isatty() and not self.path
        coloured = on_screen and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self.look = Look("inline" if coloured else "none", options.ascii or not locale_is_unicode())
        self.width = min(max(shutil.get_terminal_size().columns, 60), 110) if on_screen else 80

    def notice(self, *texts: str) -> None:
        for text in texts:
            notice(text, self.look.ascii)

    def write(self, pieces: Iterable[str]) -> None:
        if self.path:
            write_text(self.path, pieces, self._force)
            self.notice(f"Wrote {self.path}.")
        else:
            sys.stdout.writelines(pieces)

    def show(self, lines: Lines) -> None:
        rich = "256" in os.environ.get("TERM", "") or "COLORTERM" in os.environ
        system = ColorSystem.EIGHT_BIT if rich else ColorSystem.STANDARD

        def painted(text: str, style: str) -> str:
            text = self.look.glyphs(self.look.spelled(harmless(text)), style)
            plain = self.look.palette == "none"
            return text if plain else self.look.style(style).render(text, color_system=system)

        self.write(
            "".join(painted(s.text, s.style) for s in spans).rstrip() + "\n" for spans in lines
        )

    @contextmanager
    def progress(self, doing: str) -> Iterator[None]:
        """One line that updates on a terminal, and a line now and then in a log."""
        live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        due, shown = time.monotonic() + (0.3 if live else 3), ""

        def say(text: str) -> None:
            nonlocal shown
            print(
                text.ljust(len(shown) * live),
                end="\r" if live else "\n",
                file=sys.stderr,
                flush=True,
            )
            shown = text

        def report(done: int, total: int) -> None:
            nonlocal due
            if done:
                silence.cancel()
            if done and time.monotonic() >= due:
                due = time.monotonic() + (0.1 if live else 10)
                say(f"{doing}: {done / total:.0%}" + " (Ctrl-C cancels)" * live)

        silence = threading.Timer(
            2, say, [f"{doing}: starting. A first run compiles for a few seconds."]
        )
        if live:
            silence.start()
        token = on_progress.set(report)
        try:
            yield
        finally:
            silence.cancel()
            on_progress.reset(token)
            if live and shown:
                print(" " * len(shown), end="\r", file=sys.stderr)

"""How far long work has got, and how long is left, on standard error."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from reward_lab.engine.core.work import on_progress

QUIET_SECONDS = 0.3  # work shorter than this shows nothing
LOG_SECONDS = 10


@contextmanager
def showing(doing: str, ascii: bool, may_animate: bool) -> Iterator[None]:
    """One line that updates on a terminal, and a line now and then in a log."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    live = may_animate and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    display = Progress(
        TextColumn("{task.description}", markup=False),
        *([] if ascii else [BarColumn(20)]),
        TextColumn("{task.percentage:3.0f}%"),
        TimeRemainingColumn(compact=True),
        TextColumn("{task.fields[note]}", style="dim"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = display.add_task(doing, total=None, note="left. A first run compiles.")
    due = time.monotonic() + LOG_SECONDS / 3

    def report(done: int, total: int) -> None:
        nonlocal due
        if not done:
            display.reset(task, total=total)
            return
        display.update(task, completed=done, total=total, note="left. Ctrl-C cancels.")
        if not live and time.monotonic() >= due and (left := display.tasks[0].time_remaining):
            due = time.monotonic() + LOG_SECONDS
            print(f"{doing}: {done / total:.0%}, {timedelta(seconds=left)} left", file=sys.stderr)

    opening = threading.Timer(QUIET_SECONDS, display.start)
    if live:
        opening.start()
    token = on_progress.set(report)
    try:
        yield
    finally:
        on_progress.reset(token)
        if live:
            opening.cancel()
            opening.join()
            with suppress(OSError):  # the terminal may be gone
                display.live.stop()

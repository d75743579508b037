"""This module says on standard error how far long work has got, and how long is left."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from reward_lab.engine.core.interrupts import undone_on_interrupt
from reward_lab.engine.core.work import on_progress

QUIET_SECONDS = 0.3  # work shorter than this shows no bar
FIRST_LOG_SECONDS, LOG_SECONDS = 3.3, 10  # before the first line in a log, and between lines
BAR_WIDTH = 20


@contextmanager
def showing(doing: str, ascii: bool, may_animate: bool) -> Iterator[None]:
    """Show the block's progress as one line that updates, or in a log as a line now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    is_live = may_animate and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    bar = [] if ascii else [BarColumn(BAR_WIDTH)]
    display = Progress(
        TextColumn("{task.description}", markup=False),
        *bar,
        TextColumn("{task.percentage:3.0f}%"),
        TimeRemainingColumn(compact=True),
        TextColumn("{task.fields[note]}", style="dim"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    task = display.add_task(doing, total=None, note="left. A first run compiles.")
    next_log_line = time.monotonic() + FIRST_LOG_SECONDS
    opening = threading.Timer(QUIET_SECONDS, display.start)

    def report(done: int, total: int) -> None:
        nonlocal next_log_line
        if not done:
            display.reset(task, total=total)
            return
        display.update(task, completed=done, total=total, note="left. Ctrl-C cancels.")
        if is_live or time.monotonic() < next_log_line:
            return
        if left := display.tasks[0].time_remaining:
            next_log_line = time.monotonic() + LOG_SECONDS
            print(f"{doing}: {done / total:.0%}, {timedelta(seconds=left)} left", file=sys.stderr)

    def close() -> None:
        """Erase the bar and show the cursor again."""
        opening.cancel()
        if opening.is_alive():
            opening.join()
        if is_live:
            with suppress(OSError):  # the terminal may be gone
                display.live.stop()

    token = on_progress.set(report)
    with undone_on_interrupt(close):
        try:
            if is_live:
                opening.start()
            yield
        finally:
            on_progress.reset(token)
            close()

"""The app's second process. Loading numba stalls every thread of a process, so it happens here.

Requests and replies are pickles on standard input and output. Each lane works on its latest
request only. The process ends when its input closes, so it cannot outlive the app.
"""

import os
import pickle
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.work import Cancelled, on_pause, on_progress

REPORT_EVERY = 0.2  # seconds

_latest: dict[str, int] = {}
_lanes: dict[str, threading.Lock] = {}
_writing = threading.Lock()


def _reply(ticket: int, kind: str, content: object) -> None:
    with _writing:
        pickle.dump((ticket, kind, content), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
        sys.stdout.buffer.flush()


def _serve(
    lane: str, ticket: int, function: Callable[..., Any], arguments: tuple[Any, ...]
) -> None:
    reported = time.monotonic()

    def pause() -> None:
        if _latest[lane] != ticket:
            raise Cancelled

    def progress(done: int, total: int) -> None:
        nonlocal reported
        pause()
        if time.monotonic() - reported > REPORT_EVERY:
            reported = time.monotonic()
            _reply(ticket, "progress", done / total)

    on_pause.set(pause)
    on_progress.set(progress)
    with _lanes[lane]:
        try:
            pause()
            _reply(ticket, "result", function(*arguments))
        except Cancelled:
            pass
        except InputError as error:
            _reply(ticket, "error", str(error))
        except Exception as error:
            _reply(ticket, "error", f"This could not be computed ({error!r}).")


def main() -> None:
    try:
        while True:
            lane, ticket, function, arguments = pickle.load(sys.stdin.buffer)
            _latest[lane] = ticket
            _lanes.setdefault(lane, threading.Lock())
            if function is not None:
                threading.Thread(target=_serve, args=(lane, ticket, function, arguments)).start()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()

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
from typing import Any, NamedTuple

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.work import Cancelled, on_pause, on_progress

PROGRESS_INTERVAL = 0.2  # seconds


class WorkerRequest(NamedTuple):
    """A call to make. It cancels its lane's last call, and with no function it does only that."""

    lane: str
    ticket: int
    function: Callable[..., Any] | None = None
    arguments: tuple[object, ...] = ()


class WorkerReply(NamedTuple):
    """News of a call: its progress, or else its result or its error."""

    ticket: int
    progress: float | None = None
    result: object = None
    error: str = ""


_latest_tickets: dict[str, int] = {}
_lane_locks: dict[str, threading.Lock] = {}
_output_lock = threading.Lock()


def main() -> None:
    """Serve each request in a thread of its own, until the app closes the pipe."""
    try:
        while True:
            request: WorkerRequest = pickle.load(sys.stdin.buffer)
            _latest_tickets[request.lane] = request.ticket
            _lane_locks.setdefault(request.lane, threading.Lock())
            if request.function is not None:
                threading.Thread(target=_serve, args=(request,)).start()
    finally:
        os._exit(0)


def _serve(request: WorkerRequest) -> None:
    assert request.function
    ticket, last_report = request.ticket, time.monotonic()

    def stop_if_cancelled() -> None:
        if _latest_tickets[request.lane] != ticket:
            raise Cancelled

    def report_progress(done: int, total: int) -> None:
        nonlocal last_report
        stop_if_cancelled()
        if time.monotonic() - last_report > PROGRESS_INTERVAL:
            last_report = time.monotonic()
            _send(WorkerReply(ticket, progress=done / total))

    on_pause.set(stop_if_cancelled)
    on_progress.set(report_progress)
    with _lane_locks[request.lane]:
        try:
            stop_if_cancelled()
            _send(WorkerReply(ticket, result=request.function(*request.arguments)))
        except Cancelled:
            pass
        except InputError as error:
            _send(WorkerReply(ticket, error=str(error)))
        except Exception as error:
            _send(WorkerReply(ticket, error=f"This could not be computed ({error!r})."))


def _send(reply: WorkerReply) -> None:
    with _output_lock:
        pickle.dump(reply, sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
        sys.stdout.buffer.flush()

"""This module ends a command at once on Ctrl-C, whatever its threads are doing.

Python raises KeyboardInterrupt only in the main thread, and only between two of its own
instructions. The exception therefore waits for LLVM or for a kernel to return, is lost if it
arrives in a finaliser, and does not stop worker threads.

So the command does not use it. A watching thread wakes on the signal, undoes whatever is registered
with `undone_on_interrupt`, and ends the process. Only the command's entry point starts that thread.
A program that uses the Python API keeps its own handling of signals.
"""

import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

SIGNAL_STATUS = 128  # shells report the end by signal n as the status 128 + n
UNDO_SECONDS = 0.7  # the process ends after this long, even if a blocked stream holds up an undo
_STANDARD_ERROR = 2

# Hold this while creating something that has an undo, so that the undo cannot run too early.
uninterrupted = threading.RLock()
_undo_steps: list[Callable[[], object]] = []
_replaced_handlers: dict[int, Any] = {}


@contextmanager
def undone_on_interrupt(undo: Callable[[], object]) -> Iterator[None]:
    """Have `undo` called, from another thread, if a signal ends the command inside this block."""
    with uninterrupted:
        _undo_steps.append(undo)
    try:
        yield
    finally:
        with uninterrupted:
            _undo_steps.remove(undo)


def watch_for_interrupts() -> None:
    """From now on, let Ctrl-C, a hang-up or `kill` tidy up and end the process.

    Call this from the main thread. A signal that is ignored, as under nohup, stays ignored.
    """
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    # Python's C-level handler writes the signal's number here, even while the main thread is busy.
    signal.set_wakeup_fd(sender.detach())
    threading.Thread(target=_wait_for_signal, args=(receiver,), daemon=True).start()
    for name in "SIGINT", "SIGTERM", "SIGHUP":
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number and signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
            _replaced_handlers[number] = signal.signal(number, lambda number, frame: None)


def stop_watching_for_interrupts() -> None:
    """Give the signals back to Python, for the full-screen app, which handles them itself."""
    while _replaced_handlers:
        signal.signal(*_replaced_handlers.popitem())


def _wait_for_signal(receiver: socket.socket) -> None:
    while received := receiver.recv(1):
        if received[0] in _replaced_handlers:
            _end_process(received[0])


def _end_process(number: int) -> None:
    status = SIGNAL_STATUS + number
    with suppress(RuntimeError):  # no thread can start while Python shuts down
        threading.Timer(UNDO_SECONDS, os._exit, [status]).start()
    # The lock is never released, so other threads stop before they create or report anything more.
    uninterrupted.acquire()
    for undo in reversed(_undo_steps):
        with suppress(Exception):
            undo()
    if number == signal.SIGINT:
        with suppress(OSError):
            os.write(_STANDARD_ERROR, b"\nCancelled.\n")
    os._exit(status)

"""The `reward-lab` command turns arguments into requests for `api`, and results into text.

Each command has a module with a `main`, which loads only when it is run, so `--help` is instant.
"""

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextvars import copy_context

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.interrupts import watch_for_interrupts
from reward_lab.tui.cli.arguments import parse

BAD_INPUT = 2
OBJECTS_PER_COLLECTION = 200_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command line, and return its exit status."""
    if argv is None:  # this is the command itself, and not a call from another program
        watch_for_interrupts()
        # Imports make many objects that are never garbage, and searching them slows every command.
        gc.set_threshold(OBJECTS_PER_COLLECTION)
        atexit.register(gc.freeze)
    # numpy would otherwise start a thread for every core of a shared server.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # At Textual's usual 60, a group chart waits most of a frame after it is ready.
    os.environ.setdefault("TEXTUAL_FPS", "120")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        options = parse(words)
        _tell(options.notices, words)
        command = importlib.import_module(f"reward_lab.tui.cli.{options.module}")
        # The command's guards on files and its progress display must end with it.
        status: int = copy_context().run(command.main, options) or 0
        sys.stdout.flush()
    except InputError as error:
        return _complain(error, words)
    except KeyboardInterrupt:
        print("\nCancelled.", file=sys.stderr)
        return 128 + signal.SIGINT
    except OSError as error:
        # Python flushes standard output once more on its way out, which must not fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):  # the reader, such as `head`, has had enough
            return 0
        return _complain(InputError(f"{error.filename or 'the output'}: {error.strerror}."), words)
    return status


def _complain(error: InputError, words: list[str]) -> int:
    from reward_lab.tui.cli.remedies import complaint

    _tell(complaint(error, words), words)
    return BAD_INPUT


def _tell(lines: Sequence[str], words: list[str]) -> None:
    for line in lines:
        from reward_lab.tui.cli.output import notice

        notice(line, "--ascii" in words)

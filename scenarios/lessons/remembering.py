"""Slow results that several steps of a lesson quote."""

import functools
import threading
from collections import deque
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

KEPT = 8


def remembered(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Like `lru_cache`, for arguments that can be compared but not hashed.

    A step's words and its chart ask at once, from two threads, so the second waits for the first.
    """
    kept: deque[tuple[object, Result]] = deque(maxlen=KEPT)
    lock = threading.Lock()

    @functools.wraps(function)
    def recall(*arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        with lock:
            for request, result in kept:
                if request == (arguments, named):
                    return result
            kept.append(((arguments, named), function(*arguments, **named)))
            return kept[-1][1]

    return recall

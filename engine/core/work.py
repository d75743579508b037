"""Long work: threads, progress, cancelling, and refusing what would never finish."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import TypeVar

from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.parameters import checked_number

Item = TypeVar("Item")
Result = TypeVar("Result")

# Simulated or replayed trials in one request: roughly a quarter of an hour on one core.
MAX_WORK = 20_000_000_000
MAX_JOBS = 256

# Told (done, total) as work goes on. It cancels the work by raising.
on_progress: ContextVar[Callable[[int, int], None]] = ContextVar(
    "on_progress", default=lambda done, total: None
)
# Called within one long item. It too cancels by raising.
on_pause: ContextVar[Callable[[], None]] = ContextVar("on_pause", default=lambda: None)


class Cancelled(BaseException):
    """Not an Exception, so that nothing mistakes it for one participant's failure."""


def default_jobs() -> int:
    """Two threads on a laptop, and never more than four on a shared server."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, max(2, (cores or 1) // 4), 4)


def threads_for(jobs: int | None) -> int:
    with located("jobs"):
        return default_jobs() if jobs is None else int(checked_number(jobs, (1, MAX_JOBS), True))


def refuse_if_too_large(size: int, request: str, limit: int = MAX_WORK) -> None:
    if size > limit:
        raise InputError(
            f"too large to finish: {request} is {size:,} trials, and the limit is {limit:,}. "
            "Ask for less."
        )


def in_parallel(
    function: Callable[[Item], Result], items: Iterable[Item], total: int, jobs: int | None
) -> Iterator[Result]:
    """Results in the items' order, with few in memory at once."""
    threads, report = threads_for(jobs), on_progress.get()
    report(0, total)
    results = (
        map(function, items) if min(threads, total) <= 1 else _pooled(function, items, threads)
    )
    for done, result in enumerate(results, 1):
        report(done, total)
        yield result


def _pooled(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    stopped = False
    outer_pause = on_pause.get()

    def pause() -> None:
        if stopped:
            raise Cancelled
        outer_pause()

    def work(item: Item) -> Result:
        on_pause.set(pause)
        return function(item)

    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(copy_context().run, work, item))
            if len(waiting) > 4 * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        stopped = True
        pool.shutdown(wait=False, cancel_futures=True)

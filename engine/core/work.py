"""This module runs long work in threads, reports its progress, and lets it be cancelled."""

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
QUEUED_PER_THREAD = 4  # enough items to keep a thread busy, and few enough to keep memory small

# This is called with (done, total) as work goes on. It can cancel the work by raising Cancelled.
on_progress: ContextVar[Callable[[int, int], None]] = ContextVar(
    "on_progress", default=lambda done, total: None
)
# This is called now and then within one long item. It too can raise Cancelled.
on_pause: ContextVar[Callable[[], None]] = ContextVar("on_pause", default=lambda: None)


class Cancelled(BaseException):
    """The work is no longer wanted.

    This is not an Exception, so that nothing mistakes it for one participant's failure.
    """


def default_jobs() -> int:
    """Return a quarter of the cores, but two threads on a laptop and four at most on a server."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = cores or 1
    return min(max(cores // 4, 2), 4, cores)


def threads_for(jobs: int | None) -> int:
    """Return the number of threads that was asked for, checked, or else the default."""
    if jobs is None:
        return default_jobs()
    with located("jobs"):
        return int(checked_number(jobs, (1, MAX_JOBS), integer=True))


def refuse_if_too_large(size: int, request: str, limit: int = MAX_WORK) -> None:
    """Refuse a request of `size` trials if it would take too long. `request` describes it."""
    if size > limit:
        raise InputError(
            f"too large to finish: {request} is {size:,} trials, and the limit is {limit:,}. "
            "Ask for less."
        )


def in_parallel(
    function: Callable[[Item], Result], items: Iterable[Item], total: int, jobs: int | None
) -> Iterator[Result]:
    """Yield the function's result for each of `total` items, in order, using `jobs` threads."""
    threads, report = threads_for(jobs), on_progress.get()
    report(0, total)
    needs_pool = threads > 1 and total > 1
    results = _pooled(function, items, threads) if needs_pool else map(function, items)
    for done, result in enumerate(results, 1):
        report(done, total)
        yield result


def _pooled(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """Yield results from a pool of threads, which stop at their next pause if the caller does."""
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
            if len(waiting) > QUEUED_PER_THREAD * threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        stopped = True
        pool.shutdown(wait=False, cancel_futures=True)

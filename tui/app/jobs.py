"""Slow work for the screens.

A screen lists the `Work` that it needs, and `Jobs.keep_up_with` starts what is new and cancels
what is no longer listed. Drawing is given only `Results`, which can start nothing. Most work is
done in a second process (`worker.py`), so that no key waits for it.
"""

import asyncio
import itertools
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread
from typing import IO, Any, Generic, TypeVar

from reward_lab.engine.core.errors import InputError
from reward_lab.tui.app.worker import WorkerReply, WorkerRequest

Result = TypeVar("Result")

DRAWING_TIME = 0.03  # seconds in which a drawing reaches the terminal
POLL_INTERVAL = 0.05  # seconds
MOST_LOSSES = 2  # if the worker dies this often with one job, the job itself may be the cause
STOPPED = "The work was stopped from outside, twice. Press any key to try again."

_START_WORKER = "from reward_lab.tui.app.worker import main; main()"
# glibc would otherwise keep a heap for each thread, and hold on to large arrays once freed.
_FRUGAL_HEAP = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": "8000000",
    "MALLOC_TRIM_THRESHOLD_": "16000000",
}


class Work(Generic[Result]):
    """A call whose result a screen needs. Making one of these starts nothing.

    A lane names what the result is for, such as "fit". It runs one call at a time, and a new call
    cancels the last. With `in_worker=False`, the call is made in the app's own process, just after
    the screen has been drawn without it.
    """

    def __init__(
        self, lane: str, function: Callable[..., Result], *arguments: object, in_worker: bool = True
    ) -> None:
        self.lane = lane
        self.function = function
        self.arguments = arguments
        self.in_worker = in_worker

    def is_same_call(self, other: "Work[Any]") -> bool:
        return (self.function, self.arguments) == (other.function, other.arguments)


@dataclass
class Job(Generic[Result]):
    """How far some work has come."""

    work: Work[Result]
    latest: Result | None = None  # until the job is done, this is its lane's previous result
    done: bool = False
    error: str = ""
    progress: float | None = None  # from 0 to 1
    ticket: int | None = None  # given when it starts
    losses: int = 0  # how often the worker has died with it

    @property
    def result(self) -> Result | None:
        return self.latest if self.done else None


class Results:
    """What has been computed so far, for drawing to read."""

    def __init__(self) -> None:
        self._by_lane: dict[str, Job[Any]] = {}
        self._cache: dict[str, tuple[object, Any]] = {}

    def of(self, work: Work[Result]) -> Job[Result]:
        """Return how far the work has come. Work that has not been started is simply not done."""
        job = self._by_lane.get(work.lane)
        if job is None:
            return Job(work)
        return job if job.work.is_same_call(work) else Job(work, job.latest)

    def cached(self, lane: str, function: Callable[..., Result], *arguments: object) -> Result:
        """Call a quick function that has no side effects, unless that was the lane's last call."""
        call = (function, arguments)
        if lane not in self._cache or self._cache[lane][0] != call:
            self._cache[lane] = call, function(*arguments)
        result: Result = self._cache[lane][1]
        return result


class Jobs(Results):
    """The app's running jobs and its worker process. `on_news` is called as they advance."""

    def __init__(self, on_news: Callable[[], object]) -> None:
        super().__init__()
        self._on_news = on_news
        self._running: dict[int, Job[Any]] = {}  # by ticket
        self._tickets = itertools.count()
        self._process: subprocess.Popen[bytes] | None = None
        self._sender = ThreadPoolExecutor(1)  # a large request must not hold up the screen

    def keep_up_with(self, wanted: Sequence[Work[Any]]) -> None:
        """Start the work that is new, and cancel unfinished work that is not wanted any more."""
        lanes = {work.lane for work in wanted}
        for lane, job in list(self._by_lane.items()):
            if lane not in lanes and not job.done:
                self._cancel(job)
                del self._by_lane[lane]
        for work in wanted:
            job = self.of(work)
            if job.ticket is None:
                if earlier := self._by_lane.get(work.lane):
                    self._cancel(earlier)
                self._by_lane[work.lane] = job
                self._start(job)

    async def finish(self, list_work: Callable[[Results], Sequence[Work[Any]]]) -> Results:
        """Do some work to its end, whatever the screen goes on to show, and return the results.

        `list_work` is asked again as results arrive, since some work waits for other work.
        Raises InputError if any of it fails.
        """
        results, prefix = Results(), f"apart {next(self._tickets)}:"
        while pending := [work for work in list_work(results) if not results.of(work).done]:
            for work in pending:
                job = self.of(work)
                if job.result is None:
                    job = Job(Work(f"{prefix} {work.lane}", work.function, *work.arguments))
                    self._start(job)
                results._by_lane[work.lane] = job
            jobs = results._by_lane.values()
            while not all(job.done for job in jobs):
                await asyncio.sleep(POLL_INTERVAL)
            if errors := [job.error for job in jobs if job.error]:
                raise InputError(errors[0])
        return results

    @property
    def is_worker_busy(self) -> bool:
        return any(job.work.in_worker for job in self._running.values())

    @property
    def is_app_busy(self) -> bool:
        return any(not job.work.in_worker for job in self._running.values())

    def retry(self) -> None:
        """Let work that was given up be started again."""
        lost = [lane for lane, job in self._by_lane.items() if job.losses >= MOST_LOSSES]
        for lane in lost:
            del self._by_lane[lane]
        if lost:
            self._on_news()

    def forget(self) -> None:
        """Drop old results, which must not stand in for those of another model or task."""
        self.keep_up_with([])
        self._by_lane.clear()

    def close(self) -> None:
        self._end_worker()
        self._sender.shutdown(wait=False, cancel_futures=True)

    # Starting and stopping one job.

    def _start(self, job: Job[Any]) -> None:
        job.ticket = next(self._tickets)
        self._running[job.ticket] = job
        if job.work.in_worker:
            self._send_job(job.ticket, job.work)
        else:
            asyncio.get_running_loop().call_later(DRAWING_TIME, self._run_here, job.ticket)

    def _cancel(self, job: Job[Any]) -> None:
        if job.ticket in self._running:
            del self._running[job.ticket]
            if job.work.in_worker:
                self._send(WorkerRequest(job.work.lane, next(self._tickets)))

    def _run_here(self, ticket: int) -> None:
        job = self._running.pop(ticket, None)
        if job is None:
            return
        before = job.latest
        try:
            job.latest = job.work.function(*job.work.arguments)
        except InputError as error:
            job.latest, job.error = None, str(error)
        job.done = True
        # An empty result is drawn as no result is, so it is not worth another drawing.
        if job.latest != before and (job.latest or before):
            self._on_news()

    # The worker process.

    def _send_job(self, ticket: int, work: Work[Any]) -> None:
        self._send(WorkerRequest(work.lane, ticket, work.function, work.arguments))

    def _send(self, request: WorkerRequest) -> None:
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START_WORKER],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, **_FRUGAL_HEAP},
            )
            arguments = (self._process, asyncio.get_running_loop())
            Thread(target=self._listen, args=arguments, daemon=True).start()
        assert self._process.stdin
        self._sender.submit(_write, self._process.stdin, request)

    def _listen(self, process: subprocess.Popen[bytes], loop: asyncio.AbstractEventLoop) -> None:
        """Pass the worker's replies to the app's own thread, until the worker ends."""
        assert process.stdout and process.stdin
        with suppress(RuntimeError):  # the app has closed
            with suppress(EOFError, OSError, pickle.UnpicklingError), process.stdout, process.stdin:
                while True:
                    loop.call_soon_threadsafe(self._receive, pickle.load(process.stdout))
            loop.call_soon_threadsafe(self._replace_worker, process)

    def _receive(self, reply: WorkerReply) -> None:
        job = self._running.get(reply.ticket)
        if job is None:  # it was cancelled
            return
        if reply.progress is None:
            del self._running[reply.ticket]
            job.done, job.latest, job.error = True, reply.result, reply.error
        else:
            job.progress = reply.progress
        self._on_news()

    def _replace_worker(self, process: subprocess.Popen[bytes]) -> None:
        """Give a dead worker's jobs to a new one."""
        if process is not self._process:
            return
        self._end_worker()
        for ticket, job in list(self._running.items()):
            if job.work.in_worker:
                job.losses += 1
                if job.losses >= MOST_LOSSES:
                    self._receive(WorkerReply(ticket, error=STOPPED))
                else:
                    self._send_job(ticket, job.work)

    def _end_worker(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.wait()


def _write(pipe: IO[bytes], request: WorkerRequest) -> None:
    pipe.write(pickle.dumps(request, pickle.HIGHEST_PROTOCOL))
    pipe.flush()

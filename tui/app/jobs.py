"""Results by request: remembered, and if slow, computed by the worker process."""

import asyncio
import itertools
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread
from typing import IO, Any, Generic, TypeVar

from reward_lab.engine.core.errors import InputError

Result = TypeVar("Result")

BREATH = 0.03  # seconds in which a drawing reaches the terminal
STOPPED = "The work was stopped from outside, twice. Press any key to try again."

# glibc would otherwise keep a heap for each thread, and hold on to large arrays once freed.
_FRUGAL_HEAP = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": "8000000",
    "MALLOC_TRIM_THRESHOLD_": "16000000",
}


class Work(Generic[Result]):
    """A call whose result a screen needs. Making one of these starts nothing."""

    def __init__(self, lane: str, function: Callable[..., Result], *arguments: object) -> None:
        self.lane = lane
        self.call = (function, arguments)


@dataclass
class Job(Generic[Result]):
    ticket: int
    request: tuple[Callable[..., Result], tuple[object, ...]]
    latest: Result | None = None  # until it is done, the lane's previous result
    done: bool = False
    error: str = ""
    progress: float | None = None
    losses: int = 0  # times that the worker died with it

    @property
    def result(self) -> Result | None:
        return self.latest if self.done else None


class Jobs:
    """Drawing code asks on every redraw; only a changed request starts new work."""

    def __init__(self, on_news: Callable[[], object]) -> None:
        self._on_news = on_news
        self._jobs: dict[str, Job[Any]] = {}
        self._at_once: dict[str, tuple[object, Any]] = {}
        self._put_off: dict[str, Job[Any]] = {}
        self._asked: set[str] = set()
        self._aside = ""  # while `completed` is asking, what sets its lanes apart
        self._held: set[str] = set()  # those lanes
        self._tickets = itertools.count()
        self._process: subprocess.Popen[bytes] | None = None
        self._sender = ThreadPoolExecutor(1)  # a large request must not hold up the screen

    def ask(self, lane: str, function: Callable[..., Result], *arguments: object) -> Job[Result]:
        job = self._jobs.get(lane)
        if self._aside and not (job and job.done and job.request == (function, arguments)):
            lane = f"{self._aside} {lane}"
            job = self._jobs.get(lane)
            self._held.add(lane)
        self._asked.add(lane)
        if job is None or job.request != (function, arguments):
            job = Job(next(self._tickets), (function, arguments), job.latest if job else None)
            self._jobs[lane] = job
            self._send(lane, job.ticket, function, arguments)
        return job

    def of(self, work: Work[Result]) -> Job[Result]:
        return self.ask(work.lane, work.call[0], *work.call[1])

    def cached(self, lane: str, function: Callable[..., Result], *arguments: object) -> Result:
        return self.now(lane, function, *arguments)

    def now(self, lane: str, function: Callable[..., Result], *arguments: object) -> Result:
        """For quick work, which is done here unless it was the lane's last request."""
        if lane not in self._at_once or self._at_once[lane][0] != (function, arguments):
            self._at_once[lane] = (function, arguments), function(*arguments)
        result: Result = self._at_once[lane][1]
        return result

    def soon(self, lane: str, function: Callable[..., Result], *arguments: object) -> Job[Result]:
        """For work that is done here, but only once the screen has been drawn without it."""
        job = self._put_off.get(lane)
        if job is None or job.request != (function, arguments):
            job = Job(next(self._tickets), (function, arguments), job.latest if job else None)
            self._put_off[lane] = job
            asyncio.get_running_loop().call_later(BREATH, self._catch_up, lane, job)
        return job

    def _catch_up(self, lane: str, job: Job[Any]) -> None:
        if self._put_off.get(lane) is job:
            (function, arguments), before = job.request, job.latest
            try:
                job.latest = function(*arguments)
            except InputError as error:
                job.latest, job.error = None, str(error)
            job.done = True
            if (job.latest or None) != (before or None):
                self._on_news()

    @property
    def behind(self) -> bool:
        return any(not job.done for job in self._put_off.values())

    async def completed(self, build: Callable[[], Result]) -> Result:
        """What `build` returns once all that it asks for is done, whatever the screen does."""
        name = f"aside {next(self._tickets)}:"

        def own() -> list[str]:
            return [lane for lane in self._held if lane.startswith(name)]

        try:
            while True:
                self._aside = name
                try:
                    result = build()
                finally:
                    self._aside = ""
                jobs = [self._jobs[lane] for lane in own()]
                if error := next((job.error for job in jobs if job.error), ""):
                    raise InputError(error)
                if all(job.done for job in jobs):
                    return result
                while not all(job.done for job in jobs):
                    await asyncio.sleep(0.05)
        finally:
            for lane in own():
                self._held.remove(lane)
                del self._jobs[lane]

    @property
    def busy(self) -> bool:
        return any(not job.done for job in self._jobs.values())

    def retry(self) -> None:
        """Let work that was given up be asked for again."""
        if lost := [
            lane for lane, job in self._jobs.items() if job.losses > 1 and lane not in self._held
        ]:
            for lane in lost:
                del self._jobs[lane]
            self._on_news()

    def drop_unwanted(self) -> None:
        """Cancel unfinished work that nothing has asked for since the last call."""
        for lane, job in list(self._jobs.items()):
            if lane not in self._asked | self._held and not job.done:
                self._send(lane, -1, None, ())
                del self._jobs[lane]
        self._asked.clear()

    def forget(self) -> None:
        """Drop old results, which must not stand in for those of another model or task."""
        self._asked.clear()
        self.drop_unwanted()
        self._put_off.clear()
        self._jobs = {lane: self._jobs[lane] for lane in self._held}

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.wait()
        self._sender.shutdown(wait=False, cancel_futures=True)

    def _send(self, *message: object) -> None:
        if self._process is None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "reward_lab.tui.app.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, **_FRUGAL_HEAP},
            )
            listening = (self._process, asyncio.get_running_loop())
            Thread(target=self._listen, args=listening, daemon=True).start()
        assert self._process.stdin
        self._sender.submit(_write, self._process.stdin, message)

    def _listen(self, process: subprocess.Popen[bytes], loop: asyncio.AbstractEventLoop) -> None:
        assert process.stdout and process.stdin
        with suppress(RuntimeError):  # the app has closed
            with suppress(EOFError, OSError, pickle.UnpicklingError), process.stdout, process.stdin:
                while True:
                    loop.call_soon_threadsafe(self._receive, *pickle.load(process.stdout))
            loop.call_soon_threadsafe(self._lost, process)

    def _receive(self, ticket: int, kind: str, content: Any) -> None:
        for job in self._jobs.values():
            if job.ticket == ticket:
                if kind == "progress":
                    job.progress = content
                else:
                    job.done = True
                    job.latest, job.error = (content, "") if kind == "result" else (None, content)
                self._on_news()

    def _lost(self, process: subprocess.Popen[bytes]) -> None:
        if process is self._process:
            self._process = None
            process.kill()
            process.wait()
            for lane, job in self._jobs.items():
                if not job.done:
                    job.losses += 1
                    if job.losses > 1:  # the work itself may be what kills it
                        self._receive(job.ticket, "error", STOPPED)
                    else:
                        self._send(lane, job.ticket, *job.request)


Results = Jobs


def _write(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()

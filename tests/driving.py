"""Driving the app: in Textual's pilot, and in a real terminal."""

import asyncio
import codecs
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pyte

from reward_lab.tui.app.application import RewardLab
from reward_lab.tui.app.screens.lab import open_lab
from reward_lab.tui.app.state import editing
from reward_lab.tui.cli.app import requested
from reward_lab.tui.cli.arguments import parse
from reward_lab.tui.course.home.entrance import Home

CHART = "(?:[\u2801-\u28ff][^\u2801-\u28ff]*){20}"  # twenty cells of a curve in braille
ARROWS = {"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D"}
# In seconds. It guards against hanging, and does not measure speed.
PATIENCE = float(os.environ.get("PATIENCE", 90))


def _keys(text):
    return [{" ": "space", "\n": "enter"}.get(char, char) for char in text]


class User:
    """Someone at the keyboard of an app that runs in Textual's pilot."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lab(self):
        return self.app.screen_stack[1]

    @property
    def state(self):
        return self.lab.state

    @property
    def values(self):
        return self.state.values

    @property
    def text(self):
        return "\n".join(strip.text.rstrip() for strip in self._strips)

    @property
    def _strips(self):
        with self.app._context():
            return self.app.screen._compositor.render_strips()

    def style_at(self, x, y):
        return next(iter(self._strips[y].crop(x, x + 1))).style

    async def press(self, keys):
        """Press keys that are separated by spaces, all at once, as over a slow connection."""
        for key in keys.split():
            self.app.press(key)
        await self.settle()

    async def type(self, text):
        """Answer a prompt."""
        await self.press(" ".join([*_keys(text), "enter"]))

    async def write(self, text):
        """Type in the editor, and wait until the equations have been tried."""
        await self.press(" ".join(_keys(text)))
        await self.tried()

    async def tried(self):
        await self.until(lambda: self.lab.editor.texts == editing.texts(self.state))

    async def settle(self):
        """Wait until every key has had its effect and been drawn. The worker may still be busy."""
        await self.pilot.pause(0)
        deadline = time.monotonic() + PATIENCE
        while self.app.is_running and not self.app._exit and self._is_unsettled:
            assert time.monotonic() < deadline, f"the app never came to rest:\n{self.text}"
            await asyncio.sleep(0.001)
        await self.pilot.pause(0)

    @property
    def _is_unsettled(self):
        return (
            self.app.waiting_keys._unfinished_tasks
            or self.app.jobs.is_app_busy
            or any(getattr(screen, "redraw_due", False) for screen in self.app.screen_stack)
        )

    async def until(self, condition):
        """Wait for some text on screen, or for a function to return true."""
        test = condition if callable(condition) else lambda: condition in self.text
        deadline = time.monotonic() + PATIENCE
        while not test():
            assert time.monotonic() < deadline, f"{condition} never came:\n{self.text}"
            await asyncio.sleep(0.01)
        await self.settle()

    @property
    def is_waiting(self):
        return self.app.jobs.is_worker_busy

    async def finish_work(self):
        await self.until(lambda: not self.is_waiting and not self._is_unsettled)


@asynccontextmanager
async def running(first_screen, size=(80, 24), ascii=False, home=None, make_app=RewardLab):
    async with make_app(first_screen, home or Home(), ascii).run_test(size=size) as pilot:
        user = User(pilot)
        await user.until("reward-lab")
        await pilot.pause()
        yield user


def lab(words="step", size=(80, 24), ascii=False):
    """Run the lab as the command `reward-lab WORDS` would."""
    scenario = requested(parse(words.split() if isinstance(words, str) else words))
    return running(lambda: open_lab(scenario, scenario.read_data()), size, ascii)


def home(size=(80, 24), at_lessons=False, journal=None):
    """Run the app as `reward-lab` would, or `reward-lab learn`."""
    visits = Home(journal)
    return running(lambda: visits.screen(at_lessons), size, home=visits)


def _take_the_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a suite run in the background ignores it


class Terminal:
    """A command that runs in a real pty, whose screen is read by an emulator."""

    def __init__(self, command, size=(80, 24), env=None, controlling=True, **popen):
        self.screen = pyte.Screen(*size)
        self.output = b""
        self._stream = pyte.Stream(self.screen)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.master, self.slave = pty.openpty()
        self.resize(*size)
        self.modes_before = termios.tcgetattr(self.slave)
        environment = {
            **os.environ,
            "COLUMNS": None,
            "LINES": None,
            "COLORTERM": None,
            **(env or {}),
        }
        self.process = subprocess.Popen(
            command,
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            env={name: value for name, value in environment.items() if value is not None},
            start_new_session=True,
            preexec_fn=_take_the_terminal if controlling else None,
            **popen,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        for descriptor in {self.master, self.slave} - {None}:
            os.close(descriptor)
        self.master = self.slave = None

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def send(self, text):
        os.write(self.master, text.encode())

    def read(self, seconds):
        data = b""
        with suppress(OSError):
            if select.select([self.master], [], [], seconds)[0]:
                data = os.read(self.master, 1 << 16)
        self.output += data
        # pyte would print the keyboard protocol's sequences as text.
        self._stream.feed(re.sub(r"\x1b\[([<>=][\d;]*u|\?\d*\$p)", "", self._decoder.decode(data)))
        return data

    def until(self, condition):
        test = condition if callable(condition) else lambda: re.search(condition, self.text)
        deadline = time.monotonic() + PATIENCE
        while not test():
            assert time.monotonic() < deadline, f"{condition} never came:\n{self.text}"
            self.read(0.02)

    def status(self):
        """Wait for the command to end, and return its exit status."""
        self.until(lambda: self.process.poll() is not None)
        while self.read(0.05):
            pass
        return self.process.returncode

    def is_restored(self):
        out = self.output
        return (
            termios.tcgetattr(self.slave) == self.modes_before
            and out.rfind(b"\x1b[?1049l") > out.rfind(b"\x1b[?1049h") >= 0  # the main screen
            and out.rfind(b"\x1b[?25h") > out.rfind(b"\x1b[?25l")  # the cursor
            and out.rfind(b"\x1b[?1000l") > out.rfind(b"\x1b[?1000h")  # mouse reports
        )


def family(pid):
    """Return the IDs of a process and its descendants."""
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                children.append(int(stat.parent.name))
    return [pid, *(member for child in children for member in family(child))]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def megabytes(pid):
    """Return the resident memory of a process and its descendants."""
    pages = sum(int(Path(f"/proc/{p}/statm").read_text().split()[1]) for p in family(pid))
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)

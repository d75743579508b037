"""The lecturer's end of the socket. It runs between the app's keys, and never waits for a student.

It holds only the latest message of each kind. A student who reads slowly misses the ones between,
and so costs no memory. Each student's own messages are read at a limited pace.
"""

import asyncio
import math
import secrets
import socket
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError
from reward_lab.scenarios.document import Section
from reward_lab.tui.course.lessons.progress import Attempt
from reward_lab.tui.course.live import address, wire
from reward_lab.tui.course.live.address import ClassCode
from reward_lab.tui.course.live.record import ClassRecord
from reward_lab.tui.course.live.sketches import Sketch, read_sketch
from reward_lab.tui.course.live.wire import Message, encoded, token

MAX_STUDENTS = 300
MAX_TERMINALS = 3  # of one account. A further one replaces the oldest, which may be a dropped one
MAX_AT_DOOR = 4  # connections of one account that have not given the code yet
LONGEST_WAIT = 60  # seconds. The wait after a wrong code starts at 1, and doubles each time
HELLO_SECONDS = 5
ACCEPT_PAUSE, READ_PAUSE = 0.003, 0.05  # seconds
BYTES_PER_SECOND = 1_000_000  # from one terminal
LONGEST_WORDS = 1_000  # characters in each part of an attempt
KINDS = ("lesson", "game", "stage", "end")  # in the order in which a student needs them


class SentSketch(NamedTuple):
    """These are a student's curves at one step of a lesson."""

    lesson: str
    step: int
    is_at_goal: bool
    curves: Sketch


class _Seat:
    """This is one terminal that has joined."""

    def __init__(self, writer: asyncio.StreamWriter) -> None:
        self.writer = writer
        self.own: dict[str, bytes] = {}  # the messages that are for this terminal alone
        self.has_news = asyncio.Event()
        self._sent: dict[str, bytes] = {}
        writer.transport.set_write_buffer_limits(0)

    def write_news(self, latest: dict[str, bytes]) -> None:
        messages = self.own | {kind: latest[kind] for kind in KINDS if kind in latest}
        news = [message for kind, message in messages.items() if message != self._sent.get(kind)]
        if news and not self.writer.is_closing():
            self._sent = messages
            self.writer.write(b"".join(news))

    async def keep_up_with(self, latest: dict[str, bytes]) -> None:
        with suppress(OSError):
            while True:
                self.has_news.clear()
                self.write_news(latest)
                await self.writer.drain()
                await self.has_news.wait()


class ClassServer:
    """The server lets students in, sends them the stage, and records what they send."""

    def __init__(self, code: ClassCode, record: ClassRecord) -> None:
        self.code, self.record = code, record
        self.name = address.socket_name(code)
        self.sketches: dict[int, SentSketch] = {}  # the latest of each account
        self.changes = 0  # this grows whenever the lecturer may have something new to see
        self._listener = address.listen(self.name)
        self._latest: dict[str, bytes] = {}
        self._seats: dict[int, list[_Seat]] = {}  # by account, with the oldest first
        self._at_door: Counter[int] = Counter()
        self._faults: Counter[int] = Counter()
        self._barred_until: dict[int, float] = {}

    @property
    def present(self) -> set[int]:
        """These are the accounts that are connected now."""
        return {account for account, seats in self._seats.items() if seats}

    def publish(self, kind: str, message: bytes) -> None:
        """Send a message to everyone, and to whoever joins before the next one of its kind."""
        if message != self._latest.get(kind):
            self._latest[kind] = message
            self._for_each_seat(lambda seat: seat.has_news.set())

    def say_goodbye(self) -> None:
        """Tell everyone at once that the class has ended."""
        self._latest["end"] = encoded("end")
        self._for_each_seat(lambda seat: seat.write_news(self._latest))

    def _for_each_seat(self, act: Callable[[_Seat], None]) -> None:
        for seats in self._seats.values():
            for seat in seats:
                act(seat)

    async def serve(self) -> None:
        """Run until this is cancelled, and then close every connection."""
        loop, visits = asyncio.get_running_loop(), set[asyncio.Task[None]]()
        try:
            while True:
                with suppress(OSError):  # such as too many open files
                    connection, _ = await loop.sock_accept(self._listener)
                    account = address.peer_of(connection).account
                    if refusal := self._refusal(account, is_new=True):
                        _turn_away(connection, refusal)
                    else:
                        self._at_door[account] += 1
                        visits.add(visit := loop.create_task(self._visit(connection, account)))
                        visit.add_done_callback(visits.discard)
                await asyncio.sleep(ACCEPT_PAUSE)
        finally:
            self._listener.close()
            for visit in visits:
                visit.cancel()

    # The door.

    def _refusal(self, account: int, is_new: bool = False) -> bytes:
        """Return the message that turns an account away whatever code it has, if there is one."""
        wait = self._barred_until.get(account, 0) - monotonic()
        if wait > 0:
            return encoded("refused", why="wait", seconds=math.ceil(wait))
        if is_new and self._at_door[account] >= MAX_AT_DOOR:
            return encoded("refused", why="wait", seconds=HELLO_SECONDS)
        return b""

    def _bar(self, account: int) -> None:
        wait = min(2 ** min(self._faults[account], LONGEST_WAIT), LONGEST_WAIT)
        self._faults[account] += 1
        self._barred_until[account] = monotonic() + wait

    def _judge(self, hello: Message, account: int) -> bytes:
        """Return the message that refuses a greeting, or nothing if it may come in."""
        if refusal := self._refusal(account):  # another of its connections has just guessed
            return refusal
        secret = token(hello.table, "secret")
        if not secrets.compare_digest(secret, self.code.secret):
            self._bar(account)
            return encoded("refused", why="code")
        if hello.table.content.get("version") != wire.VERSION:
            return encoded("refused", why="version")
        if account not in self.record.students and len(self.record.students) >= MAX_STUDENTS:
            return encoded("refused", why="full")
        return b""

    async def _visit(self, connection: socket.socket, account: int) -> None:
        writer = None
        try:
            try:
                reader, writer = await asyncio.open_unix_connection(sock=connection)
                async with asyncio.timeout(HELLO_SECONDS):
                    hello = await wire.read_message(reader, most_text=0)
            finally:
                self._at_door[account] -= 1
            if refusal := self._judge(hello, account):
                writer.write(refusal)
            else:
                await self._attend(reader, writer, account)
        except InputError:
            self._bar(account)
        except (OSError, EOFError):
            pass
        finally:
            if writer:
                writer.transport.abort()  # closing would wait for a student who does not read
            else:
                connection.close()

    # A student who is in.

    async def _attend(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, account: int
    ) -> None:
        name = await asyncio.to_thread(address.account_name, account)  # it may ask a directory
        self.record.add("joined", account=account, name=name)
        seats, seat = self._seats.setdefault(account, []), _Seat(writer)
        writer.write(encoded("welcome", others=len(seats)))
        if len(seats) >= MAX_TERMINALS:
            oldest = seats.pop(0).writer
            oldest.write(encoded("replaced"))
            oldest.transport.abort()
        seats.append(seat)
        sending = asyncio.create_task(seat.keep_up_with(self._latest))
        try:
            while True:
                self.changes += 1
                message = await wire.read_message(reader)
                self._take(message, account, seat)
                self.changes += 1
                await asyncio.sleep(READ_PAUSE + len(message.text) / BYTES_PER_SECOND)
        finally:
            sending.cancel()
            self.changes += 1
            if seat in seats:
                seats.remove(seat)

    def _take(self, message: Message, account: int, seat: _Seat) -> None:
        """Record what a student sent. Raises InputError if it is nothing that the app sends."""
        table, kind = message.table, message.kind
        if kind == "sketch":
            lesson, step = token(table, "lesson"), wire.whole_number(table, "step", 10**6)
            is_at_goal = table.flag("is_at_goal", False)
            self.sketches[account] = SentSketch(lesson, step, is_at_goal, read_sketch(table))
            return
        name = token(table, "id")
        if kind == "answer":
            self.record.add(
                "answer",
                account=account,
                id=name,
                lesson=token(table, "lesson"),
                exercise=table.text("exercise"),
                attempt=_read_attempt(table),
                value=table.number("value") if "value" in table else None,
            )
        elif kind == "played":
            self.record.add("played", account=account, game=token(table, "game"), text=message.text)
        else:
            raise InputError("a message is of no known kind.")
        seat.own["kept"] = encoded("kept", id=name)
        seat.has_news.set()


def _read_attempt(table: Section) -> Attempt:
    table.require("result")
    result = table.choice("result", ("right", "wrong", "skipped"))
    words = (table.text(key)[:LONGEST_WORDS] for key in ("ask", "answer", "feedback"))
    return Attempt(result, *words)  # type: ignore[arg-type]


def _turn_away(connection: socket.socket, refusal: bytes) -> None:
    with connection, suppress(OSError):
        connection.send(refusal)

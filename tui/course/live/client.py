"""A student's end of the socket. It comes back by itself, and keeps each answer until it can.

Whatever must reach the lecturer goes into an outbox on disk first. All of the outbox is sent on
every connection, as the lecturer may have lost some of it, and counts nothing twice.
"""

import asyncio
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

from reward_lab.engine.core.errors import InputError, counted
from reward_lab.tui.course.live import address, wire
from reward_lab.tui.course.live.address import ClassCode
from reward_lab.tui.course.live.log import EventLog, classes_folder
from reward_lab.tui.course.live.wire import Message, encoded

RETRY_INTERVAL = 1  # seconds
WELCOME_SECONDS = 10
_REFUSALS = {
    "code": "that code is not right. Check it against the lecturer's screen, and try again.",
    "version": "the lecturer has another release of reward-lab. Use the same one as they do.",
    "full": "the class is full.",
}


def knock(code: ClassCode) -> tuple[socket.socket, Message]:
    """Join the class, and return the connection and its welcome. Raises InputError if we cannot."""
    lecturer = address.account_name(code.lecturer)
    fault = (
        f"{lecturer} has no class with that code on this machine. Check the code against the "
        "lecturer's screen, and check that you are logged in to the same machine."
    )
    for connection in address.lecturers_sockets(code):
        connection.settimeout(WELCOME_SECONDS)
        try:
            with suppress(OSError):  # a refusal may have come already
                connection.sendall(encoded("hello", version=wire.VERSION, secret=code.secret))
            reply = _read_reply(connection)
            if reply.kind == "welcome":
                return connection, reply
            fault = _why_refused(reply)
        except wire.BROKEN:
            fault = f"{lecturer}'s class does not answer. Try again in a moment."
        connection.close()
    raise InputError(fault)


def _read_reply(connection: socket.socket) -> Message:
    def exactly(size: int) -> bytes:
        content = b""
        while len(content) < size:
            piece = connection.recv(size - len(content))
            if not piece:
                raise EOFError
            content += piece
        return content

    table, text = wire.LENGTHS.unpack(exactly(wire.LENGTHS.size))
    wire.check_lengths(table, text, most_text=0)
    return wire.decoded(exactly(table))


def _why_refused(reply: Message) -> str:
    if known := _REFUSALS.get(reply.table.text("why")):
        return known
    wait = counted(wire.whole_number(reply.table, "seconds", 10**6), "second")
    return f"your account has just tried a wrong code. Wait for {wait}, and then try again."


class ClassClient:
    """The client passes on what the lecturer sends, and delivers what the student does."""

    def __init__(self, code: ClassCode, connection: socket.socket) -> None:
        self.code = code
        self.is_connected = True
        self.farewell = ""  # "end" or "replaced", once the lecturer's app has said so
        self._first_connection = connection
        folder = classes_folder()
        name = f"outbox-{code.lecturer}-{code.room}{code.secret}"
        self._outbox = EventLog(folder / name if folder else None)
        self._kept = 0  # how many of the outbox's events the lecturer is known to have
        self._sketch = b""  # only the latest matters
        self._has_news = asyncio.Event()

    @property
    def undelivered(self) -> int:
        return len(self._outbox.events) - self._kept

    def hand_in(self, kind: str, text: str = "", **facts: object) -> None:
        """Deliver a message, now or when that is next possible. Raises InputError if too large."""
        if self.farewell == "end":
            return
        event = {"kind": kind, "text": text, "id": secrets.token_hex(8), **facts}
        encoded(**event)  # type: ignore[arg-type]
        self._outbox.add(event)
        self._has_news.set()

    def show(self, sketch: bytes) -> None:
        self._sketch = sketch
        self._has_news.set()

    async def run(self, hear: Callable[[Message | None], None]) -> None:
        """Stay in the class until it ends. `hear` gets each message, or None for other news."""
        connection: socket.socket | None = self._first_connection
        while True:
            if connection:
                self.is_connected = True
                hear(None)
                with suppress(*wire.BROKEN):
                    await self._attend(connection, hear)
                self.is_connected, connection = False, None
                hear(None)
            if self.farewell:
                break
            await asyncio.sleep(RETRY_INTERVAL)
            with suppress(InputError, OSError):
                connection, _ = await asyncio.to_thread(knock, self.code)
        if self.farewell == "end" and self._outbox.path and not self.undelivered:
            with suppress(OSError):
                self._outbox.path.unlink()

    async def _attend(
        self, connection: socket.socket, hear: Callable[[Message | None], None]
    ) -> None:
        reader, writer = await asyncio.open_unix_connection(sock=connection)
        sending = asyncio.create_task(self._send(writer))
        try:
            while not self.farewell:
                message = await wire.read_message(reader)
                if message.kind in ("end", "replaced"):
                    self.farewell = message.kind
                elif message.kind == "kept":
                    self._note_kept(message.table.text("id"))
                else:
                    hear(message)
        finally:
            sending.cancel()
            writer.close()

    def _note_kept(self, name: str) -> None:
        for count, event in enumerate(self._outbox.events, 1):
            if event.get("id") == name:
                self._kept = max(self._kept, count)

    async def _send(self, writer: asyncio.StreamWriter) -> None:
        sent, sketch = 0, b""
        with suppress(OSError):
            while True:
                self._has_news.clear()
                for event in self._outbox.events[sent:]:
                    with suppress(TypeError, InputError):  # the outbox's file is damaged here
                        writer.write(encoded(**event))
                    sent += 1
                if sketch != self._sketch:
                    writer.write(sketch := self._sketch)
                await writer.drain()
                await self._has_news.wait()

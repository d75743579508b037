"""Students who are scripts, for the live class's tests and its benchmark.

They speak the protocol by hand. As root, each can have an account of its own: a child process
takes an unused user ID and connects the socket, and the kernel remembers who did.
"""

import json
import os
import re
import socket
import struct
from contextlib import suppress
from pathlib import Path

from driving import PATIENCE

FIRST_ACCOUNT = 3_141_000  # no system hands out IDs near this


def as_account(account, act):
    """Do something in a child process that has this user ID, or here if it is None."""
    if account is None:
        act()
        return
    child = os.fork()
    if child == 0:
        status = 1
        try:
            os.setuid(account)
            act()
            status = 0
        finally:
            os._exit(status)
    assert os.waitpid(child, 0)[1] == 0


def socket_of(lecturer, code):
    """Return the name of the one socket that a lecturer has for this code."""
    room = code[-9:-7]
    listing = Path("/proc/self/net/unix").read_text()
    [name] = set(re.findall(rf"@(reward-lab/{lecturer}/{room}/\w+)", listing))
    return name


def secret_of(code):
    return code[-7:].replace("-", "")


def framed(kind, text="", **facts):
    table, body = json.dumps({"kind": kind, **facts}).encode(), text.encode()
    return struct.pack("!II", len(table), len(body)) + table + body


class ScriptedStudent:
    """One connection to a class. `heard` holds every byte that it has been sent."""

    def __init__(self, name, secret, account=None):
        self.socket, self.heard, self._read = socket.socket(socket.AF_UNIX), b"", 0
        as_account(account, lambda: self.socket.connect(f"\0{name}"))
        self.socket.settimeout(PATIENCE)
        self.latest = {}  # by kind, the table of the last message, with its text
        with suppress(BrokenPipeError):  # it has been turned away already
            self.send("hello", version=1, secret=secret)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, kind, text="", **facts):
        self.socket.sendall(framed(kind, text, **facts))

    def answer(self, exercise, value, result="wrong", id="a1"):
        facts = {"exercise": exercise, "result": result, "ask": "?", "answer": str(value)}
        self.send("answer", id=id, lesson=self.latest["lesson"]["id"], value=value, **facts)

    def receive(self):
        """Wait for more, and return whether the connection is still open."""
        try:
            piece = self.socket.recv(1 << 20)
        except ConnectionResetError:
            piece = b""
        self.heard += piece
        while len(self.heard) >= (start := self._read + 8):
            table, text = struct.unpack_from("!II", self.heard, self._read)
            if len(self.heard) < (end := start + table + text):
                break
            message = json.loads(self.heard[start : start + table])
            self.latest[message["kind"]] = message | {"text": self.heard[end - text : end].decode()}
            self._read = end
        return bool(piece)

    def until(self, kind, **facts):
        """Wait for a message of this kind that has these facts, and return it."""
        while not (kind in self.latest and facts.items() <= self.latest[kind].items()):
            is_open = self.receive()
            assert is_open or kind in self.latest, f"{kind} never came: {self.latest}"
            if not is_open:
                break
        return self.latest[kind]

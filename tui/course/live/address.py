"""A class's code says where its socket is, whose it must be, and the secret that opens it.

The socket is in Linux's abstract namespace, so it needs no folder and ends with its process. Any
account can list such names and can take an unused one. So the name holds nothing secret, and it
ends at random, so that nobody can take it first. The kernel tells each end the other's account,
which is how a student knows the lecturer before sending the secret.
"""

import os
import re
import secrets
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError, shown

LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none looks like another from the back of a room
ROOM_LETTERS, SECRET_LETTERS = 2, 6
SOCKETS = Path("/proc/self/net/unix")
BACKLOG = 512
LARGEST_UID = 2**32 - 2
_CODE = re.compile(r"(?P<account>.+)-(?P<first>\w{4})-(?P<second>\w{4})", re.ASCII)
_EASY_NAME = re.compile(r"[a-z][a-z0-9._-]{0,11}")
_CREDENTIALS = struct.Struct("iII")  # struct ucred: the process, the user and the group


class ClassCode(NamedTuple):
    """This is what a student types to join, such as ada-k7m2-p9xq."""

    lecturer: int  # the user ID
    room: str  # it is public, and tells one lecturer's classes apart
    secret: str

    def __str__(self) -> str:
        name, letters = account_name(self.lecturer), self.room + self.secret
        account = name if _EASY_NAME.fullmatch(name) else self.lecturer
        return f"{account}-{letters[:4]}-{letters[4:]}"

    @property
    def prefix(self) -> str:
        """The name of the class's socket begins with this."""
        return f"reward-lab/{self.lecturer}/{self.room}/"


class Peer(NamedTuple):
    """This is who is at the other end of a socket, by the kernel's word."""

    process: int
    account: int


def require_support() -> None:
    """Raise InputError on a system that cannot hold a live class."""
    if not (sys.platform == "linux" and os.access(SOCKETS, os.R_OK)):
        raise InputError(
            "a live class needs Linux, with /proc mounted, and everyone logged in to that one "
            "machine. Here, students can use `reward-lab learn` and hand in a report."
        )


def random_letters(count: int) -> str:
    return "".join(secrets.choice(LETTERS) for _ in range(count))


def new_code() -> ClassCode:
    return ClassCode(os.geteuid(), random_letters(ROOM_LETTERS), random_letters(SECRET_LETTERS))


def read_code(text: str) -> ClassCode:
    """Return the code that a student typed, in any letter case."""
    match = _CODE.fullmatch(text.strip().lower())
    if not match:
        raise InputError(
            f"found {shown(text)}; allowed is the code on the lecturer's screen, which looks like "
            "ada-k7m2-p9xq."
        )
    letters = match["first"] + match["second"]
    return ClassCode(_user_id(match["account"]), letters[:ROOM_LETTERS], letters[ROOM_LETTERS:])


def _user_id(account: str) -> int:
    import pwd  # Windows has none, and must get as far as `require_support`

    if re.fullmatch("[0-9]{1,10}", account) and int(account) <= LARGEST_UID:
        return int(account)
    try:
        return pwd.getpwnam(account).pw_uid
    except (KeyError, ValueError):
        raise InputError(
            f"the code begins with the lecturer's account, and this machine has no account "
            f"{shown(account)}. Check the code, and that you are on the lecturer's machine."
        ) from None


def account_name(account: int) -> str:
    """Return an account's login name, or its number if it has no name."""
    import pwd

    try:
        return pwd.getpwuid(account).pw_name
    except KeyError:
        return str(account)


def peer_of(connection: socket.socket) -> Peer:
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    process, account, _ = _CREDENTIALS.unpack(credentials)
    return Peer(process, account)


def socket_name(code: ClassCode) -> str:
    """Return a name for the class's socket that has never been used."""
    return code.prefix + secrets.token_hex(8)


def listen(name: str) -> socket.socket:
    try:
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(f"\0{name}")
        listener.listen(BACKLOG)
    except OSError as error:
        raise InputError(f"the class's socket cannot be opened: {error.strerror}.") from None
    listener.setblocking(False)
    return listener


def connect(name: str, account: int) -> socket.socket | None:
    """Return a connection to the socket of this name, but only if it is that account's."""
    connection = socket.socket(socket.AF_UNIX)
    connection.setblocking(False)  # a socket that accepts nobody must not hold up the search
    with suppress(OSError):
        connection.connect(f"\0{name}")
        if peer_of(connection).account == account:
            return connection
    connection.close()
    return None


def lecturers_sockets(code: ClassCode) -> Iterator[socket.socket]:
    """Yield a connection to each socket that has the code's room and is the lecturer's own."""
    listing = SOCKETS.read_text(errors="replace")
    for name in set(re.findall(rf" @({re.escape(code.prefix)}[0-9a-f]+)$", listing, re.MULTILINE)):
        if connection := connect(name, code.lecturer):
            yield connection

"""A message on a class's socket is two lengths, a small JSON table, and perhaps a text.

The lengths come first, so that anything too large is refused before it is read. A document travels
as the text, which takes no time to unpack. The table is read key by key, as a file's is.
"""

import asyncio
import json
import re
import struct
from typing import Any, NamedTuple

from reward_lab.engine.core.errors import InputError, shown
from reward_lab.scenarios.document import Section

VERSION = 1
MAX_TABLE_BYTES = 32_000
MAX_TEXT_BYTES = 2_000_000
LENGTHS = struct.Struct("!II")
# Reading or writing raises one of these if the other end has gone, is silent, or sends nonsense.
BROKEN = (OSError, EOFError, InputError)


class Message(NamedTuple):
    """This is a message that has arrived. Nothing in its table is checked yet."""

    table: Section
    text: str = ""

    @property
    def kind(self) -> str:
        return self.table.text("kind")


def encoded(kind: str, text: str = "", **facts: object) -> bytes:
    """Return a message as it is sent. Raises InputError if it is too large."""
    table = json.dumps({"kind": kind, **facts}, separators=(",", ":")).encode()
    body = text.encode(errors="replace")
    check_lengths(len(table), len(body))
    return LENGTHS.pack(len(table), len(body)) + table + body


def check_lengths(table: int, text: int, most_text: int = MAX_TEXT_BYTES) -> None:
    for size, most in (table, MAX_TABLE_BYTES), (text, most_text):
        if size > most:
            raise InputError(f"it takes {size:,} bytes, and a live class sends at most {most:,}.")


def decoded(table: bytes, text: bytes = b"") -> Message:
    try:
        content = json.loads(table)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise InputError("a message is garbled.")
    return Message(as_table(content), text.decode(errors="replace"))


def as_table(content: dict[str, Any]) -> Section:
    return Section("a message", "", (), content)


async def read_message(reader: asyncio.StreamReader, most_text: int = MAX_TEXT_BYTES) -> Message:
    table, text = LENGTHS.unpack(await reader.readexactly(LENGTHS.size))
    check_lengths(table, text, most_text)
    return decoded(await reader.readexactly(table), await reader.readexactly(text))


def whole_number(table: Section, key: str, most: int) -> int:
    return int(table.number(key, (0, most), integer=True))


def token(table: Section, key: str) -> str:
    """Return a short text of letters and digits, which may be empty. It is safe in a file name."""
    text = table.text(key)
    if not re.fullmatch("[a-z0-9]{0,32}", text):
        with table.at(key):
            raise InputError(f"found {shown(text)}; allowed are up to 32 letters and digits.")
    return text

"""This module reads text, writes files atomically, and finds folders private to this user."""

import codecs
import os
import secrets
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.interrupts import undone_on_interrupt, uninterrupted

# Unicode, and what Windows and Excel for Mac otherwise save. With rarer encodings allowed, the
# detector would choose one of them for many short tables.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "mac-roman", "cp932", "cp949", "gb18030", "big5"),
    *(f"cp125{digit}" for digit in range(7)),
)
WESTERN = "cp1252"
EXAMINED_BYTES = 32_000_000  # a file that is plain ASCII this far is taken to be UTF-8
DRAFT_ENDING = ".part"
# This is told of each file about to be read, so that a command can refuse to overwrite its input.
on_read: ContextVar[Callable[[Path], None]] = ContextVar("on_read", default=lambda path: None)


def read_bytes(path: Path, most: int) -> bytes:
    """Return a file's content, and refuse a file of more than `most` bytes."""
    check_name(path)
    on_read.get()(path)
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            content = b"" if size > most else file.read(size or most + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if max(size, len(content)) > most:
        raise InputError(f"{path}: is larger than the limit of {most / 1e6:,.0f} MB.")
    return content


def encoding_of(content: bytes) -> str:
    """Return the likeliest encoding of whatever Excel, R, MATLAB or Notepad saved as text."""
    if content[:EXAMINED_BYTES].isascii() and content.find(b"\0", 0, EXAMINED_BYTES) < 0:
        return "ascii"  # the usual case need not wait for chardet. UTF-16 has zeros
    import chardet

    found = chardet.detect(content, max_bytes=EXAMINED_BYTES, include_encodings=ENCODINGS)
    # It names no encoding for a short file with control codes in it, which may still be text.
    return codecs.lookup(found["encoding"] or "utf-8").name


def code_page_name(encoding: str) -> str:
    return encoding.replace("cp125", "Windows-125")


def as_utf8(content: bytes, source: object, encoding: str = "") -> bytes:
    """Return a file's content as UTF-8. By default its encoding is detected."""
    encoding = encoding or encoding_of(content)
    if encoding not in ("ascii", "utf-8"):
        content = content.decode(encoding, errors="replace").encode()
    if b"\0" in content:
        raise InputError(f"{source}: is not a text file. Save it as plain text (CSV) in UTF-8.")
    return content


def as_text(content: bytes, source: object) -> str:
    """Return a file's content as text, with a newline at the end of each line."""
    text = as_utf8(content, source).decode(errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def check_name(path: Path) -> None:
    if "\0" in str(path):
        raise InputError(f"{str(path)!r}: a file's name cannot hold the character \\u0000.")


def check_destination(path: Path, overwrite: bool) -> None:
    """Refuse a path that cannot be written, or that exists and may not be overwritten."""
    check_name(path)
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: is not an ordinary file. Give the name of a file to write.")
        if path.exists() and not overwrite:
            raise InputError(f"{path}: already exists. Choose another name, or add --force.")
        if not path.parent.is_dir():
            raise InputError(f"{path}: cannot be written: there is no folder {path.parent}.")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


def write_text(path: Path, pieces: Iterable[str], overwrite: bool = False) -> None:
    """Write text as UTF-8, completely or not at all."""
    write_bytes(path, (piece.encode(errors="replace") for piece in pieces), overwrite)


def write_bytes(path: Path, pieces: Iterable[bytes], overwrite: bool = False) -> None:
    """Write a file completely or not at all, by filling a draft beside it and renaming that."""
    check_destination(path, overwrite)
    target = path.resolve()
    draft = target.with_name(f".reward-lab-{secrets.token_hex(6)}{DRAFT_ENDING}")
    try:
        with _temporary_file(draft) as file:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
            file.close()
            check_destination(path, overwrite)  # long work leaves time for the file to appear
            draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


@contextmanager
def _temporary_file(path: Path) -> Iterator[BinaryIO]:
    """Create a file that is deleted when the block ends, or when a signal ends the command."""

    def delete() -> None:
        with suppress(OSError):
            file.close()  # Windows cannot delete an open file
        with suppress(OSError):
            path.unlink()

    with ExitStack() as stack:
        with uninterrupted:
            file = path.open("xb")
            stack.enter_context(undone_on_interrupt(delete))
        stack.callback(delete)
        yield file


def private_folder(folder: Path) -> Path | None:
    """Create a folder for this user alone, and return it.

    The result is None if the folder cannot be made, or if another user could change or replace it.
    """
    if not folder.is_absolute():  # there is no home folder, so "~" was left as it is
        return None
    try:
        folder = folder.resolve()
        for step in (*reversed(folder.parents), folder):
            if not step.exists():
                step.mkdir(mode=0o700, exist_ok=True)
            if not _is_safe(step.stat(), is_last=step == folder):
                return None
    except OSError:
        return None
    return folder


def _is_safe(info: os.stat_result, is_last: bool) -> bool:
    """Return whether no other user can change one of the folders on a path."""
    if sys.platform == "win32":
        return True
    others_write = stat.S_IWOTH | stat.S_IWGRP
    if is_last:
        return info.st_uid == os.getuid() and not info.st_mode & others_write
    if _is_own_group(info.st_gid):
        others_write = stat.S_IWOTH
    # In a sticky folder, such as /tmp, nobody can replace what another user owns.
    is_open = info.st_mode & others_write and not info.st_mode & stat.S_ISVTX
    root = 0
    return info.st_uid in (root, os.getuid()) and not is_open


def _is_own_group(group: int) -> bool:
    """Return whether this is the group that many systems make for the user alone."""
    import grp
    import pwd

    try:
        return grp.getgrgid(group).gr_name == pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return False

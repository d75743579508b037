"""Reading text, writing atomically, and finding folders that only this user can change."""

import os
import secrets
import stat
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path

from reward_lab.engine.core.errors import InputError

# Unicode, and what Windows and Excel for Mac otherwise save. Rarer ones would steal short tables.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "mac-roman", "cp932", "cp949", "gb18030", "big5"),
    *(f"cp125{digit}" for digit in range(7)),
)
EXAMINED_BYTES = 32_000_000  # a file that is plain ASCII this far must be UTF-8
# Told of each file about to be read, so that a command can refuse to write over its own input.
on_read: ContextVar[Callable[[Path], None]] = ContextVar("on_read", default=lambda path: None)


def read_bytes(path: Path, most: int) -> bytes:
    check_name(path)
    on_read.get()(path)
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            content = b"" if size > most else file.read(size or most + 1)  # a pipe has no size
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if max(size, len(content)) > most:
        raise InputError(f"{path}: is larger than the limit of {most / 1e6:,.0f} MB.")
    return content


def as_utf8(content: bytes, source: object) -> bytes:
    """Whatever Excel, R, MATLAB or Notepad saved as text."""
    import chardet

    found = chardet.detect(content, max_bytes=EXAMINED_BYTES, include_encodings=ENCODINGS)
    # It names no encoding for a short file with control codes in it, which may still be text.
    if found["encoding"] not in ("ascii", "utf-8"):
        content = content.decode(found["encoding"] or "utf-8", errors="replace").encode()
    if b"\0" in content:
        raise InputError(f"{source}: is not a text file. Save it as plain text (CSV) in UTF-8.")
    return content


def as_text(content: bytes, source: object) -> str:
    """With line ends made uniform."""
    text = as_utf8(content, source).decode(errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def check_name(path: Path) -> None:
    if "\0" in str(path):
        raise InputError(f"{str(path)!r}: a file's name cannot hold the character \\u0000.")


def check_destination(path: Path, overwrite: bool) -> None:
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
    write_bytes(path, (piece.encode(errors="replace") for piece in pieces), overwrite)


def write_bytes(path: Path, pieces: Iterable[bytes], overwrite: bool = False) -> None:
    """Write all of it or none of it."""
    check_destination(path, overwrite)
    target = path.resolve()
    draft = target.with_name(f".reward-lab-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        check_destination(path, overwrite)  # long work leaves time for the file to appear
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def private_folder(folder: Path) -> Path | None:
    """Create the folder for this user alone. None if that fails or someone else could swap it."""
    if not folder.is_absolute():  # no home: "~" was left as it is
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
    if sys.platform == "win32":
        return True
    if is_last:
        return info.st_uid == os.getuid() and not info.st_mode & 0o022
    writers = stat.S_IWOTH if _is_own_group(info.st_gid) else stat.S_IWOTH | stat.S_IWGRP
    # In a sticky folder, nobody can replace what another user owns.
    is_open = info.st_mode & writers and not info.st_mode & stat.S_ISVTX
    return info.st_uid in (0, os.getuid()) and not is_open


def _is_own_group(group: int) -> bool:
    """Many systems give each user a group of their own, and make folders writable by it."""
    import grp
    import pwd

    try:
        return grp.getgrgid(group).gr_name == pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return False

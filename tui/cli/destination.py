"""A command checks each file that it will write before any work, and never replaces an input."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import check_destination, check_name, on_read, write_bytes

_COPIED_AT_ONCE = 2**20  # bytes


class Destination:
    """A destination is a file to write. Once it is constructed, reading that file is refused."""

    def __init__(self, path: Path, force: bool) -> None:
        check_writable(path)
        if path.parent.is_dir():
            check_destination(path, force)
        self.path, self._force, self._is_input = path, force, False
        earlier_guard = on_read.get()

        def guard(source: Path) -> None:
            earlier_guard(source)
            if _are_one_file(source, path):
                self._is_input = True
                self._refuse_an_input()

        on_read.set(guard)

    def write(self, pieces: Iterable[bytes]) -> None:
        """Write the whole file or none of it, in a folder that is made if it is missing."""
        self._refuse_an_input()  # again, as a reader may have skipped the file and carried on
        make_folder_for(self.path)
        write_bytes(self.path, pieces, self._force)

    def _refuse_an_input(self) -> None:
        if self._is_input:
            raise InputError(
                f"{self.path}: is one of this command's inputs, so not even --force replaces it. "
                "Choose another name."
            )


def check_writable(path: Path) -> None:
    """Refuse a path unless its folder, or the nearest one above it that exists, takes a file."""
    check_name(path)
    try:
        folder = next(folder for folder in path.resolve().parents if folder.exists())
        tempfile.TemporaryFile(dir=folder).close()
    except StopIteration:  # the path is the root folder
        check_destination(path, overwrite=False)
    except RuntimeError:
        raise InputError(f"{path}: cannot be written: its links form a loop.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


def make_folder_for(path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: its folder cannot be made: {error.strerror}.") from None


def check_distinct(path: Path, earlier: Sequence[Path]) -> None:
    """Refuse a path that would spoil one of the earlier paths that the command writes."""
    for other in earlier:
        first, second = other.resolve(), path.resolve()
        if first == second or _are_one_file(first, second):
            raise InputError(
                f"{path}: is the same file as {other}, which this command already writes. "
                "Choose another name."
            )
        if first in second.parents or second in first.parents:
            raise InputError(
                f"{other} and {path}: one name cannot be both a file and a folder. "
                "Choose another name."
            )


def _are_one_file(first: Path, second: Path) -> bool:
    with suppress(OSError):  # one of them does not exist
        return first.samefile(second)
    return False


def content_of(path: Path) -> Iterator[bytes]:
    """Yield a file in pieces, so that a copy of a large one needs little memory."""
    with path.open("rb") as file:
        while piece := file.read(_COPIED_AT_ONCE):
            yield piece

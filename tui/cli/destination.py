"""A file that a command will write: checked before the work, and never one of its inputs."""

import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import check_destination, on_read, write_bytes


class Destination:
    """Make it before reading anything: from then on, reading this file is refused."""

    def __init__(self, path: Path, force: bool) -> None:
        check_destination(path, force)
        check_writable(path)
        self.path, self._force, self._is_input = path, force, False
        earlier = on_read.get()

        def guard(source: Path) -> None:
            earlier(source)
            with suppress(OSError):
                if source.samefile(path):
                    self._is_input = True
                    self._refuse_an_input()

        on_read.set(guard)

    def write(self, pieces: Iterable[bytes]) -> None:
        self._refuse_an_input()  # again, as a reader may have skipped the file and carried on
        with _unwinding_on_hang_up():
            write_bytes(self.path, pieces, self._force)

    def _refuse_an_input(self) -> None:
        if self._is_input:
            raise InputError(
                f"{self.path}: is one of this command's inputs, so not even --force replaces it. "
                "Choose another name."
            )


def check_writable(path: Path) -> None:
    try:
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


@contextmanager
def _unwinding_on_hang_up() -> Iterator[None]:
    """These signals would end the process at once, leaving the draft behind."""

    def leave(number: int, frame: object) -> None:
        for fatal in taken:  # a closing terminal can send a second
            signal.signal(fatal, signal.SIG_IGN)
        raise SystemExit(128 + number)

    known = [getattr(signal, name) for name in ("SIGHUP", "SIGTERM") if hasattr(signal, name)]
    is_main = threading.current_thread() is threading.main_thread()
    # Under nohup a hang-up is ignored, and must stay so.
    taken = [number for number in known if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)

"""This module compiles functions with numba once a job repays it, and caches the machine code."""

import functools
import hashlib
import pickle
import shutil
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import DRAFT_ENDING, private_folder, write_bytes

Function = TypeVar("Function", bound=Callable[..., Any])

# Loading numba and compiling a learner take about this long, so a shorter job does without them.
COMPILING_SECONDS = 1.0
MAX_COUNTED_JOBS = 1000  # every keystroke in the editor makes a new learner, and so a new job

KEPT_DAYS = 7  # how long another release's unused code stays in the cache
KEPT_LEARNER_KERNELS = 200
LEARNER_PREFIX = "learner_"  # begins the name of each file that is made from equations
_FOLDER_NAME_DIGITS = 20
_CHECKSUM_BYTES = hashlib.sha256().digest_size
# Without numba's runtime, cached code loads without importing most of numba.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

_unregistered_rules: list[Callable[..., Any]] = []
_seconds_spent: defaultdict[Hashable, float] = defaultdict(float)
_compiling = threading.Lock()


def rule(function: Function) -> Function:
    """Mark a pure function as one that kernels may call.

    It is compiled alone, and again in each caller. So a long one is better as a kernel of its own.
    """
    _unregistered_rules.append(function)
    return function


def repays_compiling(job: Hashable, seconds: float) -> bool:
    """Return whether this job, with the earlier calls of it, would take long without compiling."""
    if len(_seconds_spent) > MAX_COUNTED_JOBS:
        _seconds_spent.clear()
    _seconds_spent[job] += seconds
    return _seconds_spent[job] > COMPILING_SECONDS


class Kernel:
    """A loop that fills arrays which it is given. A call runs it compiled, without the GIL.

    It can make views, but no new arrays. The function must be defined in the engine, whose source
    names the cache's folder.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.plain = function
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, *arguments: object) -> Any:
        if self._compiled is None:
            with _compiling:
                self._compiled = self._compiled or _compile(self.plain)
        return self._compiled(*arguments)

    def for_job(self, seconds: float) -> Callable[..., Any]:
        """Return the plain function, which takes this long, until compiling would repay itself."""
        is_worth_it = self._compiled is not None or repays_compiling(self, seconds)
        return self if is_worth_it else self.plain


def _compile(function: Callable[..., Any]) -> Any:
    """Return numba's dispatcher, which compiles or loads the code when it is first called."""
    import numba
    from numba.extending import register_jitable

    while _unregistered_rules:
        register_jitable(forceinline=True, **_OPTIONS)(_unregistered_rules.pop())
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    folder = cache_folder()
    # A closure's code depends on values that its name does not show.
    if folder and not function.__closure__ and not numba.config.DISABLE_JIT:
        dispatcher._cache = _VerifiedCache(function, folder)
    return dispatcher


class _VerifiedCache:
    """One function's machine code on disk. It takes the place of numba's own cache.

    numba runs whatever its files hold, so a damaged file crashes every later run, and two
    processes can leave its index pointing at the wrong code. Here there is no index. Each signature
    has one file, which is written atomically and begins with a SHA-256 checksum of its name and its
    content. A file that fails the check is deleted, and the code is compiled and saved again.
    """

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        self.function, self.cache_path = function, folder

    def load_overload(self, signature: object, context: Any) -> Any:
        """Return the compiled function, or None if it has to be compiled."""
        from numba.core.compiler import CompileResult

        code = load_verified(self._file(signature, context.codegen()))
        return CompileResult._rebuild(context, *pickle.loads(code)) if code else None

    def save_overload(self, signature: object, compiled: Any) -> None:
        from numba.core.serialize import dumps

        if compiled.library.has_dynamic_globals:  # it holds addresses of this process
            return
        save_verified(self._file(signature, compiled.codegen), dumps(compiled._reduce()))

    def _file(self, signature: object, codegen: Any) -> Path:
        function, processor = self.function, codegen.magic_tuple()
        key = repr((function.__module__, function.__code__.co_code, str(signature), processor))
        name = function.__qualname__.replace("<", "").replace(">", "")
        return self.cache_path / f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.kernel"


def load_verified(file: Path) -> bytes:
    """Return what `save_verified` saved. If it is absent or damaged, return nothing."""
    with suppress(OSError):
        whole = file.read_bytes()
        checksum, content = whole[:_CHECKSUM_BYTES], whole[_CHECKSUM_BYTES:]
        if checksum == _checksum(file, content):
            return content
    with suppress(OSError):
        file.unlink()
    return b""


def save_verified(file: Path, content: bytes) -> None:
    with suppress(InputError):  # with a full or read-only disk, every start does the work again
        write_bytes(file, [_checksum(file, content), content], overwrite=True)


def _checksum(file: Path, content: bytes) -> bytes:
    return hashlib.sha256(file.name.encode() + content).digest()


@functools.cache
def cache_folder() -> Path | None:
    """Return the folder for this release's machine code, or None if there is no safe one.

    Its name is a digest of the whole engine's source, because a kernel's code can depend on any
    of the engine's files.
    """
    import llvmlite
    import numba
    from platformdirs import user_cache_path

    digest = hashlib.sha256(f"{sys.version} {numba.__version__} {llvmlite.__version__}".encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    name = digest.hexdigest()[:_FOLDER_NAME_DIGITS]
    folder = private_folder(user_cache_path("reward-lab") / name)
    if folder:
        with suppress(OSError):  # another process may be pruning too
            _prune(folder)
    return folder


def _prune(folder: Path) -> None:
    """Delete the code of releases that have not run for a while, and of the oldest learners."""
    folder.touch()
    for other in folder.parent.glob("[0-9a-f]" * _FOLDER_NAME_DIGITS):
        if _age_in_days(other) > KEPT_DAYS:
            shutil.rmtree(other, ignore_errors=True)
    for draft in folder.glob(f".*{DRAFT_ENDING}"):  # left by a process that was killed
        if _age_in_days(draft) > 1:
            draft.unlink()
    learners = sorted(folder.glob(f"{LEARNER_PREFIX}*"), key=lambda file: file.stat().st_mtime)
    for file in learners[:-KEPT_LEARNER_KERNELS]:
        file.unlink()


def _age_in_days(path: Path) -> float:
    return (time.time() - path.stat().st_mtime) / (24 * 60 * 60)

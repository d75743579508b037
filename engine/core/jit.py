"""Functions that run as plain Python, and compiled once a job is big enough to repay it."""

import contextlib
import functools
import hashlib
import pickle
import shutil
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

from reward_lab.engine.core.files import private_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Plain Python does this many trials in less time than numba takes to load.
PLAIN_TRIALS = 20_000
KEPT_DAYS = 7
KEPT_LEARNER_KERNELS = 200

_unregistered: list[Callable[..., Any]] = []
_trials_seen: Counter[Hashable] = Counter()
_lock = threading.Lock()


def rule(function: Function) -> Function:
    """Mark a pure function as one that kernels may call."""
    _unregistered.append(function)
    return function


def repays_compiling(job: Hashable, trials: int) -> bool:
    """Whether this job's trials, on this call and earlier ones, add up to a large one."""
    if len(_trials_seen) > 1000:  # every keystroke in the editor is a new learner
        _trials_seen.clear()
    _trials_seen[job] += trials
    return _trials_seen[job] > PLAIN_TRIALS


class Kernel:
    """A loop that fills ready arrays. Calling it runs the compiled form, without the GIL."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.plain = function
        self._compiled: Callable[..., Any] | None = None

    def __call__(self, *arguments: object) -> Any:
        if self._compiled is None:
            with _lock:
                self._compiled = self._compiled or _compile(self.plain, cached=True)
        try:
            return self._compiled(*arguments)
        except (OSError, EOFError, pickle.UnpicklingError):  # a full disk, or a damaged cache
            with _lock:
                self._compiled = _compile(self.plain, cached=False)
            return self._compiled(*arguments)

    def for_size(self, trials: int, compiled: bool | None = None) -> Callable[..., Any]:
        """The form asked for, or else plain Python until its trials add up to a large job."""
        if compiled is None:
            compiled = self._compiled is not None or repays_compiling(self, trials)
        return self if compiled else self.plain


def _compile(function: Callable[..., Any], cached: bool) -> Callable[..., Any]:
    import numba
    from numba.extending import register_jitable

    while _unregistered:
        register_jitable(error_model="numpy", forceinline=True)(_unregistered.pop())
    kernel: Any = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    folder = cache_folder() if cached else None
    if folder is not None and not numba.config.DISABLE_JIT:
        # Restored afterwards, for programs that use numba themselves. With one locator named,
        # numba cannot fall back on a folder inside a shared install.
        config = numba.config
        before = config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES
        config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = str(folder), "UserProvidedCacheLocator"
        try:
            kernel.enable_caching()
        except RuntimeError:  # the folder is read-only or full: compile on every start
            pass
        finally:
            config.CACHE_DIR, config.CACHE_LOCATOR_CLASSES = before
    return kernel  # type: ignore[no-any-return]


@functools.cache
def cache_folder() -> Path | None:
    """Keyed on the whole engine's source, as numba misses a changed rule in another file."""
    import numba
    from platformdirs import user_cache_path

    digest = hashlib.sha256(f"{sys.version} {numba.__version__}".encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    folder = private_folder(user_cache_path("reward-lab") / digest.hexdigest()[:20])
    if folder:
        with contextlib.suppress(OSError):  # another copy may be pruning too
            _prune(folder)
    return folder


def _prune(folder: Path) -> None:
    """Drop what other releases compiled, once unused for a while, and the oldest learners."""
    folder.touch()
    for other in folder.parent.glob("[0-9a-f]" * 20):
        if time.time() - other.stat().st_mtime > KEPT_DAYS * 86_400:
            shutil.rmtree(other, ignore_errors=True)
    indexes = sorted(folder.glob("*/native.learner_*.nbi"), key=lambda file: file.stat().st_mtime)
    for index in indexes[:-KEPT_LEARNER_KERNELS]:
        for file in index.parent.glob(f"{index.stem}.*"):
            file.unlink()

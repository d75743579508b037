"""Functions that run as plain Python, and compiled once a job is big enough to repay it."""

import functools
import hashlib
import pickle
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from reward_lab.engine.files import private_folder

Function = TypeVar("Function", bound=Callable[..., Any])

# Plain Python does this many trials in less time than numba takes to load.
PLAIN_TRIALS = 20_000

_unregistered: list[tuple[Callable[..., Any], dict[str, Any]]] = []
_lock = threading.Lock()


def rule(function: Function) -> Function:
    """Mark a pure function as one that kernels may call."""
    _unregistered.append((function, {"fastmath": False}))
    return function


def fused_rule(function: Function) -> Function:
    """A rule whose multiplications and additions may be fused: faster, and no less accurate."""
    _unregistered.append((function, {"fastmath": {"contract"}}))
    return function


def inlined(function: Function) -> Function:
    """A rule pasted into its caller, to see its constants and skip counting array references."""
    _unregistered.append((function, {"inline": "always"}))
    return function


class Kernel:
    """A loop that fills ready arrays. Calling it runs the compiled form, without the GIL."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.plain = function
        self._trials_seen = 0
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
            self._trials_seen += trials
            compiled = self._compiled is not None or self._trials_seen > PLAIN_TRIALS
        return self if compiled else self.plain


def _compile(function: Callable[..., Any], cached: bool) -> Callable[..., Any]:
    import numba
    from numba.extending import register_jitable

    while _unregistered:
        helper, options = _unregistered.pop()
        register_jitable(error_model="numpy", forceinline=True, **options)(helper)
    kernel: Any = numba.njit(nogil=True, error_model="numpy")(function)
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
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return private_folder(user_cache_path("reward-lab") / digest.hexdigest()[:20])

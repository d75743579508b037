"""The engine computes all the numbers: it reads data, and simulates, checks and fits learners."""

from typing import TYPE_CHECKING

from reward_lab.engine.core.errors import InputError

if TYPE_CHECKING:
    from reward_lab.engine.hybrid import HybridMBMF

__all__ = ["HybridMBMF", "InputError"]


def __getattr__(name: str) -> object:
    # HybridMBMF needs pandas, which would add half a second to every start of the app.
    if name == "HybridMBMF":
        from reward_lab.engine.hybrid import HybridMBMF

        return HybridMBMF
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""What a check reports."""

from typing import Literal, NamedTuple

from reward_lab.engine.core.numerics import Array


class Finding(NamedTuple):
    """Only a problem makes `check` exit with 1."""

    level: Literal["problem", "caution", "note"]
    title: str
    reason: str
    remedy: str = ""


def contradiction(trials: Array, column: str, other: str) -> list[Finding]:
    """A finding if a data column disagrees with the rest on any of these trials."""
    if not trials.any():
        return []
    reason = f"It differs from {other} on {trials.sum():,} of {len(trials):,} answered trials."
    remedy = "Check that each column holds what its name says."
    level: Literal["problem", "caution"] = "problem" if trials.mean() > 0.05 else "caution"
    return [Finding(level, f"The data's {column} contradicts its other columns", reason, remedy)]

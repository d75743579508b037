"""A finding: one thing that a check reports, with its reason and its remedy."""

from typing import Literal, NamedTuple, TypeAlias

from reward_lab.engine.core.numerics import Array

Level: TypeAlias = Literal["problem", "caution", "note"]
LEVELS: tuple[Level, ...] = ("problem", "caution", "note")  # the most serious first
MANY_CONTRADICTIONS = 0.05  # as a share of the answered trials


class Finding(NamedTuple):
    """One result of a check. Only a problem makes `check` exit with 1."""

    level: Level
    title: str
    reason: str
    remedy: str = ""


def contradiction(trials: Array, column: str, other: str) -> list[Finding]:
    """Return a finding if `column` disagrees with `other`, which it does where `trials` is true."""
    if not trials.any():
        return []
    reason = f"It differs from {other} on {trials.sum():,} of {len(trials):,} answered trials."
    remedy = "Check that each column holds what its name says."
    level: Level = "problem" if trials.mean() > MANY_CONTRADICTIONS else "caution"
    return [Finding(level, f"The data's {column} contradicts its other columns", reason, remedy)]

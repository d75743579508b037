"""Reward schedules: phases of trials, and the random walk that drifting rewards follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range

MAX_TRIALS = 1_000_000
MAX_ARMS = 8


@dataclass(frozen=True)
class Phase:
    """`numbers` holds, by kind:

    reward: the reward. probability: the chance, then the reward's size. pattern and rewards: the
    rewards in order. ramp: the first and last reward. walk: the start, then the sd of a step.
    """

    kind: Literal["reward", "probability", "pattern", "rewards", "ramp", "walk"]
    trials: int
    numbers: tuple[float, ...]
    label: str = ""

    def draw(self, rng: np.random.Generator, agents: int) -> tuple[Array, Array]:
        """Each trial's reward and expected reward, in shapes that broadcast to (agents, trials)."""
        if self.kind == "probability":
            chance, size = self.numbers
            return size * (rng.random((agents, self.trials)) < chance), np.array(chance * size)
        if self.kind == "walk":
            start, sd = self.numbers
            steps = rng.normal(0, sd, (agents, self.trials))
            steps[:, 0] = start
            rewards = reflected(steps.cumsum(axis=1), (0, 1))
        elif self.kind == "ramp":
            rewards = np.linspace(self.numbers[0], self.numbers[1], self.trials)
        else:
            rewards = np.tile(self.numbers, -(-self.trials // len(self.numbers)))[: self.trials]
        return rewards, rewards


@dataclass(frozen=True)
class ArmPhase:
    """A bandit's phase. Each arm pays with a chance or, given `sd`, a normal amount."""

    trials: int
    levels: tuple[float, ...]  # each arm's chance or mean; with none, `arms` start anywhere
    sd: float | None = None
    walk: float = 0.0  # the sd of each level's step, if they drift
    label: str = ""
    arms: int = 2


@dataclass(frozen=True)
class CuePhase:
    """A phase of conditioning. A type is its cues' letters, then +, - or ? (a probe)."""

    trials: int
    types: tuple[str, ...]
    shuffle: bool = False
    label: str = ""


AnyPhase: TypeAlias = Phase | ArmPhase | CuePhase


def phase_starts(phases: Sequence[AnyPhase]) -> list[int]:
    """The index of each phase's first trial, and then the number of trials."""
    return [0, *np.cumsum([phase.trials for phase in phases]).tolist()]


def reflected(path: Array, limits: Range) -> Array:
    """Fold a free walk into the limits. With symmetric steps, that is reflecting each step."""
    low, high = limits
    period = 2 * (high - low)
    path -= low  # in place throughout: allocating costs more than the arithmetic
    turns = path / period
    np.rint(turns, out=turns)
    turns *= period
    path -= turns
    np.abs(path, out=path)
    path += low
    return np.minimum(path, high, out=path)


def drifting(
    rng: np.random.Generator, shape: tuple[int, ...], sd: float, limits: Range, whole: bool = False
) -> Array:
    """Reflected Gaussian walks along axis 1, from uniform starts."""
    start_rng, step_rng = rng.spawn(2)
    steps = step_rng.normal(0, sd, shape)
    steps[:, 0] = start_rng.uniform(*limits, steps[:, 0].shape)
    if whole:
        np.rint(steps, out=steps)
    return reflected(steps.cumsum(axis=1, out=steps), limits)

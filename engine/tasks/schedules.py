"""A schedule says what a task pays, as a sequence of phases or as a random walk."""

import math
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
    """A phase of the rules task, which gives one reward on each trial.

    What `numbers` holds depends on `kind`:

        reward            the reward
        probability       the chance of a reward, and then its size
        pattern, rewards  the rewards in order, repeated as often as needed
        ramp              the first reward and the last
        walk              the first reward, and then the standard deviation of a step
    """

    kind: Literal["reward", "probability", "pattern", "rewards", "ramp", "walk"]
    trials: int
    numbers: tuple[float, ...]
    label: str = ""

    def draw(self, rng: np.random.Generator, agents: int) -> tuple[Array, Array]:
        """Return the rewards and their expectations, in shapes that broadcast to [agent, trial]."""
        if self.kind == "probability":
            chance, size = self.numbers
            wins = rng.random((agents, self.trials)) < chance
            return np.where(wins, size, 0.0), np.array(chance * size)
        if self.kind == "walk":
            start, sd = self.numbers
            steps = rng.normal(0, sd, (agents, self.trials))
            steps[:, 0] = start
            rewards = reflected(steps.cumsum(axis=1), (0, 1))
        elif self.kind == "ramp":
            rewards = np.linspace(self.numbers[0], self.numbers[1], self.trials)
        else:
            repeats = math.ceil(self.trials / len(self.numbers))
            rewards = np.tile(self.numbers, repeats)[: self.trials]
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


@dataclass(frozen=True)
class MazePhase:
    """A maze's phase, which may change the map, or what some goals are worth."""

    trials: int
    map: str = ""
    worth: tuple[tuple[str, float], ...] = ()  # by a goal's letter
    label: str = ""


AnyPhase: TypeAlias = Phase | ArmPhase | CuePhase | MazePhase


def phase_starts(phases: Sequence[AnyPhase]) -> list[int]:
    """Return the index of each phase's first trial, and then the number of trials."""
    return [0, *np.cumsum([phase.trials for phase in phases]).tolist()]


def reflected(path: Array, limits: Range) -> Array:
    """Fold a free walk into the limits, in place, and return it.

    With period p = 2 (high − low) and y = x − low, x becomes low + |y − p round(y / p)|. If steps
    are symmetric, that has the same distribution as reflecting each step.
    """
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
    """Return Gaussian random walks along axis 1, which start anywhere and reflect at the limits."""
    start_rng, step_rng = rng.spawn(2)
    steps = step_rng.normal(0, sd, shape)
    steps[:, 0] = start_rng.uniform(*limits, steps[:, 0].shape)
    if whole:
        np.rint(steps, out=steps)
    return reflected(steps.cumsum(axis=1, out=steps), limits)

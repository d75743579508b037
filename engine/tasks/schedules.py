"""A schedule says what a task pays, as a sequence of phases or as a random walk."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.engine.tasks.trial_types import TrialType, draw_types, trial_type

MAX_TRIALS = 1_000_000
MIN_ARMS, MAX_ARMS = 2, 8
MAX_LINE = 20_000  # characters in a design's line
SHUFFLED = "shuffled"


@dataclass(frozen=True)
class Phase:
    """A phase of the rules task, which gives one reward on each trial.

    What `numbers` holds depends on `kind`:

        reward            the reward
        probability       the chance of a reward, and then its size
        pattern, rewards  the rewards in order, repeated as often as needed
        ramp              the first reward and the last
        walk              the first reward, and then the standard deviation of a step
        types             nothing, as the rewards are those of `types`, such as "+50%" and "-"
    """

    kind: Literal["reward", "probability", "pattern", "rewards", "ramp", "walk", "types"]
    trials: int
    numbers: tuple[float, ...]
    label: str = ""
    types: tuple[str, ...] = ()
    shuffle: bool = False

    def as_types(self) -> tuple[str, ...]:
        """Return the types of trial that give the same rewards, or none if no types can."""
        if self.kind in ("reward", "pattern", "rewards"):
            return tuple(str(TrialType(("",), size)) for size in self.numbers)
        if self.kind == "probability" and self.numbers[1] == 1:
            return (str(TrialType(("",), 1, self.numbers[0])),)
        return self.types

    def draw(self, rng: np.random.Generator, agents: int) -> tuple[Array, Array]:
        """Return the rewards and their expectations, in shapes that broadcast to [agent, trial]."""
        if self.kind == "types":
            _, rewards = draw_types(self.types, self.shuffle, rng, (agents, self.trials))
            means = np.array([one.size * one.chance for one in map(trial_type, self.types)])
            in_turn = means[np.arange(self.trials) % len(means)]
            return rewards, in_turn.mean() if self.shuffle else in_turn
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


def phase_of_types(trials: int, types: tuple[str, ...], shuffle: bool, label: str = "") -> Phase:
    """Return a phase of the rules with these types, as one of the simpler kinds if it can be."""
    known = list(map(trial_type, types))
    if len(set(known)) == 1 and known[0].chance < 1:
        return Phase("probability", trials, (known[0].chance, 1.0), label)
    if len(set(known)) == 1:
        return Phase("reward", trials, (known[0].size,), label)
    if not shuffle and all(one.chance == 1 for one in known):
        return Phase("pattern", trials, tuple(one.size for one in known), label)
    return Phase("types", trials, (), label, types, shuffle)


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
    """A phase of conditioning. `trial_types` reads each of its types."""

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


class Design(NamedTuple):
    """One of several schedules that are compared, such as a group and its control."""

    name: str
    phases: tuple[AnyPhase, ...]

    @property
    def label(self) -> str:
        return self.name or design_line(self.phases)


def design_line(phases: Sequence[AnyPhase]) -> str:
    """Return the line that gives these trials, or "" if none can. A line has no labels."""
    texts = [_phase_text(phase) for phase in phases]
    line = " | ".join(texts)
    return line if all(texts) and len(line) <= MAX_LINE else ""


def _phase_text(phase: AnyPhase) -> str:
    if isinstance(phase, ArmPhase) and phase.levels and phase.sd is None and not phase.walk:
        return " ".join([str(phase.trials), *(f"{100 * p:.15g}%" for p in phase.levels)])
    if not isinstance(phase, CuePhase | Phase):
        return ""
    types = phase.types if isinstance(phase, CuePhase) else phase.as_types()
    if not types or phase.trials % len(types):
        return ""
    rounds = phase.trials // len(types)
    words = [str(rounds)] if rounds > 1 else []
    if phase.shuffle:
        words.append(SHUFFLED)
    return " ".join([*words, *types])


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

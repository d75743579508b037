"""What a bandit's arms pay, from its phases."""

import itertools
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Scale, SignedScale
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.tasks.schedules import ArmPhase, phase_starts, reflected
from reward_lab.engine.tasks.task import Settings, require_high_above_low


def arms(settings: Settings) -> int:
    return int(settings["phases"][0].arms)


def length(settings: Settings) -> int:
    if len(counts := sorted({phase.arms for phase in settings["phases"]})) > 1:
        raise InputError(f"the phases have {counts[0]} and {counts[1]} arms; all need as many.")
    require_high_above_low(settings, by=1e-6)
    return int(settings["trials"] or phase_starts(settings["phases"])[-1])


def scale(settings: Settings) -> Scale:
    ends = _ends(settings)
    return SignedScale(*ends) if ends.has_both_signs else ends


def _ends(settings: Settings) -> Scale:
    """Low to high, unless a mean lies beyond them: then two sds past the outermost means."""
    normal = [phase for phase in settings["phases"] if phase.sd is not None]
    if all(settings["low"] <= x <= settings["high"] for phase in normal for x in phase.levels):
        return Scale(settings["low"], settings["high"])
    low = min(min(phase.levels) - 2 * phase.sd for phase in normal)
    high = max(max(phase.levels) + 2 * phase.sd for phase in normal)
    return Scale(low, high) if high - low >= 1e-6 else Scale(min(low, 0), max(high, 0))


def rescaled(settings: Settings, new: Scale) -> Settings:
    old = scale(settings)
    ratio = new.span / old.span

    def moved(phase: ArmPhase) -> ArmPhase:
        if phase.sd is None:
            return phase
        means = np.clip(new.low + (np.array(phase.levels) - old.low) * ratio, *new)
        return replace(phase, levels=tuple(means), sd=phase.sd * ratio, walk=phase.walk * ratio)

    phases = tuple(map(moved, settings["phases"]))
    return {**settings, "low": new.low, "high": new.high, "phases": phases}


def resized(settings: Settings, count: int) -> Settings:
    """With levels evenly spaced from the first arm's to the last's."""

    def spaced(phase: ArmPhase) -> ArmPhase:
        levels = np.linspace(phase.levels[0], phase.levels[-1], count) if phase.levels else ()
        return replace(phase, levels=tuple(levels), arms=count)

    if count == arms(settings):
        return settings
    return {**settings, "phases": tuple(map(spaced, settings["phases"]))}


def draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    """With `trials` set, each phase keeps its share of them."""
    phases, ends = settings["phases"], phase_starts(settings["phases"])
    edges = [round(end * rows.shape[1] / ends[-1]) for end in ends]
    luck, *streams = rng.spawn(len(phases) + 1)
    rows["luck"], is_new_problem = luck.random(rows.shape), settings["restart"] == "block"
    for number, (first, stop) in enumerate(itertools.pairwise(edges)):
        if stop > first:
            part, count = rows[:, first:stop], phases[number].arms
            part["phase"], part["block"] = number + 1, number * is_new_problem + 1
            part["fresh"][:, 0] = is_new_problem
            expected, paid = _drawn(phases[number], streams[number], part.shape, scale(settings))
            part["chances"][..., :count], part["payouts"][..., :count] = expected, paid


def _drawn(
    phase: ArmPhase, rng: np.random.Generator, shape: tuple[int, ...], rewards: Scale
) -> tuple[Array, Array]:
    start_rng, step_rng, pay_rng = rng.spawn(3)
    shape, levels = (*shape, phase.arms), np.array(phase.levels)
    if not phase.levels:
        levels = start_rng.random((shape[0], 1, phase.arms))
    if phase.walk:
        steps = step_rng.normal(0, phase.walk, shape)
        steps[:, :1] = levels
        levels = reflected(steps.cumsum(axis=1), (0, 1) if phase.sd is None else rewards)
    if phase.sd is not None:
        return levels, levels + phase.sd * pay_rng.standard_normal(shape)
    wins = pay_rng.random(shape) < levels
    return rewards.low + rewards.span * levels, np.where(wins, rewards.high, rewards.low)

"""This module works out a bandit's length, scale and payouts from its phases."""

import itertools
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Scale, SignedScale
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.tasks.schedules import ArmPhase, phase_starts, reflected
from reward_lab.engine.tasks.task import (
    NARROWEST_SCALE,
    Settings,
    require_a_choice,
    require_high_above_low,
)


def arms(settings: Settings) -> int:
    return int(settings["actions"] or settings["phases"][0].arms)


def length(settings: Settings) -> int:
    """Return the number of trials, or refuse settings that do not go together."""
    counts = sorted({phase.arms for phase in settings["phases"]})
    if len(counts) > 1:
        raise InputError(f"the phases have {counts[0]} and {counts[1]} arms; all need as many.")
    require_a_choice(settings)
    require_high_above_low(settings, by=NARROWEST_SCALE)
    return int(settings["trials"] or phase_starts(settings["phases"])[-1])


def scale(settings: Settings) -> Scale:
    """Return the reward scale. If it has both signs, its midpoint is 0."""
    ends = _ends(settings)
    return SignedScale(*ends) if ends.has_both_signs else ends


def _ends(settings: Settings) -> Scale:
    """Return `low` to `high` or, if a mean lies beyond them, two sds past the outermost means."""
    normal = [phase for phase in settings["phases"] if phase.sd is not None]
    means = [mean for phase in normal for mean in phase.levels]
    if all(settings["low"] <= mean <= settings["high"] for mean in means):
        return Scale(settings["low"], settings["high"])
    low = min(min(phase.levels) - 2 * phase.sd for phase in normal)
    high = max(max(phase.levels) + 2 * phase.sd for phase in normal)
    return Scale(low, high) if high - low >= NARROWEST_SCALE else Scale(min(low, 0), max(high, 0))


def rescaled(settings: Settings, new: Scale) -> Settings:
    """Return the settings with their means and spreads moved in proportion to another scale."""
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
    """Return the settings with this many arms, spaced evenly from the first one's to the last."""

    def spaced(phase: ArmPhase) -> ArmPhase:
        levels = np.linspace(phase.levels[0], phase.levels[-1], count) if phase.levels else ()
        return replace(phase, levels=tuple(levels), arms=count)

    if count == arms(settings) == settings["phases"][0].arms:
        return settings
    return {**settings, "actions": 0, "phases": tuple(map(spaced, settings["phases"]))}


def draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    """Fill in what each arm would pay. If `trials` is set, each phase keeps its share of them."""
    phases, ends = resized(settings, arms(settings))["phases"], phase_starts(settings["phases"])
    edges = [round(end * rows.shape[1] / ends[-1]) for end in ends]
    luck, *streams = rng.spawn(len(phases) + 1)
    rows["luck"] = luck.random(rows.shape)
    is_new_problem = settings["restart"] == "block"  # then each phase is a block
    for number, (first, stop) in enumerate(itertools.pairwise(edges)):
        if stop > first:
            part, count = rows[:, first:stop], phases[number].arms
            part["phase"] = number + 1
            part["block"] = number + 1 if is_new_problem else 1
            part["fresh"][:, 0] = is_new_problem
            expected, paid = _draw_phase(
                phases[number], streams[number], part.shape, scale(settings)
            )
            part["chances"][..., :count], part["payouts"][..., :count] = expected, paid


def _draw_phase(
    phase: ArmPhase, rng: np.random.Generator, shape: tuple[int, ...], rewards: Scale
) -> tuple[Array, Array]:
    """Return each arm's expected reward and its payout, for trials of this shape."""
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

"""This module finds the reward scale from the data, and checks that groups of people share one.

The scale decides where values start, which rewards count as wins, and the unit of every
parameter that is measured in rewards, with its bounds and its prior. Everyone is fitted on the
same scale, so it must not depend on any single reward or on any single person.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Fact, Scale, SignedScale
from reward_lab.engine.core.errors import InputError, listed, located, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.columns import REWARD_SCALE
from reward_lab.engine.data.questions import Answer, Question, answer
from reward_lab.engine.data.recipe import NONE, column
from reward_lab.engine.data.roster import trait

# The fields of a trial that are measured in the unit of its reward.
REWARD_FIELDS = ("reward", "reward_0", "reward_1", "payouts", "chances")

FEWEST_REWARDS = 50  # Fewer rewards than this have no bulk, so their ends are taken as they are.
FEWEST_PEOPLE = 3  # It takes this many to tell that one person is unlike the others.
MOST_PEOPLE, MOST_REWARDS = 1000, 100_000  # Larger data are sampled evenly.

# Each end is the mean of the rewards that lie between these two shares of the way in from it.
BULK_SHARES = (0.005, 0.025)
CORE_SHARES = (0.1, 0.2)
FENCE = 1.5  # A reward is far out if it is this many widths of the core beyond the core.
NEAR = 0.05  # An end may move outwards by this share of the range, to a real or a round number.
NEAR_IF_RECURRING = 0.2  # It may move this far to a reward that comes again and again,
FEWEST_TIMES = 4  # which is at least this often.
MANY_PEOPLE = 0.25  # A large loss that this share of people met is part of the task.
MANY_LEVELS = 1000  # Rewards whose steps are finer than one part in this many are continuous.
MOVED_TO_IT = "rewards were moved to it"  # the words by which a fact tells of rescaling
FEWEST_STEPS = 20

# Two groups' ranges differ if one passes the other by this share of their joint range.
MARGIN, WIDE_MARGIN = 0.1, 0.25
LARGE_GROUP = 8  # people
COMMON = 0.05  # the share of a group's rewards that makes one value a common one
BY_CHANCE = 1e-4


class Rewards(NamedTuple):
    """Rewards, and the number of the person who got each one."""

    values: Array
    person: Array

    @property
    def ends(self) -> Scale:
        return Scale(float(self.values.min()), float(self.values.max()))

    @property
    def people(self) -> int:
        return int(np.count_nonzero(np.bincount(self.person)))

    def negated(self) -> "Rewards":
        """Return the rewards with their signs changed, which makes the lower end the upper."""
        return Rewards(-self.values, self.person)

    def highest_each(self) -> Array:
        """Return each person's highest reward, in rising order."""
        highest = np.full(self.person.max() + 1, -np.inf)
        np.maximum.at(highest, self.person, self.values)
        return np.sort(highest[np.isfinite(highest)])

    def take(self, kept: Array | slice) -> "Rewards":
        return Rewards(self.values[kept], self.person[kept])


class FoundScale(NamedTuple):
    """A reward scale, and the reason for it that is printed with a result."""

    scale: Scale
    reason: str
    doubtful: bool = False

    @property
    def fact(self) -> Fact:
        text = f"{self.scale} ({self.reason})"
        if isinstance(self.scale, SignedScale):
            text += ". The midpoint is 0, because rewards have both signs"
        return Fact("Reward scale", text, self.doubtful)


def sampled_rewards(columns: Sequence[Array], starts: Array, people: Array) -> Rewards:
    """Return these people's rewards from all the columns, or an even sample if they are many."""
    people = people[:: math.ceil(len(people) / MOST_PEOPLE)]
    firsts, stops = starts[people], starts[people + 1]
    step = math.ceil((stops - firsts).sum() * len(columns) / MOST_REWARDS)
    each = [np.arange(first, stop, step) for first, stop in zip(firsts, stops, strict=True)]
    rows = np.concatenate(each)
    person = np.repeat(np.arange(len(people)), [len(own) for own in each])
    values = np.concatenate([values[rows] for values in columns])
    return Rewards(values, np.tile(person, len(columns))).take(~np.isnan(values))


def find_scale(rewards: Rewards, trials: int, expected: Scale, zero_is_neutral: bool) -> FoundScale:
    """Return the scale of these rewards. It is in proportion to them, so no unit changes a fit.

    `expected` is the scenario's scale. If `zero_is_neutral`, as it is in a bandit, rewards of both
    signs have a midpoint of 0.
    """
    if not len(rewards.values):
        return FoundScale(expected, "the scenario's")
    bulk = bulk_of(rewards, zero_is_neutral) if trials >= FEWEST_REWARDS else rewards.ends
    if is_stated(expected, bulk):
        return FoundScale(expected, "the scenario's")
    scale, reason = _rounded_scale(rewards, trials, bulk)
    if not zero_is_neutral:
        return FoundScale(scale, reason)
    if scale.has_both_signs:
        return FoundScale(SignedScale(*scale), reason)
    if rewards.ends.has_both_signs:
        rare = "negative" if scale.high > 0 else "positive"
        reason += f"; too few are {rare} to put the midpoint at 0, so it is {scale.midpoint:g}"
        return FoundScale(scale, reason, doubtful=True)
    return FoundScale(scale, reason)


def is_stated(expected: Scale, bulk: Scale) -> bool:
    """Return whether the scenario states a scale of its own, and these rewards are on it."""
    if expected == Scale() or not expected.holds(bulk):
        return False
    # Rewards of 0 to 1 are shares of a scenario's points, and not a few very low scores.
    are_shares = Scale().holds(bulk) and expected.low >= 0 and expected.span >= 1
    return not are_shares


def bulk_of(rewards: Rewards, zero_is_neutral: bool = False) -> Scale:
    """Return the range in which nearly all of the rewards lie.

    1. Rare rewards far from the rest, such as jackpots, are set aside by fences like those of a
       box plot (Tukey 1977, Exploratory Data Analysis).
    2. Each end is then a trimmed mean of the outermost rewards: see `_upper_end`. An end that is
       reached again and again is that mean exactly, and a rarer reward moves it only gradually.
    3. If the rewards stop just beyond that, the end is where they stop.
    """
    ends = rewards.ends
    if ((rewards.values == ends.low) | (rewards.values == ends.high)).all():
        return ends  # two values are a scale, however rare one of them is
    usual = _within_fences(rewards)
    bulk = _trimmed_range(usual, BULK_SHARES)
    if bulk.span <= 0:
        return usual.ends
    low = 0.0 - _tidy_end(usual.negated(), -bulk.low, bulk.span)
    high = _tidy_end(usual, bulk.high, bulk.span)
    if zero_is_neutral and low >= 0:
        low = _reach_below_zero(rewards, Scale(low, high))
    elif zero_is_neutral and high <= 0:
        high = 0.0 - _reach_below_zero(rewards.negated(), Scale(-high, -low))
    return Scale(low, high)


def _reach_below_zero(rewards: Rewards, bulk: Scale) -> float:
    """Return the lower end of a bulk of gains: below 0 if there are real losses too.

    Losses are real if they come again and again, even far out. So are large ones that many people
    met, which may be few because people learn at once to avoid them.
    """
    whole = _trimmed_range(rewards, BULK_SHARES)
    if whole.has_both_signs:
        return max(whole.low, -bulk.high)
    large_losses = rewards.take(rewards.values <= -bulk.high / 2)
    if large_losses.people >= max(2, MANY_PEOPLE * rewards.people):
        return max(large_losses.ends.low, -bulk.high)
    return bulk.low


def _within_fences(rewards: Rewards) -> Rewards:
    """Return the rewards without the far ones, unless that would leave only one value."""
    core = _trimmed_range(rewards, CORE_SHARES)
    reach = FENCE * core.span
    usual = rewards.take(
        (rewards.values >= core.low - reach) & (rewards.values <= core.high + reach)
    )
    return usual if len(usual.values) and usual.ends.span > 0 else rewards


def _trimmed_range(rewards: Rewards, shares: tuple[float, float]) -> Scale:
    return Scale(0.0 - _upper_end(rewards.negated(), shares), _upper_end(rewards, shares))


def _upper_end(rewards: Rewards, shares: tuple[float, float]) -> float:
    """Return the mean of the rewards whose rank from the top lies between these two shares.

    The highest reward never counts. Among three or more people, neither does the person who
    accounts for most of the top, who may have been paid on another scale.
    """
    values = rewards.values
    if rewards.people >= FEWEST_PEOPLE:
        threshold = np.quantile(values, 1 - shares[1], method="lower")
        excess = np.maximum(values - threshold, 0)
        weights = excess if excess.any() else values == threshold
        values = values[rewards.person != np.bincount(rewards.person, weights).argmax()]
    first = min(math.ceil(shares[0] * len(values)), len(values) - 1)
    stop = max(math.ceil(shares[1] * len(values)), first + 1)
    top = np.sort(values)[::-1][first:stop]
    return float(top[0] if top[0] == top[-1] else top.mean())


def _tidy_end(rewards: Rewards, end: float, span: float) -> float:
    """Return a real reward just beyond the bulk's upper end, or else that end, rounded."""
    values = rewards.values
    # One reward must not give the scale another sign.
    limit = math.inf if end > 0 else 0
    recurring = _highest_recurring(rewards)
    if end <= recurring <= min(end + NEAR_IF_RECURRING * span, limit):
        return recurring
    if np.count_nonzero(values == end) > 1:
        return end
    highest = min(float(values.max()), limit)
    if highest - end <= NEAR * span:
        return highest
    return round(end, 2 - math.floor(math.log10(span)))


def _highest_recurring(rewards: Rewards) -> float:
    """Return the highest reward that two people got, if it came again and again, or else NaN."""
    top = rewards.take(rewards.values >= np.quantile(rewards.values, 1 - CORE_SHARES[0]))
    needed = max(FEWEST_TIMES, BULK_SHARES[0] * len(rewards.values))
    order = np.lexsort((top.person, top.values))
    values, person = top.values[order], top.person[order]
    repeats = values[1:] == values[:-1]
    if rewards.people >= FEWEST_PEOPLE:
        repeats &= person[1:] != person[:-1]
    if not repeats.any():
        return math.nan
    highest = float(values[1:][repeats].max())
    return highest if np.count_nonzero(values == highest) >= needed else math.nan


def _rounded_scale(rewards: Rewards, trials: int, bulk: Scale) -> tuple[Scale, str]:
    """Return the round scale that the bulk nearly fills, or else the bulk, and the reason."""
    low, high = bulk
    if Scale().holds(bulk) and (low == high or (trials < FEWEST_REWARDS and high > 0.1)):
        return Scale(), "all rewards lie within it"
    if low == high:
        return Scale(min(low, 0), max(high, 0)), "from 0 to the only reward in the data"
    scale, ends = bulk, rewards.ends
    power = 10.0 ** math.ceil(math.log10(max(abs(high), 1e-300)) - 1e-9)
    if _fills(bulk, power, NEAR) or (
        _fills(ends, power, NEAR) and _fills(bulk, power, NEAR_IF_RECURRING)
    ):
        scale = Scale(0, power)
    elif _are_continuous(rewards.values, bulk.span):
        reach = NEAR * bulk.span
        rounded = Scale(0.0 - _roundest(-low, reach), _roundest(high, reach))
        # Only rewards that have limits have round ones.
        scale = rounded if rounded.holds(ends) else bulk
    if not scale.holds(ends):
        return scale, f"the bulk of the rewards, which run from {ends}"
    if scale == ends:
        return scale, "the lowest and highest reward in the data"
    return scale, "the round numbers just beyond the lowest and highest reward"


def _fills(scale: Scale, top: float, gap: float) -> bool:
    """Return whether the scale lies within 0 to `top`, and within this share of both."""
    return 0 <= scale.low <= gap * top and (1 - gap) * top <= scale.high <= top


def _are_continuous(values: Array, span: float) -> bool:
    steps = np.diff(np.unique(values))
    steps = steps[steps > 1e-9 * span]
    return len(steps) > FEWEST_STEPS and steps.min() * MANY_LEVELS < span


def _roundest(value: float, reach: float) -> float:
    """Return the roundest number from `value` to `value + reach`."""
    power = math.ceil(math.log10(reach))
    for exponent in range(power + 2, power - 3, -1):
        for step in (10 * 10.0**exponent, 5 * 10.0**exponent):
            rounded = float(f"{math.ceil(value / step - 1e-9) * step:.12g}")
            if rounded <= value + reach:
                return max(rounded, value)
    return value


def require_shared_scale(data: Dataset, by: str, groups: Mapping[str, Array]) -> None:
    """Raise a DataQuestion if the groups' rewards clearly have different ranges.

    `groups` gives each group's people by their places in the data, and `by` names what divides
    them. The same choices on rewards that are twice as far apart give half the inverse
    temperature, so a difference in pay would be reported as a difference between people.
    """
    if data.scale_is_confirmed:
        return
    rewards = {
        name: sampled_rewards([data.rows["reward"]], data.starts, people)
        for name, people in groups.items()
    }
    for name, own in rewards.items():
        for other_name, other in rewards.items():
            if name != other_name and _differs(own, other):
                first, second = (group for group in groups if group in (name, other_name))
                raise Question(
                    "",
                    f"rewards run from {rewards[first].ends} where {by} is {shown(first)}, and "
                    f"from {rewards[second].ends} where it is {shown(second)}. Groups that are "
                    "compared must share a scale, or the same choices give different estimates.",
                    [rescaling_answer(data, by), one_scale_answer()],
                ).as_error()


def _differs(group: Rewards, other: Rewards) -> bool:
    """Return whether most of this group get rewards well beyond any that the other group gets.

    A group that chooses better gets the high rewards more often, but not higher ones, so this
    compares how far rewards ever reach. It can avoid the low rewards altogether, however, so a
    difference at the lower end needs more evidence.
    """
    if not len(group.values) or not len(other.values) or other.ends.span == 0:
        return False
    own_bulk, other_bulk = bulk_of(group), bulk_of(other)
    span = max(own_bulk.high, other_bulk.high) - min(own_bulk.low, other_bulk.low)
    are_large = min(group.people, other.people) >= LARGE_GROUP
    # In a large group, one person's stray reward must not hide the difference.
    rank = 2 if are_large else 1
    margin = span * (MARGIN if are_large else WIDE_MARGIN)
    if _passes(group, other, other.highest_each()[-rank], margin):
        return True
    group, other = group.negated(), other.negated()
    if _has_a_reward_of_its_own(other, group):
        return _passes(group, other, other.highest_each()[-rank], margin)
    return are_large and _passes(group, other, other.values.max(), span * WIDE_MARGIN)


def _passes(group: Rewards, other: Rewards, limit: float, margin: float) -> bool:
    """Return whether most of the group pass the other's limit by the margin, and not by chance."""
    if np.median(group.highest_each()) - limit < margin:
        return False
    # If all came from one distribution, this is the chance that the highest are all this group's.
    share = len(group.values) / (len(group.values) + len(other.values))
    return bool(share ** np.count_nonzero(group.values > limit) < BY_CHANCE)


def _has_a_reward_of_its_own(group: Rewards, other: Rewards) -> bool:
    """Return whether this group's lowest or highest reward is common, and the other lacks it."""
    return any(
        np.mean(group.values == end) >= COMMON and np.mean(other.values == end) < COMMON / 10
        for end in bulk_of(group)
    )


def one_scale_answer() -> Answer:
    return answer("everyone's rewards are in the same unit", column(REWARD_SCALE.name, NONE))


def rescaling_answer(data: Dataset, by: str) -> Answer:
    """Return the answer that rescales each group, or each person if the data lack that column."""
    try:
        trait(data, by)
    except InputError:
        by = "participant"
    meaning = f"each {by} was paid on its own scale, and all should be put on one"
    return answer(meaning, column(REWARD_SCALE.name, by))


def put_on_one_scale(
    data: Dataset, by: str, columns: Sequence[Array], zero_is_neutral: bool
) -> tuple[Dataset, Fact]:
    """Move each group's rewards, in place, from its own scale to one with a range of 1.

    `by` is `participant`, `file`, or a column with one value for each person. `columns` hold the
    rewards and payouts that show a scale. Returns the data, and the fact that says what was done.
    """
    with located(REWARD_SCALE.name):
        labels = np.array(data.people if by == "participant" else trait(data, by), object)
    scales = {}
    for label in dict.fromkeys(labels):
        rewards = sampled_rewards(columns, data.starts, np.flatnonzero(labels == label))
        # However few the rewards are, the unit of each group must be taken out.
        trials = max(len(rewards.values) // len(columns), FEWEST_REWARDS)
        scales[label] = find_scale(rewards, trials, Scale(), zero_is_neutral).scale
    keeps_zero = all(isinstance(scale, SignedScale) for scale in scales.values())
    sizes = np.diff(data.starts)
    spans = np.repeat([scales[label].span for label in labels], sizes)
    zeros = np.repeat([0 if keeps_zero else scales[label].low for label in labels], sizes)
    for name in set(REWARD_FIELDS) & set(data.rows.dtype.names or ()):
        data.rows[name] = ((data.rows[name].T - zeros) / spans).T
    shared = Scale()
    if keeps_zero:
        low = float(np.mean([scale.low / scale.span for scale in scales.values()]))
        shared = SignedScale(low, low + 1)
    before = listed(f"{scale} for {shown(label)}" for label, scale in scales.items())
    found = FoundScale(shared, f"each {by}'s {MOVED_TO_IT}, from {before}")
    return replace(data, scale=shared), found.fact

"""These detectors ask about rewards that may be running totals, misses, or in another unit."""

from collections.abc import Sequence

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Scale
from reward_lab.engine.core.errors import listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import written
from reward_lab.engine.data.columns import TOTALS, words_of
from reward_lab.engine.data.order import RUN, changes_within_person
from reward_lab.engine.data.questions import Answer, Question, answer, miss_answer, no_miss_answer
from reward_lab.engine.data.recipe import NONE, column, leave_out, setting
from reward_lab.engine.data.rewards import ENOUGH_REWARDS, SAMPLE, outlying_ends
from reward_lab.engine.data.roster import trait
from reward_lab.engine.data.scales import (
    bulk_of,
    is_stated,
    one_scale_answer,
    rescaling_answer,
    sampled_rewards,
)
from reward_lab.engine.data.table import TrialTable

ANOTHER_UNIT = 4  # People whose largest rewards differ by this factor may be paid in another unit.
MOST_LEFT_OUT = 8  # An answer offers to leave out no more people than this.


def _has_any_scale(table: TrialTable) -> bool:
    """Return whether the table has rewards, and the task takes them on any scale."""
    return "total" in table.layout and "reward" in table


def running_total(table: TrialTable) -> Question | None:
    """Ask about a reward that only rises, or that travels far in small steps."""
    is_confirmed = table.confirmed is not None and table.confirmed.mean() >= 0.5
    if not _has_any_scale(table) or table.was_mentioned("total") or is_confirmed:
        return None
    rows = np.flatnonzero(~np.isnan(table.fields["reward"][:SAMPLE]))
    values, person = table["reward"][rows], table.person[rows]
    new_part = changes_within_person(table, "session", "block", RUN)[rows][1:]
    continues = (np.diff(person) == 0) & ~new_part
    steps = np.diff(values)[continues]
    if np.count_nonzero(steps) < 5:
        return None
    if steps.min() >= 0:
        how, stretches = "only rises", np.count_nonzero(~continues) + 1
        looks_like_a_total = bool(np.count_nonzero(steps) >= 3 * stretches)
    else:
        # With losses a total can fall, but it starts near 0 and travels much farther than a step.
        how, largest_step = "moves in small steps", np.abs(steps).max()
        wanders = len(steps) >= ENOUGH_REWARDS and np.ptp(values) > 10 * largest_step
        looks_like_a_total = wanders and abs(values[0]) <= largest_step
    heading = table.heading("reward")
    if not looks_like_a_total and TOTALS & set(words_of(heading)):
        how, looks_like_a_total = "stays near its last value", np.ptp(values) > np.abs(steps).max()
    if not looks_like_a_total:
        return None
    others = [
        answer(f"'{other}' holds each trial's reward", column("reward", other))
        for other, _ in table.unused_like("reward")[:2]
    ]
    return table.question(
        f"column '{heading}' {how} within each person's trials, from this row on, as a running "
        "total does.",
        answer("it is a running total", column("total", heading)),
        *others,
        answer("it is each trial's reward", column("total", NONE)),
        row=int(rows[1:][continues][np.argmax(steps != 0)]),
    )


def rewards_for_a_miss(tables: Sequence[TrialTable]) -> Question | None:
    """Ask about a reward, such as −1 or 999, that stands apart in its file and among everyone's."""
    for table in filter(_has_any_scale, tables):
        for name in "reward", *table.payouts:
            for suspect in _suspects(table, name):
                if len(tables) > 1 and suspect not in _outlying_in_all(tables, name):
                    continue
                values = _paid(table, name)
                rest = values[(values != suspect) & ~np.isnan(values)]
                return table.fault(
                    values == suspect,
                    name,
                    f"the other values lie from {rest.min():g} to {rest.max():g}",
                    miss_answer(name, written(suspect)),
                    _real_reward_answer(table, values, suspect),
                )
    return None


def _paid(table: TrialTable, name: str) -> Array:
    """Return a column of rewards or payouts, with NaN on the missed trials."""
    return table.fields[name] if name == "reward" else np.where(table.answered, table[name], np.nan)


def _suspects(table: TrialTable, name: str) -> list[float]:
    if NONE in (*table.miss_codes(name), *table.miss_codes("reward")):
        return []
    values, expected = _paid(table, name), table.expected_scale
    ends = Scale(np.fmin.reduce(values), np.fmax.reduce(values))
    if np.isnan(ends.low) or expected.holds(ends):
        return []
    real = table.fields["reward"]  # a payout is real if someone was paid it
    if name == "reward":
        real = real[:0] if table.confirmed is None else real[table.confirmed]
    return [
        suspect
        for suspect in outlying_ends(values[~np.isnan(values)])
        if not (expected.low <= suspect <= expected.high or suspect in real)
    ]


def _outlying_in_all(tables: Sequence[TrialTable], name: str) -> list[float]:
    values = np.concatenate([_paid(table, name) for table in tables if name in table])
    return outlying_ends(values[~np.isnan(values)])


def _real_reward_answer(table: TrialTable, values: Array, reward: float) -> Answer:
    """Return the answer that accepts this reward, without letting a rare one set the scale."""
    meaning, expected = "it is a real reward", table.expected_scale
    bulk = bulk_of(sampled_rewards([values], table.starts(), np.arange(len(table.people))))
    widened = Scale(min(expected.low, reward), max(expected.high, reward))
    would_set_scale = is_stated(widened, bulk) and not bulk.low <= reward <= bulk.high
    can_set_ends = (table.settings.get("low"), table.settings.get("high")) == expected
    if would_set_scale or not can_set_ends:
        return no_miss_answer(meaning, "reward")
    end = "low" if reward < expected.low else "high"
    return answer(meaning, setting(end, written(reward)))


def another_unit(data: Dataset, rewards: Array, tables: Sequence[TrialTable]) -> Question | None:
    """Ask about people whose rewards are so unlike the rest that their unit may be another."""
    firsts = data.starts[:-1]
    highest, lowest = np.fmax.reduceat(rewards, firsts), np.fmin.reduceat(rewards, firsts)
    sizes = np.nan_to_num(np.fmax(highest, -lowest))
    odd = _unlike_the_rest(sizes, np.add.reduceat(~np.isnan(rewards), firsts, dtype=np.int32))
    if not len(odd):
        return None
    rest = np.setdiff1d(np.flatnonzero(sizes > 0), odd)
    bulks = [bulk_of(sampled_rewards([rewards], data.starts, people)) for people in (odd, rest)]
    smaller, larger = sorted(max(abs(bulk.low), abs(bulk.high)) for bulk in bulks)
    if larger < 2 * smaller:
        return None  # only some rare rewards set them apart

    is_odd = np.isin(np.arange(len(sizes)), odd)
    theirs = Scale(np.nanmin(lowest[is_odd]), np.nanmax(highest[is_odd]))
    others = Scale(np.nanmin(lowest[~is_odd]), np.nanmax(highest[~is_odd]))
    names = [data.people[person] for person in odd]
    answers = [rescaling_answer(data, _what_divides(data, is_odd)), one_scale_answer()]
    if len(odd) <= MOST_LEFT_OUT:
        options = (leave_out("participant", data.origins[name].id) for name in names)
        answers.append(answer(f"{listed(names, 3)} should be left out", *options))
    first_rows = [(table, row) for table in tables for row in table.starts()[:-1]]
    table, row = first_rows[int(odd[0])]
    return table.question(
        f"rewards are on two scales: {theirs} for participant {listed(map(shown, names), 3)}, and "
        f"{others} for the rest.",
        *answers,
        row=row,
    )


def _unlike_the_rest(sizes: Array, trials: Array) -> Array:
    """Return the smaller of two sets of people whose largest rewards are far apart, if any."""
    judged = np.flatnonzero((trials >= ENOUGH_REWARDS) & (sizes > 0))
    order = judged[np.argsort(sizes[judged])]
    ratios = sizes[order[1:]] / sizes[order[:-1]]
    if not len(ratios) or ratios.max() < ANOTHER_UNIT:
        return np.zeros(0, int)
    paid_less, paid_more = np.split(order, [np.argmax(ratios) + 1])
    return np.sort(paid_less if len(paid_less) < len(paid_more) else paid_more)


def _what_divides(data: Dataset, is_odd: Array) -> str:
    """Return a column, or `file`, that tells these people from the rest, or else `participant`."""
    first = data.origins[data.people[0]]
    for name in [*first.traits, "file"] if first.file else first.traits:
        values = np.array(trait(data, name), object)
        theirs, others = set(values[is_odd]), set(values[~is_odd])
        if len(theirs) == len(others) == 1 and theirs != others:
            return name
    return "participant"

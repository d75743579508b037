"""Rewards: telling them from codes and running totals, and finding their scale."""

import numpy as np

from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.cells import written
from reward_lab.engine.data.codes import MISS_LIKE
from reward_lab.engine.data.questions import NONE, Answer, Option, answer, column
from reward_lab.engine.data.restarts import changes
from reward_lab.engine.data.scales import bulk_of, is_stated, sampled_rewards
from reward_lab.engine.data.table import TrialTable

ENOUGH = 20  # rewards, to call one of them unlike the rest
SAMPLE = 100_000


def from_total(table: TrialTable) -> None:
    """Take each reward as the step in a running total, which may go back to 0 with each block."""
    totals, rewards = table["total"], np.full(len(table), np.nan)
    given = np.flatnonzero(~np.isnan(totals))
    steps = np.diff(totals[given], prepend=0)
    begins = np.diff(table.person[given], prepend=-1) != 0
    for names in ("session", "run"), ("block",):
        edges = changes(table, *names)[given] & ~begins
        if np.abs(totals[given][edges]).sum() < np.abs(steps[edges]).sum():
            begins |= edges
    rewards[given] = np.round(np.where(begins, totals[given], steps), 10)
    table.cells["reward"], table.places["reward"] = rewards, table.places["total"]
    table.note("Rewards", f"the steps in '{table.heading('total')}', a running total")


def rewards(table: TrialTable, answered: Array, confirmed: Array | None = None) -> Array:
    """Rewards on any scale, NaN on missed trials. Another column vouches for `confirmed` rows."""
    values = table.bounded("reward", -HUGE, HUGE, answered)
    if answered.any():
        if "total" not in table.guide.columns and (confirmed is None or confirmed.mean() < 0.5):
            _ask_if_total(table, answered)
        note_strays(table, "reward", answered, None if confirmed is None else values[confirmed])
    return values if answered.all() else np.where(answered, values, np.nan)


def _ask_if_total(table: TrialTable, answered: Array) -> None:
    rows = np.flatnonzero(answered[:SAMPLE])
    values, person = table["reward"][rows], table.person[rows]
    within = (np.diff(person) == 0) & ~changes(table, "session", "block", "run")[rows][1:]
    steps = np.diff(values)[within]
    if np.count_nonzero(steps) < 5:
        return
    # With losses a total can fall, but it still travels much farther than any one step.
    wanders = len(steps) >= ENOUGH and np.ptp(values) > 10 * np.abs(steps).max()
    if steps.min() < 0 and not (wanders and abs(values[0]) <= np.abs(steps).max()):
        return
    if steps.min() >= 0 and np.count_nonzero(steps) < 3 * (len(within) - within.sum() + 1):
        return
    heading = table.heading("reward")
    others = [name for name, _ in table.unused() if table.layout["reward"].hinted(name)]
    row = int(rows[1:][within][np.argmax(steps != 0)])
    how = "only rises" if steps.min() >= 0 else "moves in small steps"
    raise table.ask(
        f"column '{heading}' {how} within each person's trials, from this row on, as a running "
        "total does.",
        answer("it is a running total", column("total", heading)),
        *(
            answer(f"'{name}' holds each trial's reward", column("reward", name))
            for name in others[:2]
        ),
        answer("it is each trial's reward", column("total", NONE)),
        row=row,
    )


def note_strays(table: TrialTable, name: str, rows: Array, real: Array | None = None) -> None:
    """A −1 or a 999 that marks a miss would otherwise be learned, and set everyone's scale.

    Values in `real` are known to be rewards. The question waits until every file has been read, as
    one person's lowest reward may be nothing odd among everyone's.
    """
    if (
        not rows.any()
        or table.is_literal(name)
        or table.is_literal("reward" if "reward" in table else name)
    ):
        return
    values = table[name] if rows.all() else table[name][rows]
    low, high = float(values.min()), float(values.max())
    if table.expected.low <= low and high <= table.expected.high:
        return
    for stray in strays(values):
        bad = rows & (table[name] == stray)
        is_expected = table.expected.low <= stray <= table.expected.high
        if is_expected or (real is not None and stray in real):
            continue
        rest = values[values != stray]
        table.strays[stray] = table.fault(
            bad,
            name,
            f"the other values lie from {rest.min():g} to {rest.max():g}",
            table.a_miss(name, written(stray)),
            _as_real(table, name, rows, stray),
        )


def strays(values: Array) -> list[float]:
    """The lowest or highest value, if it stands apart from the rest."""
    ends = [float(values.min()), float(values.max())]
    coded = [end for end in ends if MISS_LIKE.fullmatch(written(end))]
    found = []
    for end in ends:
        rest = values[values != end]
        for other in coded:  # one code must not hide another
            if other != end and abs(other) > 9 and len(np.unique(rest[:SAMPLE])) > 2:
                rest = rest[rest != other]
        if not len(rest) or (span := np.ptp(rest)) == 0:
            continue  # two values are a scale
        gap = max(rest.min() - end, end - rest.max())
        sample = rest[:: len(rest) // SAMPLE + 1]
        middle = np.quantile(sample, (0.1, 0.9))
        far = max(middle[0] - end, end - middle[1]) > 5 * (np.ptp(middle) or np.inf)
        is_many = len(values) >= ENOUGH
        if (
            (end < 0 <= rest.min() and (end == -1 or end in coded))
            or (end in coded and gap > span / 2 and (is_many or abs(end) > 9))
            or (is_many and (gap > 2 * span or (far and (gap > span / 2 or end in coded))))
        ):
            found.append(end)
    return found


def _as_real(table: TrialTable, name: str, rows: Array, stray: float) -> Answer:
    """Return the answer that accepts this reward, without letting a rare one set the scale."""
    meaning, expected = "it is a real reward", table.expected
    starts = np.searchsorted(table.person, np.arange(len(table.people) + 1))
    given = sampled_rewards(
        [np.where(rows, table[name], np.nan)], starts, np.arange(len(table.people))
    )
    bulk = bulk_of(given)
    widened = Scale(min(expected.low, stray), max(expected.high, stray))
    would_set_scale = is_stated(widened, bulk) and not bulk.holds(Scale(stray, stray))
    has_ends = (table.settings.get("low"), table.settings.get("high")) == expected
    if would_set_scale or not has_ends:
        return answer(meaning, Option("missing", NONE, "reward"))
    end = "low" if stray < expected.low else "high"
    return answer(meaning, Option("set", written(stray), end))


def unlike_the_rest(sizes: Array, counts: Array) -> Array:
    """The fewer of two groups of people whose largest rewards are far apart, as in two units."""
    judged = np.flatnonzero((counts >= ENOUGH) & (sizes > 0))
    order = judged[np.argsort(sizes[judged])]
    ratios = sizes[order[1:]] / sizes[order[:-1]]
    if not len(ratios) or ratios.max() < 4:
        return order[:0]
    cut = int(np.argmax(ratios)) + 1
    return np.sort(order[:cut] if cut < len(order) - cut else order[cut:])

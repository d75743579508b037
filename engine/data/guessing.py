"""This module proposes headings for the columns that a file lacks by name.

A proposal is only ever offered as the answer to a question, and is never used unasked. The scores
here are not probabilities: they only put the likelier proposals first.
"""

import difflib
from collections.abc import Callable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import Cells, as_amount, as_code
from reward_lab.engine.data.columns import TOTALS, Column, absent_columns, match_columns, words_of
from reward_lab.engine.data.questions import DataQuestion
from reward_lab.engine.data.recipe import NONE, Option, column
from reward_lab.engine.data.sheet import Sheet, spelling

SAMPLE_ROWS = 3000
MOST_CANDIDATES = 8  # for each column
MOST_PROPOSALS = 150
MOST_OFFERED = 4
RIVALS_TRIED = 12  # Once one proposal reads soundly, this many more are tried.
CLEAR_SCORE = 2  # A column gets this much only if its heading suggests it, as well as its values.
WORTH_TRYING = 1.5  # Proposals this far behind the best one are still tried.
# These words show a heading to be about something other than this trial's events.
ELSEWHERE = {"rt", "time", "onset", "duration", "prev", "previous", "last", "started", "stopped"}

# This reads some rows with some options, and returns whether the result is sound.
TrialReading: TypeAlias = Callable[[Sheet, Sequence[Option]], bool]


class _Trouble(IntEnum):
    """How badly the first rows read under a proposal."""

    NONE = 0
    SLIGHT = 1
    SERIOUS = 2
    UNREADABLE = 3


class _Proposal(NamedTuple):
    score: float
    options: list[Option]


def rank_columns(
    sheet: Sheet, wanted: Column, taken: Sequence[int] = ()
) -> list[tuple[float, int]]:
    """Return the score and place of each column that could be the wanted one, likeliest first."""
    scores = {}
    for place, (heading, cells) in enumerate(zip(sheet.headings, sheet.columns, strict=True)):
        if heading and place not in taken:
            words = heading if sheet.has_header else ""
            scores[place] = _column_score(wanted, words, cells.take(slice(SAMPLE_ROWS)))
            if wanted.required and _has_a_twin_side(sheet, heading):
                scores[place] /= 2  # it is about one of the options, and not about the choice
    best_first = sorted(scores, key=lambda place: -scores[place])
    return [(scores[place], place) for place in best_first if scores[place] > 0]


def _has_a_twin_side(sheet: Sheet, heading: str) -> bool:
    """Return whether there is the same heading with `left` in place of `right`, or the reverse."""
    words = words_of(heading)
    twin = [{"left": "right", "right": "left"}.get(word, word) for word in words]
    return twin != words and sheet.find("".join(twin)) is not None


def _column_score(wanted: Column, heading: str, cells: Cells) -> float:
    """Return how well a column's heading and values suit, or 0 if they rule it out."""
    positions, labels = cells.labelled(as_code)
    positions = positions[positions >= 0]
    if not len(positions):
        return 0
    numbers = Cells(positions, labels).numbers()
    is_numeric = bool(np.isfinite(numbers).mean() > 0.9)
    score = _values_score(wanted, positions, labels, is_numeric)
    rises_by_one = np.diff(np.nan_to_num(numbers, posinf=0)) == 1
    is_counter = is_numeric and len(positions) > 5 and rises_by_one.mean() > 0.8
    if not score or is_counter:
        return score / 20
    is_total = TOTALS & set(words_of(heading)) and "total" not in wanted.unless
    if is_total or ELSEWHERE & set(words_of(heading)):
        return 0
    similarity = max(
        difflib.SequenceMatcher(None, spelling(heading), name).ratio() for name in wanted.spellings
    )
    heading_score = float(min(wanted.hints_in(heading), 3))
    if similarity > 0.6:
        heading_score += 2 * similarity
    return score + heading_score


def _values_score(wanted: Column, positions: Array, labels: list[str], is_numeric: bool) -> float:
    """Return about 1 for values like the wanted column's, and 0 for values that it cannot have."""
    present = {labels[position] for position in np.unique(positions)}
    count = 2 if present == {"-1", "1"} else len(present - {"-1"})  # −1 is usually a miss
    changing = float((np.diff(positions) != 0).mean()) if len(positions) > 1 else 0.5
    if wanted.options:  # a state or a choice
        if count > wanted.options + 1 or (changing <= 0.03 and len(positions) >= 20):
            return 0
        if count in (2, wanted.options):
            return 1
        return 0.6 if count > 1 else 0.1
    if wanted.steady:  # an ID, a session or a block
        if changing >= 0.5 or not (wanted.text or is_numeric):
            return 0
        return 1 if count > 1 else 0.4
    if wanted.text:  # a stimulus
        if count < 2:
            return 0
        return 1 if changing > 0.3 and 2 * count <= len(positions) else 0.3
    amounts = Cells(positions, list(map(as_amount, labels))).numbers()
    if not (is_numeric or np.isfinite(amounts).all()):
        return 0
    if count < 2:
        return 0.1
    if count > 20 and not present & {"0", "1"}:
        return 0.6  # more like response times than rewards
    return 1.1 if "0" in present else 1


def suitability(sheet: Sheet, layout: Sequence[Column]) -> float:
    """Return how well a task's columns fit. Each required one counts, less if it is a guess."""
    places = match_columns(sheet, layout, {})
    lacking = absent_columns(places, layout, generate=False)
    total = float(sum(wanted.required for wanted in layout) - len(lacking))
    taken = list(places.values())
    for wanted in lacking:
        score, place = next(iter(rank_columns(sheet, wanted, taken)), (0, -1))
        taken.append(place)
        if score >= CLEAR_SCORE:
            total += 0.7
        elif score > 0.5 and not sheet.has_header:
            total += 0.1
        else:
            total -= 1
    return total


def propose_columns(
    sheet: Sheet,
    places: Mapping[str, int],
    lacking: Sequence[Column],
    layout: Sequence[Column],
    reads_soundly: TrialReading,
) -> list[list[Option]]:
    """Return the ways to name these columns with which the first rows read best, if any suit."""
    plans = [list(lacking)]
    for wanted in lacking:  # a file may have something else in a column's place
        rest = [other for other in lacking if other is not wanted]
        for other in layout:
            if other.name in wanted.unless and other.hints:
                plans.append([other if one is wanted else one for one in lacking])
            elif other.makes_needless == wanted.name and rest:
                plans.append(rest)
    proposals = [proposal for plan in plans for proposal in _proposals_for(sheet, places, plan)]
    for wanted in lacking if len(lacking) > 1 else ():  # or it may be worked out from the others
        rest = [other for other in lacking if other is not wanted]
        for score, options in _proposals_for(sheet, places, rest) if wanted.otherwise else ():
            proposals.append(_Proposal(score, [*options, column(wanted.name, NONE)]))
    proposals.sort(key=lambda proposal: -proposal.score)
    sample = sheet.take(slice(SAMPLE_ROWS))
    tried: list[tuple[_Trouble, list[Option]]] = []
    for proposal in proposals[:MOST_PROPOSALS]:
        has_enough = any(trouble == _Trouble.NONE for trouble, _ in tried[:-RIVALS_TRIED])
        if has_enough or proposal.score < proposals[0].score - WORTH_TRYING:
            break
        tried.append(_try_reading(sample, proposal.options, layout, reads_soundly))
    least = min((trouble for trouble, _ in tried), default=_Trouble.UNREADABLE)
    if least == _Trouble.UNREADABLE and all(wanted.otherwise for wanted in lacking):
        return []  # working the columns out is the better offer
    best = [options for trouble, options in tried if trouble == least][:MOST_OFFERED]
    return [_with_constant_id(sheet, options) for options in best]


def _with_constant_id(sheet: Sheet, options: list[Option]) -> list[Option]:
    """In a file with no header, a first column that never changes is the one person's ID."""
    is_free = all(one.name != "participant" and sheet.find(one.value) != 0 for one in options)
    if is_free and not sheet.has_header and not sheet.columns[0].changes().any():
        return [column("participant", "1"), *options]
    return options


def _proposals_for(
    sheet: Sheet, places: Mapping[str, int], plan: Sequence[Column]
) -> list[_Proposal]:
    """Return the best ways to give each of these columns a heading, by a beam search."""
    beam: list[tuple[float, tuple[int, ...]]] = [(0, ())]
    for wanted in plan:
        candidates = rank_columns(sheet, wanted, list(places.values()))[:MOST_CANDIDATES]
        longer = [
            (total + score + _order_bonus(wanted, place, chosen), (*chosen, place))
            for total, chosen in beam
            for score, place in candidates
            if place not in chosen and (wanted.required or score >= CLEAR_SCORE)
        ]
        beam = sorted(longer, key=lambda entry: -entry[0])[:MOST_PROPOSALS]
    names = [wanted.name for wanted in plan]
    return [
        _Proposal(total, list(map(column, names, map(sheet.name_of, chosen))))
        for total, chosen in beam
    ]


def _order_bonus(wanted: Column, place: int, chosen: Sequence[int]) -> float:
    """Return a tie-break for columns in the order that things happen, with the reward last."""
    step = place - chosen[-1] if chosen else 1
    lateness = place if wanted.name == "reward" else -abs(step) / 2
    return (0.2 if step > 0 else 0) + 0.002 * lateness


def _try_reading(
    sheet: Sheet, options: list[Option], layout: Sequence[Column], reads_soundly: TrialReading
) -> tuple[_Trouble, list[Option]]:
    """Return how badly these options do, and the options with any columns that they call for."""
    try:
        return _Trouble.NONE if reads_soundly(sheet, options) else _Trouble.SLIGHT, options
    except DataQuestion as question:
        more = question.answers[0].options if question.answers else ()
    except InputError:
        return _Trouble.UNREADABLE, options
    on_request = {one.name for one in layout if one.asked and not one.stands_in} | {"fresh"}
    kinds = {option.kind for option in more}
    # A proposal also takes the first answer to a question about a column that is not required.
    optional = {one.name for one in layout if not (one.required or one.asked)}
    still_open = optional - {option.name for option in options} - {"fresh"}
    if kinds == {"column"} and all(one.name in still_open and one.value != NONE for one in more):
        return _try_reading(sheet, [*options, *more], layout, reads_soundly)
    is_about_more = kinds == {"column"} and all(one.name in on_request for one in more)
    if is_about_more or kinds & {"set", "ids", "where", "encoding"}:  # it doubts no proposed column
        return _Trouble.NONE, options
    return _Trouble.SLIGHT if kinds == {"missing"} else _Trouble.SERIOUS, options

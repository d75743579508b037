"""Proposing columns for those that a file lacks by name. Nothing here is used unasked."""

import difflib
from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.data.cells import Cells, as_amount, as_code
from reward_lab.engine.data.columns import Column, absent, match, words_of
from reward_lab.engine.data.questions import NONE, DataQuestion, Option, column
from reward_lab.engine.data.sheet import Sheet, spelling

SAMPLE_ROWS = 3000
TRIES = 150
UNREADABLE = 3
# Reads rows with these options, and says whether the result is sound.
Attempt: TypeAlias = Callable[[Sheet, Sequence[Option]], bool]
FOLLOWING = {"participant", "session", "block", "stimuli_first", "stimuli_second", "position"}
# Words of a heading that show it to be about something other than this trial's events.
ELSEWHERE = {"rt", "time", "onset", "duration", "prev", "previous", "last", "started", "stopped"}


def likelihood(wanted: Column, heading: str, cells: Cells) -> float:
    """How well a column's heading and values suit. 0 if its values rule it out."""
    label, labels = cells.labelled(as_code)
    label = label[label >= 0]
    if not len(label):
        return 0
    present = [labels[place] for place in np.unique(label)]
    count = len(set(present) - {"-1"}) + (set(present) == {"-1", "1"})
    changing = float((np.diff(label) != 0).mean()) if len(label) > 1 else 0.5
    numbers = Cells(label, labels).numbers()
    is_numeric = bool(np.isfinite(numbers).mean() > 0.9)
    is_counter = (
        is_numeric
        and len(label) > 5
        and (np.diff(np.nan_to_num(numbers, posinf=0)) == 1).mean() > 0.8
    )
    if wanted.options:
        suits = count <= wanted.options + 1 and (changing > 0.03 or len(label) < 20)
        score = suits * (1 if count in (2, wanted.options) else 0.6 if count > 1 else 0.1)
    elif wanted.steady:
        score = (changing < 0.5) * (1 if count > 1 else 0.4) * (wanted.text or is_numeric)
    elif wanted.text:
        score = (count > 1) * (1 if changing > 0.3 and 2 * count <= len(label) else 0.3)
    else:
        is_numeric = is_numeric or bool(
            np.isfinite(Cells(label, list(map(as_amount, labels))).numbers()).all()
        )
        is_time = count > 20 and not {"0", "1"} & set(present)
        score = is_numeric * (
            0.1 if count < 2 else 0.6 if is_time else 1.1 if "0" in present else 1
        )
    if not score or is_counter:
        return score / 20
    nearest = max(
        difflib.SequenceMatcher(None, spelling(heading), s).ratio() for s in wanted.spellings
    )
    score += min(wanted.hinted(heading), 3) + 2 * nearest * (nearest > 0.6)
    return 0 if ELSEWHERE & set(words_of(heading)) else score


def ranked(sheet: Sheet, wanted: Column, taken: Sequence[int] = ()) -> list[tuple[float, int]]:
    """The score and position of each column that could be the wanted one, the likeliest first."""
    scores = (
        (likelihood(wanted, heading if sheet.headed else "", cells.take(slice(SAMPLE_ROWS))), place)
        for place, (heading, cells) in enumerate(zip(sheet.headings, sheet.columns, strict=True))
        if place not in taken and heading
    )
    return sorted((pair for pair in scores if pair[0] > 0), key=lambda pair: -pair[0])


def suitability(sheet: Sheet, layout: Sequence[Column]) -> float:
    """How well a task's columns fit: each needed one counts, less so if it has to be guessed."""
    places = match(sheet, layout, {})
    lacking = absent(places, layout, generate=False)
    score = float(sum(wanted.required for wanted in layout) - len(lacking))
    taken = list(places.values())
    for wanted in lacking:
        likeliest, place = next(iter(ranked(sheet, wanted, taken)), (0, -1))
        score += 0.7 if likeliest >= 2 else 0.1 if likeliest > 0.5 and not sheet.headed else -1
        taken.append(place)
    return score


def propose(
    sheet: Sheet,
    places: Mapping[str, int],
    lacking: Sequence[Column],
    layout: Sequence[Column],
    attempt: Attempt,
) -> list[Option]:
    """The likeliest columns with which the first rows read soundly. Empty if none suit."""
    plans = [list(lacking)]
    for wanted in lacking:  # a file may have something else in a column's place
        rest = [other for other in lacking if other is not wanted]
        for other in layout:
            if other.name in wanted.unless and other.hints:
                plans.append([other if c is wanted else c for c in lacking])
            elif other.doubles[1] == wanted.name and rest:
                plans.append(rest)
    proposals = [found for plan in plans for found in _assignments(sheet, places, plan)]
    proposals.sort(key=lambda pair: -pair[0])
    sample = sheet.take(slice(SAMPLE_ROWS))
    outcomes: list[tuple[int, list[Option]]] = []
    for score, options in proposals[:TRIES]:
        if outcomes and (not outcomes[-1][0] or score < proposals[0][0] - 1.5):
            break
        outcomes.append(_follow(sample, options, attempt))
    fault, options = min(outcomes, key=lambda outcome: outcome[0], default=(0, []))
    return [] if fault == UNREADABLE and all(wanted.otherwise for wanted in lacking) else options


def _assignments(
    sheet: Sheet, places: Mapping[str, int], plan: Sequence[Column]
) -> list[tuple[float, list[Option]]]:
    beam: list[tuple[float, tuple[int, ...]]] = [(0, ())]
    for wanted in plan:
        candidates = ranked(sheet, wanted, list(places.values()))[:8]
        beam = sorted(
            (
                (total + score + _order_bonus(wanted, place, chosen), (*chosen, place))
                for total, chosen in beam
                for score, place in candidates
                if place not in chosen and (wanted.required or score >= 2)
            ),
            key=lambda pair: -pair[0],
        )[:TRIES]
    return [
        (score, [column(c.name, sheet.name_of(n)) for c, n in zip(plan, chosen, strict=True)])
        for score, chosen in beam
    ]


def _order_bonus(wanted: Column, place: int, chosen: Sequence[int]) -> float:
    """Other things equal, columns come in the order that things happen, and the reward last."""
    step = place - chosen[-1] if chosen else 1
    lateness = place if wanted.name == "reward" else -abs(step) / 2
    return 0.2 * (step > 0) + 0.002 * lateness


def _follow(sheet: Sheet, options: list[Option], attempt: Attempt) -> tuple[int, list[Option]]:
    """How badly these options do, and themselves with any further columns that they call for."""
    try:
        return int(not attempt(sheet, options)), options
    except DataQuestion as question:
        more = question.answers[0].options if question.answers else ()
        kinds, named = {option.kind for option in more}, {option.name for option in options}
        if kinds == {"column"} and all(
            o.name in FOLLOWING - named and o.value != NONE for o in more
        ):
            return _follow(sheet, [*options, *more], attempt)
        return (0 if kinds & {"set", "ids", "where"} else 1 if kinds == {"missing"} else 2), options
    except InputError:
        return UNREADABLE, options

"""A contrast compares how often a player did one thing in two kinds of trial.

Each is a pair of counts that the player could check by hand. This module declares the contrasts of
the tasks that have published people, and says where those people stand on them.
"""

import functools
import math
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset, record
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.engine.equations.formulas import field
from reward_lab.engine.equations.measures import Grouping, Measure, MeasureGraph, Tally
from reward_lab.engine.equations.tables import number
from reward_lab.tui.course.games.intervals import Proportion

FEWEST_TRIALS = 10  # of each kind, before a difference can be called small


class Contrast(NamedTuple):
    """A contrast is declared by formulas, as a measure is, and by the words that report it."""

    name: str
    did: str  # what is counted
    among: str  # the trials that are compared
    first: str  # those of the first kind. The others are of the second
    label: str
    template: str  # a sentence with a {} for each kind's proportion
    meaning: str  # what follows if the first proportion is clearly the larger
    kinds: tuple[str, str]  # a short name for each kind of trial

    @property
    def measure(self) -> Measure:
        return Measure(self.name, self.did, self.among, (Grouping(self.first, levels=(1, 0)),))


@dataclass(frozen=True)
class PlayerContrast:
    """A contrast is the difference between two proportions, with the words that report it."""

    name: str
    label: str
    template: str  # a sentence with a {} for each proportion
    meaning: str  # what follows if the first proportion is clearly the larger
    proportions: tuple[Proportion, Proportion]
    kinds: tuple[str, str]  # a short name for the trials of each

    @property
    def value(self) -> float:
        first, second = self.proportions
        return first.share - second.share

    @property
    def interval(self) -> Range:
        """This is Newcombe's 95% hybrid score interval for the difference d = p₁ − p₂.

        With Wilson intervals (l₁, u₁) and (l₂, u₂), it runs from d − √((p₁ − l₁)² + (u₂ − p₂)²)
        to d + √((u₁ − p₁)² + (p₂ − l₂)²).
        Newcombe (1998), Statistics in Medicine 17, 873–890, method 10.
        """
        if math.isnan(self.value):
            return -1, 1
        first, second = self.proportions
        first_low, first_high = first.interval
        second_low, second_high = second.interval
        below = math.hypot(first.share - first_low, second_high - second.share)
        above = math.hypot(first_high - first.share, second.share - second_low)
        return self.value - below, self.value + above

    @property
    def is_clearly_positive(self) -> bool:
        low, _ = self.interval
        return low > 0

    @property
    def sentence(self) -> str:
        if math.isnan(self.value):
            return f"This game had no trials to compare for {self.label.lower()}."
        return self.template.format(*self.proportions)

    def verdict(self, published_median: float) -> str:
        """Return the sentence that says what the difference shows."""
        if self.is_clearly_positive:
            return self.meaning
        _, high = self.interval
        if high < 0:
            return "That is the opposite of what most people do."
        fewest = min(proportion.out_of for proportion in self.proportions)
        if high >= published_median or fewest < FEWEST_TRIALS:
            return "There are too few trials to tell."
        return "There is no clear difference, and most people show a larger one."


_AFTER_WIN = "previous(reward) > midpoint"
_STAYED = "action == previous(action)"
_SAME_PLANET = "s2 == previous(s2)"
_IS_RIGHT = "(action == correct_action if correct_action >= 0 else reward > midpoint)"

CONTRASTS = {
    "two-step": (
        Contrast(
            name="same_start",
            did=_SAME_PLANET,
            among="s1 == previous(s1)",
            first=_AFTER_WIN,
            label="Going back after a good reward, from the same port",
            template="From the same port, you went back to a planet {} after a good reward, and {} "
            "after a poor one.",
            meaning="So the rewards guided your choices.",
            kinds=("after a good reward", "after a poor one"),
        ),
        Contrast(
            name="different_start",
            did=_SAME_PLANET,
            among="s1 != previous(s1)",
            first=_AFTER_WIN,
            label="Going back after a good reward, from the other port",
            template="From the other port, where you need a different ship, you went back {} after "
            "a good reward, and {} after a poor one.",
            meaning="So you followed the planets. A planner does that equally from either port.",
            kinds=("after a good reward", "after a poor one"),
        ),
    ),
    "daw": (
        Contrast(
            name="reward",
            did=_STAYED,
            among="",
            first=_AFTER_WIN,
            label="Taking the same ship after treasure",
            template="You took the same ship again {} after you found treasure, and {} after you "
            "found nothing.",
            meaning="So you repeated what paid, as a model-free learner does.",
            kinds=("after treasure", "after nothing"),
        ),
        Contrast(
            name="planning",
            did=_STAYED,
            among="",
            # Treasure followed a common flight, or nothing followed a rare one.
            first=f"({_AFTER_WIN}) == previous(action == s2)",
            label="Thinking of where the ship landed",
            template="When the last trip made your ship's usual planet look better, you took that "
            "ship again {}. When it made the other planet look better, you did so {}.",
            meaning="So you thought of where the ships go, as a planner does.",
            kinds=("its planet looked better", "the other looked better"),
        ),
    ),
    "set-size": (
        Contrast(
            name="set_size",
            did=_IS_RIGHT,
            among="set_size != 4 and showing >= 3 and showing <= 5",
            first="set_size < 4",
            label="Being right more often with few words than with many",
            template="When you saw a word for the 3rd to 5th time, you were right {} with few "
            "words to learn, and {} with many.",
            meaning="So a small set was easier, as it is for a working memory of limited size.",
            kinds=("few words", "many words"),
        ),
        Contrast(
            name="repeats",
            did="tried_before",
            among=f"set_size != 4 and showing >= 2 and showing <= 9 and not {_IS_RIGHT}",
            first="set_size > 4",
            label="Repeating a wrong key more often with many words than with few",
            template="When you pressed a wrong key, you had already tried it {} with many words, "
            "and {} with few.",
            meaning="So with many words you forgot your errors.",
            kinds=("many words", "few words"),
        ),
    ),
    "bandit": (
        Contrast(
            name="win_stay",
            did=_STAYED,
            among="",
            first=_AFTER_WIN,
            label="Staying after a win more than after a loss",
            template="You picked the same arm again {} after a win, and {} after a loss.",
            meaning="So the last result guided your choices.",
            kinds=("after a win", "after a loss"),
        ),
    ),
}


def player_contrasts(kind: str, person: Dataset) -> list[PlayerContrast]:
    """Return one person's counts for each contrast of this kind of task, which may have none."""
    if kind not in CONTRASTS:
        return []
    if kind == "set-size":
        person = replace(person, rows=_with_showings(person.rows))
    [times], [out_of] = _tally(kind, person.rows.dtype)(person, {}, compiled=False).astype(int)
    cells = list(map(Proportion, times.tolist(), out_of.tolist()))
    return [
        PlayerContrast(one.name, one.label, one.template, one.meaning, (first, second), one.kinds)
        for one, first, second in zip(CONTRASTS[kind], cells[::2], cells[1::2], strict=True)
    ]


@functools.cache
def _tally(kind: str, row: np.dtype[np.void]) -> Tally:
    names = {name: number(field(name)) for name in row.names or ()}
    return Tally(MeasureGraph(row, names, {}), [one.measure for one in CONTRASTS[kind]])


def _with_showings(rows: Array) -> Array:
    """Return set-size rows with two fields that need more memory than a formula has.

    `showing` is 1 when a word is first shown in its block, then 2, and so on. `tried_before` says
    whether this key was pressed for it on an earlier showing.
    """
    fields = {name: rows.dtype[name] for name in rows.dtype.names or ()}
    longer = np.zeros(len(rows), record(**fields, showing="i4", tried_before="?"))
    for name in fields:
        longer[name] = rows[name]
    keys_tried: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for row in longer:
        keys = keys_tried[row["block"], row["stimulus"]]
        row["tried_before"] = row["action"] in keys
        keys.append(row["action"])
        row["showing"] = len(keys)
    return longer


class Percentiles(NamedTuple):
    """These are the 10th to the 90th percentiles of one contrast over a study's people."""

    p10: float
    p25: float
    median: float
    p75: float
    p90: float


class PublishedStudy(NamedTuple):
    """A published study is kept only as percentiles, so it holds nobody's own data."""

    credit: str
    percentiles: dict[str, Percentiles]  # by the contrast's name


# The two-step tasks use each person's first 80 trials, and the bandit the first 60. A game is as
# long, so the published spread holds as much luck as a player's result does.
PUBLISHED = {
    "two-step": PublishedStudy(
        "24 adults, Smid et al. 2022",
        {
            "same_start": Percentiles(0.28, 0.32, 0.42, 0.55, 0.64),
            "different_start": Percentiles(0.12, 0.25, 0.33, 0.44, 0.61),
        },
    ),
    "daw": PublishedStudy(
        "90 people, Kool et al. 2016",
        {
            "reward": Percentiles(-0.03, 0.02, 0.1, 0.18, 0.26),
            "planning": Percentiles(-0.05, 0.01, 0.08, 0.19, 0.26),
        },
    ),
    "bandit": PublishedStudy(
        "44 people with two arms, Gershman 2018",
        {"win_stay": Percentiles(0.24, 0.3, 0.45, 0.62, 0.71)},
    ),
    "set-size": PublishedStudy(
        "79 people, Collins & Frank 2012",
        {
            "set_size": Percentiles(0.09, 0.15, 0.22, 0.29, 0.36),
            "repeats": Percentiles(0.16, 0.23, 0.38, 0.47, 0.57),
        },
    ),
}

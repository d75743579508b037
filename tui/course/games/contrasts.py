"""A contrast compares how often a player did one thing in two kinds of trial.

Each is a pair of counts that the player could check by hand. This module defines every game's
contrasts, and says where the people of a published study stand on them.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Scale
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range
from reward_lab.engine.tasks import TASKS

Z_95 = 1.96  # the normal deviate for a 95% interval
FEWEST_TRIALS = 10  # of each kind, before a difference can be called small
MIDDLE_SET_SIZE = 4  # smaller sets have "few words", and larger ones "many"


class Proportion(NamedTuple):
    """A player did something `times` times in `out_of` trials."""

    times: int
    out_of: int

    def __str__(self) -> str:
        return f"{counted(self.times, 'time')} in {self.out_of}"

    @property
    def share(self) -> float:
        return self.times / self.out_of if self.out_of else math.nan

    @property
    def interval(self) -> Range:
        """This is Wilson's 95% score interval, which holds for small counts.

        For k times in n, and p = k / n, it is (k + z²/2 ± z √(k (1 − p) + z²/4)) / (n + z²).
        Wilson (1927), Journal of the American Statistical Association 22, 209–212.
        """
        if not self.out_of:
            return 0, 1
        centre = self.times + Z_95**2 / 2
        half_width = Z_95 * math.sqrt(self.times * (1 - self.share) + Z_95**2 / 4)
        total = self.out_of + Z_95**2
        return (centre - half_width) / total, (centre + half_width) / total


@dataclass(frozen=True)
class PlayerContrast:
    """A contrast is the difference between two proportions, with the words that report it."""

    name: str
    label: str
    template: str  # a sentence with a {} for each proportion
    meaning: str  # what follows if the first proportion is clearly the larger
    proportions: tuple[Proportion, Proportion]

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


def _compare(did: Array, first: Array, second: Array) -> tuple[Proportion, Proportion]:
    """Count the trials that `did` marks, among those that `first` marks and those of `second`."""
    return (
        Proportion(int(did[first].sum()), int(first.sum())),
        Proportion(int(did[second].sum()), int(second.sum())),
    )


def _tally(task_name: str, rows: Array, midpoint: float) -> dict[str, Proportion]:
    """Return one person's counts for each stay measure, from the tally that `run` also uses."""
    task = TASKS[task_name]
    tally = task.declared_tally(2)
    data = Dataset(rows, np.array([0, len(rows)]), [""], Scale(midpoint - 1, midpoint + 1))
    [sums], [counts] = tally(data, {}, compiled=False)
    return {
        name: Proportion(round(sums[index]), round(counts[index]))
        for index, name in enumerate(tally.cells)
        if "stay" in name or "shift" in name
    }


def _pooled(first: Proportion, second: Proportion) -> Proportion:
    return Proportion(first.times + second.times, first.out_of + second.out_of)


def _two_step(rows: Array, midpoint: float) -> list[PlayerContrast]:
    tally = _tally("two-step", rows, midpoint)
    return [
        PlayerContrast(
            name="same_start",
            label="Going back after a good reward, from the same port",
            template="From the same port, you went back to a planet {} after a good reward, and {} "
            "after a poor one.",
            meaning="So the rewards guided your choices.",
            proportions=(tally["stay_same_high"], tally["stay_same_low"]),
        ),
        PlayerContrast(
            name="different_start",
            label="Going back after a good reward, from the other port",
            template="From the other port, where you need a different ship, you went back {} after "
            "a good reward, and {} after a poor one.",
            meaning="So you followed the planets. A planner does that equally from either port.",
            proportions=(tally["stay_different_high"], tally["stay_different_low"]),
        ),
    ]


def _daw(rows: Array, midpoint: float) -> list[PlayerContrast]:
    tally = _tally("daw", rows, midpoint)
    reward_common, reward_rare = tally["stay_reward_common"], tally["stay_reward_rare"]
    none_common, none_rare = tally["stay_none_common"], tally["stay_none_rare"]
    return [
        PlayerContrast(
            name="reward",
            label="Taking the same ship after treasure",
            template="You took the same ship again {} after you found treasure, and {} after you "
            "found nothing.",
            meaning="So you repeated what paid, as a model-free learner does.",
            proportions=(_pooled(reward_common, reward_rare), _pooled(none_common, none_rare)),
        ),
        PlayerContrast(
            name="planning",
            label="Thinking of where the ship landed",
            template="When the last trip made your ship's usual planet look better, you took that "
            "ship again {}. When it made the other planet look better, you did so {}.",
            meaning="So you thought of where the ships go, as a planner does.",
            proportions=(_pooled(reward_common, none_rare), _pooled(reward_rare, none_common)),
        ),
    ]


def _set_size(rows: Array, midpoint: float) -> list[PlayerContrast]:
    showing = np.zeros(len(rows), int)  # 1 when a word is first shown in its block, then 2, …
    tried_before = np.zeros(len(rows), bool)
    keys_tried: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        keys = keys_tried[row["block"], row["stimulus"]]
        tried_before[index] = row["action"] in keys
        keys.append(row["action"])
        showing[index] = len(keys)
    has_answer = rows["correct_action"] >= 0
    rewarded = rows["reward"] > midpoint
    right = np.where(has_answer, rows["action"] == rows["correct_action"], rewarded)
    few = ~rows["missed"] & (rows["set_size"] < MIDDLE_SET_SIZE)
    many = ~rows["missed"] & (rows["set_size"] > MIDDLE_SET_SIZE)
    early = (showing >= 3) & (showing <= 5)
    errors = ~right & (showing >= 2) & (showing <= 9)
    return [
        PlayerContrast(
            name="set_size",
            label="Being right more often with few words than with many",
            template="When you saw a word for the 3rd to 5th time, you were right {} with few "
            "words to learn, and {} with many.",
            meaning="So a small set was easier, as it is for a working memory of limited size.",
            proportions=_compare(right, early & few, early & many),
        ),
        PlayerContrast(
            name="repeats",
            label="Repeating a wrong key more often with many words than with few",
            template="When you pressed a wrong key, you had already tried it {} with many words, "
            "and {} with few.",
            meaning="So with many words you forgot your errors.",
            proportions=_compare(tried_before, errors & many, errors & few),
        ),
    ]


def _bandit(rows: Array, midpoint: float) -> list[PlayerContrast]:
    tally = _tally("bandit", rows, midpoint)
    shifts, losses = tally["lose_shift"]
    return [
        PlayerContrast(
            name="win_stay",
            label="Staying after a win more than after a loss",
            template="You picked the same arm again {} after a win, and {} after a loss.",
            meaning="So the last result guided your choices.",
            proportions=(tally["win_stay"], Proportion(losses - shifts, losses)),
        )
    ]


# Each task's function takes one person's rows, and the reward above which a trial is a win.
CONTRASTS: dict[str, Callable[[Array, float], list[PlayerContrast]]] = {
    "two-step": _two_step,
    "daw": _daw,
    "set-size": _set_size,
    "bandit": _bandit,
}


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

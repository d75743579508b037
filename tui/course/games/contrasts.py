"""What a player did, as pairs of counts that they could check by hand."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range

Z = 1.96
FEWEST = 10  # trials on each side, to say that a difference is a small one


class Count(NamedTuple):
    times: int
    out_of: int

    def __str__(self) -> str:
        return f"{self.times} time{'s' * (self.times != 1)} in {self.out_of}"

    @property
    def share(self) -> float:
        return self.times / self.out_of if self.out_of else math.nan

    @property
    def interval(self) -> Range:
        """Wilson's, which holds for small counts."""
        if not self.out_of:
            return 0, 1
        centre, total = self.times + Z**2 / 2, self.out_of + Z**2
        half = Z * math.sqrt(self.times * (1 - self.share) + Z**2 / 4)
        return (centre - half) / total, (centre + half) / total


class Contrast(NamedTuple):
    name: str
    label: str  # of the difference between the two shares
    words: str  # with a {} for each count
    meaning: str  # if the first share is clearly the larger
    first: Count
    second: Count

    @property
    def value(self) -> float:
        return self.first.share - self.second.share

    @property
    def interval(self) -> Range:
        """95%, by Newcombe's (1998) combination of the two shares' intervals."""
        if math.isnan(self.value):
            return -1, 1
        a, b = self.first, self.second
        below = math.hypot(a.share - a.interval[0], b.interval[1] - b.share)
        above = math.hypot(a.interval[1] - a.share, b.share - b.interval[0])
        return self.value - below, self.value + above

    @property
    def sentence(self) -> str:
        if math.isnan(self.value):
            return f"This game gave nothing to compare for {self.label[0].lower()}{self.label[1:]}."
        return self.words.format(self.first, self.second)

    def verdict(self, typical: float) -> str:
        """`typical` is the median of the published people."""
        low, high = self.interval
        if low > 0:
            return self.meaning
        if high < 0:
            return "That is the reverse of what most people do."
        if high >= typical or min(self.first.out_of, self.second.out_of) < FEWEST:
            return "Too few trials to tell."
        return "No clear difference, and less of one than most people show."


def _counts(did: Array, among: Array, split: Array) -> tuple[Count, Count]:
    first, second = (among & side for side in (split, ~split))
    return (
        Count(int(did[first].sum()), int(first.sum())),
        Count(int(did[second].sum()), int(second.sum())),
    )


def _pairs(rows: Array) -> tuple[Array, Array]:
    """Each answered trial that directly follows another, and that other."""
    follows = ~rows["missed"][1:] & ~rows["missed"][:-1] & ~rows["fresh"][1:]
    return rows[1:][follows], rows[:-1][follows]


def _two_step(rows: Array, midpoint: float) -> list[Contrast]:
    now, last = _pairs(rows)
    stayed, same, good = now["s2"] == last["s2"], now["s1"] == last["s1"], last["reward"] > midpoint
    return [
        Contrast(
            "same_start",
            "Going back after a good reward, from the same port",
            "From the same port, you went back to a planet {} after a good reward, and {} after a "
            "poor one.",
            "So rewards steered you.",
            *_counts(stayed, same, good),
        ),
        Contrast(
            "different_start",
            "Going back after a good reward, from the other port",
            "From the other port, where it takes another ship, you went back {} after a good "
            "reward, and {} after a poor one.",
            "So you followed the planets. A planner does that equally from either port.",
            *_counts(stayed, ~same, good),
        ),
    ]


def _daw(rows: Array, midpoint: float) -> list[Contrast]:
    now, last = _pairs(rows)
    stayed, won = now["action"] == last["action"], last["reward"] > midpoint
    every, usual = np.ones(len(now), bool), last["s2"] == last["action"]
    return [
        Contrast(
            "reward",
            "Taking the same ship after treasure",
            "You took the same ship again {} after treasure, and {} after none.",
            "So you repeated what paid, as a model-free learner does.",
            *_counts(stayed, every, won),
        ),
        Contrast(
            "planning",
            "Allowing for where the ship landed",
            "When the last trip spoke for your ship's usual planet, you took that ship again {}. "
            "When it spoke for the other planet, {}.",
            "So you allowed for where the ships go, as a planner does.",
            *_counts(stayed, every, won == usual),
        ),
    ]


def _set_size(rows: Array, midpoint: float) -> list[Contrast]:
    showing, repeats = np.zeros((2, len(rows)), int)
    tried: dict[tuple[int, int], list[int]] = {}
    for index, row in enumerate(rows):
        before = tried.setdefault((row["block"], row["stimulus"]), [])
        showing[index], repeats[index] = len(before) + 1, row["action"] in before
        before.append(row["action"])
    known = rows["correct_action"] >= 0
    right = np.where(known, rows["action"] == rows["correct_action"], rows["reward"] > midpoint)
    counted, small = ~rows["missed"] & (rows["set_size"] != 4), rows["set_size"] < 4
    return [
        Contrast(
            "set_size",
            "Being right more often with few words than with many",
            "On a word's 3rd to 5th showing you were right {} with few words to learn, and {} "
            "with many.",
            "So a small set was easier, as it is for a working memory of limited size.",
            *_counts(right, counted & (showing >= 3) & (showing <= 5), small),
        ),
        Contrast(
            "repeats",
            "Repeating a wrong key more often with many words than with few",
            "A wrong key was one that you had already tried {} with many words, and {} with few.",
            "So with many words you lost track of your errors.",
            *_counts(repeats, counted & ~right & (showing >= 2) & (showing <= 9), ~small),
        ),
    ]


def _bandit(rows: Array, midpoint: float) -> list[Contrast]:
    now, last = _pairs(rows)
    return [
        Contrast(
            "win_stay",
            "Staying after a win more than after a loss",
            "You picked the same arm again {} after a win, and {} after a loss.",
            "So the last result steered you.",
            *_counts(
                now["action"] == last["action"], np.ones(len(now), bool), last["reward"] > midpoint
            ),
        )
    ]


# By task: from one person's rows, and the middle of the reward scale.
CONTRASTS: dict[str, Callable[[Array, float], list[Contrast]]] = {
    "two-step": _two_step,
    "daw": _daw,
    "set-size": _set_size,
    "bandit": _bandit,
}

"""What a group fit relates the parameters to: named groups, or a number."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.errors import InputError, counted, listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import typed_number

EVERYONE = "all"
MAX_GROUPS = 20
_ABSENT = {"", "n/a", "na", "nan", "#n/a"}
_CODES = (-1, -9, -99, -999, -9999, 99, 999, 9999)  # that often stand for unknown


class By(NamedTuple):
    name: str
    values: Sequence[str] | Sequence[float]  # each person's; "" or NaN leaves them out
    is_coded: bool = False  # the groups' names are numbers

    @property
    def is_number(self) -> bool:
        return not any(isinstance(value, str) for value in self.values)


class Cohort(NamedTuple):
    """People who are fitted together."""

    name: str
    people: Array  # their places in the data
    x: Array  # their covariate, standardised, or else zeros
    x_sd: float = math.nan


def from_texts(name: str, texts: Sequence[str]) -> By:
    """A column of numbers is a covariate, unless it has just two. File names never are."""
    if name == "file":
        return By(name, list(texts))
    texts = ["" if text.strip().lower() in _ABSENT else text.strip() for text in texts]
    numbers, words = {"": math.nan}, []
    for text in dict.fromkeys(filter(None, texts)):
        try:
            numbers[text] = typed_number(text)
        except InputError:
            words.append(text)
    if not words:
        return _from_numbers(name, np.array([numbers[text] for text in texts]))
    if len(numbers) - 1 > 2 * len(words):
        raise InputError(
            f"{name} holds numbers, but also {shown(words[0])}. Give numbers only for a slope, "
            "leaving unknown ones empty, or names only for groups."
        )
    spellings: dict[str, str] = {}
    return By(name, [spellings.setdefault(text.casefold(), text) for text in texts])


def _from_numbers(name: str, values: Array) -> By:
    levels = np.unique(values[np.isfinite(values)])
    rest = levels[~np.isin(levels, _CODES)]
    for code in levels[np.isin(levels, _CODES)] if len(rest) > 1 else ():
        if max(rest[0] - code, code - rest[-1]) > np.ptp(rest) or code < 0 < rest[0]:
            raise InputError(
                f"{name} has {code:g}, far from its other values of {rest[0]:g} to {rest[-1]:g}. "
                "If that stands for unknown, empty those cells. If it is real, add 0.5 to every "
                "value, which changes no slope."
            )
    if len(levels) == 2:
        return By(name, ["" if math.isnan(x) else f"{x:g}" for x in values], is_coded=True)
    return By(name, values.tolist())


def cohorts(by: By | None, answered: Array) -> list[Cohort]:
    """`answered` says who has any trials to fit. Names keep the order in which they come."""
    if by is None:
        found = [Cohort(EVERYONE, np.flatnonzero(answered), np.zeros(answered.sum()))]
    elif by.is_number:
        values = np.array(by.values, float)
        people = np.flatnonzero(answered & np.isfinite(values))
        if len(people) < 3 or not np.ptp(x := values[people]):
            raise InputError(f"a slope needs at least 3 people, who differ in {by.name}.")
        found = [Cohort(EVERYONE, people, (x - x.mean()) / x.std(ddof=1), float(x.std(ddof=1)))]
    else:
        labels = np.array(by.values, object)
        names = [str(name) for name in dict.fromkeys(labels[answered]) if name]
        names = sorted(names, key=float) if by.is_coded else names
        if not 2 <= len(names) <= MAX_GROUPS:
            raise InputError(
                f"{by.name} has {counted(len(names), 'value')} ({listed(names) or 'none'}); "
                f"comparing groups needs 2 to {MAX_GROUPS}."
            )
        members = [np.flatnonzero(answered & (labels == name)) for name in names]
        found = [Cohort(n, own, np.zeros(len(own))) for n, own in zip(names, members, strict=True)]
    for cohort in found:
        if len(cohort.people) < 2:
            which = f"{by.name} {shown(cohort.name)} has" if by else "the data have"
            raise InputError(f"a group needs at least 2 people, and {which} {len(cohort.people)}.")
    return found

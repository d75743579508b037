"""This module reads what `--by` and `--within` name: groups, covariates and conditions."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, located, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import typed_number
from reward_lab.engine.data.cells import number
from reward_lab.engine.data.conditions import (
    ask_about_changing_column,
    ask_about_shared_ids,
    spelt_alike,
)
from reward_lab.engine.data.recipe import EACH_FILE
from reward_lab.engine.data.roster import Roster, read_roster, trait

_WORDS_FOR_UNKNOWN = {"", "n/a", "na", "nan", "#n/a"}
_CODES_FOR_UNKNOWN = (-1, -9, -99, -999, -9999, 99, 999, 9999)


class Predictor(NamedTuple):
    """What a group fit relates the parameters to: a level's name or a number for each person."""

    name: str
    values: Sequence[str] | Sequence[float]  # "" or NaN leaves that person out
    is_coded: bool = False  # the levels' names are numbers

    @property
    def is_number(self) -> bool:
        """Whether this is a covariate, which gives slopes and not differences."""
        return not any(isinstance(value, str) for value in self.values)

    @property
    def column(self) -> Array:
        return np.array(self.values, float if self.is_number else object)

    @property
    def is_known(self) -> Array:
        """Whether each person has a value."""
        return np.asarray(np.isfinite(self.column) if self.is_number else self.column != "")

    @property
    def levels(self) -> list[str]:
        """The groups or conditions, in the order in which they first come. Numbers are sorted."""
        names = [name for name in dict.fromkeys(self.values) if name and isinstance(name, str)]
        return sorted(names, key=number) if self.is_coded else names

    def label(self, level: str) -> str:
        """Return what a sentence calls one of the levels: "adults", or "age 25" for a number."""
        return f"{self.name} {level}" if self.is_coded else level

    def only(self, is_kept: Array) -> "Predictor":
        """Return the predictor in which the other people have no value."""
        unknown = math.nan if self.is_number else ""
        return self._replace(values=np.where(is_kept, self.column, unknown).tolist())


def read_predictors(
    data: Dataset, columns: Sequence[str], people: object = None
) -> list[Predictor]:
    """Return the groups or the covariate that each of the columns gives.

    `people` is a table with a row for each person, as a file's name or a DataFrame.
    """
    if people is not None and not columns:
        raise InputError("a table of people is used with --by. Name one of its columns there.")
    roster = None if people is None else read_roster(people)
    return [_from_column(data, column, roster) for column in columns]


def _from_column(data: Dataset, column: str, roster: Roster | None) -> Predictor:
    is_in_roster = roster is not None and column in roster
    if not is_in_roster:
        ask_about_changing_column(data, column)
    with located("--by"):
        texts = trait(data, column, roster)
        if roster and not any(texts):
            raise InputError(
                f"no one in the data has a {column} in {roster.source}. Its first ID is "
                f"{shown(roster.ids[0])}, and the data's is {shown(data.people[0])}."
            )
        predictor = read_predictor(column, texts)
    if not (predictor.is_number or is_in_roster):
        ask_about_shared_ids(data, column, predictor.column.tolist())
    return predictor


def conditions_of(data: Dataset, name: str) -> Predictor:
    """Return the condition of each visit in the data. `name` is what --within named."""
    names = [visit.condition for visit in data.visits]
    are_numbers = name != EACH_FILE and all(math.isfinite(number(one)) for one in set(names))
    return Predictor(name, names, is_coded=are_numbers)


def read_predictor(name: str, texts: Sequence[str]) -> Predictor:
    """Return the predictor that a column holds, given its text for each person.

    A column of numbers is a covariate, unless it has just two. File names are always groups.
    """
    if name == EACH_FILE:
        return Predictor(name, list(texts))
    texts = ["" if text.strip().lower() in _WORDS_FOR_UNKNOWN else text.strip() for text in texts]
    numbers, words = {}, []
    for text in dict.fromkeys(filter(None, texts)):
        try:
            numbers[text] = typed_number(text)
        except InputError:
            words.append(text)
    if not words:
        return _from_numbers(name, np.array([numbers.get(text, math.nan) for text in texts]))
    if len(numbers) > 2 * len(words):
        raise InputError(
            f"{name} holds numbers, but also {shown(words[0])}. Give numbers only for a slope, "
            "leaving unknown ones empty, or names only for groups."
        )
    return Predictor(name, spelt_alike(texts))


def _from_numbers(name: str, values: Array) -> Predictor:
    distinct = np.unique(values[np.isfinite(values)])
    _refuse_codes_for_unknown(name, distinct)
    if len(distinct) == 2:
        names = ["" if math.isnan(value) else f"{value:g}" for value in values]
        return Predictor(name, names, is_coded=True)
    return Predictor(name, values.tolist())


def _refuse_codes_for_unknown(name: str, distinct: Array) -> None:
    """Raise an InputError for a value such as −999 that lies far from all the others."""
    could_be_code = np.isin(distinct, _CODES_FOR_UNKNOWN)
    others = distinct[~could_be_code]
    if len(others) < 2:
        return
    low, high = others.min(), others.max()
    for code in distinct[could_be_code]:
        is_far = max(low - code, code - high) > high - low
        if is_far or code < 0 < low:
            raise InputError(
                f"{name} has {code:g}, far from its other values of {low:g} to {high:g}. "
                "If that stands for unknown, empty those cells. If it is real, add 0.5 to every "
                "value, which changes no slope."
            )

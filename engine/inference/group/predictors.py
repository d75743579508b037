"""This module reads what `--by` names, as groups or as a covariate, and splits the people by it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.errors import InputError, counted, listed, shown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import typed_number

EVERYONE = "all"  # the name of the only cohort, where there are no groups
MAX_GROUPS = 20
_WORDS_FOR_UNKNOWN = {"", "n/a", "na", "nan", "#n/a"}
_CODES_FOR_UNKNOWN = (-1, -9, -99, -999, -9999, 99, 999, 9999)


class Predictor(NamedTuple):
    """What a group fit relates the parameters to: a group's name or a number for each person."""

    name: str
    values: Sequence[str] | Sequence[float]  # "" or NaN leaves that person out
    is_coded: bool = False  # the groups' names are numbers

    @property
    def is_number(self) -> bool:
        """Whether this is a covariate, which gives slopes and not differences."""
        return not any(isinstance(value, str) for value in self.values)

    def label(self, group: str) -> str:
        """Return what a sentence calls one of the groups: "adults", or "age 25" for a number."""
        return f"{self.name} {group}" if self.is_coded else group


class Cohort(NamedTuple):
    """People who are fitted together."""

    name: str
    people: Array  # their places in the data
    covariate: Array  # their covariate, standardised, or else zeros
    covariate_sd: float = math.nan  # the covariate's standard deviation, in its own units

    @property
    def has_slope(self) -> bool:
        return bool(self.covariate.any())


def read_predictor(name: str, texts: Sequence[str]) -> Predictor:
    """Return the predictor that a column holds, given its text for each person.

    A column of numbers is a covariate, unless it has just two. File names are always groups.
    """
    if name == "file":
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
    first_spellings: dict[str, str] = {}
    return Predictor(name, [first_spellings.setdefault(text.casefold(), text) for text in texts])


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


def split_into_cohorts(by: Predictor | None, has_answers: Array) -> list[Cohort]:
    """Return a cohort for each named group, or else one. People with no answers are left out."""
    if by is None:
        cohorts = [_without_slope(EVERYONE, has_answers)]
    elif by.is_number:
        cohorts = [_with_slope(by, has_answers)]
    else:
        cohorts = _named_groups(by, has_answers)
    for cohort in cohorts:
        if len(cohort.people) < 2:
            which = f"{by.name} {shown(cohort.name)} has" if by else "the data have"
            raise InputError(f"a group needs at least 2 people, and {which} {len(cohort.people)}.")
    return cohorts


def _without_slope(name: str, is_member: Array) -> Cohort:
    people = np.flatnonzero(is_member)
    return Cohort(name, people, covariate=np.zeros(len(people)))


def _with_slope(by: Predictor, has_answers: Array) -> Cohort:
    values = np.array(by.values, float)
    people = np.flatnonzero(has_answers & np.isfinite(values))
    covariate = values[people]
    if len(people) < 3 or covariate.min() == covariate.max():
        raise InputError(f"a slope needs at least 3 people, who differ in {by.name}.")
    sd = float(covariate.std(ddof=1))
    return Cohort(EVERYONE, people, covariate=(covariate - covariate.mean()) / sd, covariate_sd=sd)


def _named_groups(by: Predictor, has_answers: Array) -> list[Cohort]:
    """Return the groups in the order in which their names first come. Numbers are sorted."""
    labels = np.array(by.values, object)
    names = [str(name) for name in dict.fromkeys(labels[has_answers]) if name]
    if by.is_coded:
        names.sort(key=float)
    if not 2 <= len(names) <= MAX_GROUPS:
        raise InputError(
            f"{by.name} has {counted(len(names), 'value')} ({listed(names) or 'none'}); "
            f"comparing groups needs 2 to {MAX_GROUPS}."
        )
    return [_without_slope(name, has_answers & (labels == name)) for name in names]

"""From a function's arguments to an experiment and its data."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypedDict

import pandas as pd

from reward_lab.engine.checks import review
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, listed, shown
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.data.cells import number, written
from reward_lab.engine.data.questions import ID_RULES, Answer, DataQuestion, Option, column
from reward_lab.engine.data.reading import Reader
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.loading import load
from reward_lab.scenarios.scenario import Scenario

Name: TypeAlias = str | Path
Data: TypeAlias = pd.DataFrame | Mapping[str, Any] | Name | Sequence[Name] | None
Table: TypeAlias = pd.DataFrame | Name
Learners: TypeAlias = Name | Sequence[Name] | None
Parameters: TypeAlias = Mapping[str, object] | None
Codes: TypeAlias = Mapping[str, object] | None  # for each column, a value or a list of them
_KEYWORDS = {"column": "columns", "code": "codes", "set": "parameters"}


class Reading(TypedDict, total=False):
    """How to read the data, as the commands' options of the same names say it."""

    columns: Mapping[str, str] | None
    missing: Codes
    codes: Codes
    where: Codes
    table: str | None
    ids: str | None


class KeywordQuestion(DataQuestion):
    """A question whose answers are written as a function's arguments."""

    def __str__(self) -> str:
        lines = (f"If {one.meaning}: {_as_keywords(one)}" for one in self.answers)
        return "\n".join([self.problem, *lines])


def prepare(
    name: Name,
    data: Data,
    parameters: Parameters,
    preset: str | None,
    seed: int | None,
    learner: Learners,
    reading: Reading,
    generate: bool = False,
) -> tuple[Experiment, Values, Dataset | None]:
    options = _options(reading)
    learners = [learner] if isinstance(learner, str | Path) else learner or ()
    scenario, given = load(name).with_learners(learners).adjusted(preset, parameters or {}, seed)
    scenario = scenario.answered(options)
    try:
        return scenario.experiment, given, _read(scenario, data, generate)
    except DataQuestion as question:
        answers = [_keeping(options, one) for one in question.answers]
        raise KeywordQuestion(question.source, question.problem, answers) from None


def _read(scenario: Scenario, data: Data, generate: bool) -> Dataset | None:
    if isinstance(data, Mapping):
        try:
            data = pd.DataFrame(dict(data))
        except ValueError as error:
            raise InputError(f"data: a dict must hold columns of one length ({error}).") from None
    if isinstance(data, pd.DataFrame):
        return Reader(scenario.experiment, scenario.source.guide, generate).frame(data)[0]
    if data is not None:
        files = list(data) if isinstance(data, Iterable) and not isinstance(data, str) else [data]
        if not all(isinstance(file, str | Path) for file in files):
            raise InputError(
                "data must be one DataFrame (see pd.concat), a dict of columns, a file, or a list "
                "of files."
            )
        scenario = scenario.with_files(files)
    return scenario.narrowed(scenario.read_data(generate))


def _options(reading: Reading) -> list[Option]:
    for keyword in reading.keys() - Reading.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {keyword!r}")
    if (ids := reading.get("ids")) and ids not in ID_RULES:
        raise InputError(f"ids: found {shown(ids)}; allowed are {listed(ID_RULES)}.")
    table = reading.get("table")
    return [
        *(column(name, str(heading)) for name, heading in (reading.get("columns") or {}).items()),
        *_listed("missing", reading.get("missing")),
        *_listed("code", reading.get("codes")),
        *_listed("where", reading.get("where")),
        *([Option("table", str(table))] if table else []),
        *([Option("ids", ids)] if ids else []),
    ]


def _listed(kind: Literal["missing", "code", "where"], codes: Codes) -> list[Option]:
    return [
        Option(kind, written(value), name)
        for name, values in (codes or {}).items()
        for value in (values if isinstance(values, list | tuple | set) else [values])
    ]


def _keeping(given: Sequence[Option], new: Answer) -> Answer:
    """A keyword can be passed only once, so an answer repeats what it already held."""
    kinds = {option.kind for option in new.options if option.name}
    return new._replace(options=(*(old for old in given if old.kind in kinds), *new.options))


def _as_keywords(one: Answer) -> str:
    keywords: dict[str, Any] = {}
    for kind, value, name in one.options:
        keyword = _KEYWORDS.get(kind, kind)
        if not name:
            keywords[keyword] = value
        elif kind in ("column", "set"):
            is_number = kind == "set" and math.isfinite(number(value))
            keywords.setdefault(keyword, {})[name] = number(value) if is_number else value
        else:
            keywords.setdefault(keyword, {}).setdefault(name, []).append(value)
    return ", ".join(f"{keyword}={value!r}" for keyword, value in keywords.items())


def noted(frame: pd.DataFrame, experiment: Experiment, data: Dataset | None) -> pd.DataFrame:
    frame.attrs["notes"] = review.notices(experiment, data)
    return frame

"""From a function's arguments to an experiment and its data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypeAlias

import pandas as pd

from reward_lab.engine import checks
from reward_lab.engine.data.cells import written
from reward_lab.engine.data.questions import Option, column
from reward_lab.engine.data.reading import Reader
from reward_lab.engine.dataset import Dataset
from reward_lab.engine.errors import InputError
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.parameters import Values
from reward_lab.scenarios.loading import load

Name: TypeAlias = str | Path
Data: TypeAlias = pd.DataFrame | Name | Sequence[Name] | None
Table: TypeAlias = pd.DataFrame | Name
Learners: TypeAlias = Name | Sequence[Name] | None
Parameters: TypeAlias = Mapping[str, object] | None
Headings: TypeAlias = Mapping[str, str] | None
Codes: TypeAlias = Mapping[str, object] | None  # for each column, a value or a list of them


def prepare(
    name: Name,
    data: Data,
    parameters: Parameters,
    preset: str | None,
    seed: int | None,
    columns: Headings,
    generate: bool = False,
    missing: Codes = None,
    where: Codes = None,
    learner: Learners = None,
) -> tuple[Experiment, Values, Dataset | None]:
    learners = [learner] if isinstance(learner, str | Path) else learner or ()
    scenario, given = load(name).with_learners(learners).adjusted(preset, parameters or {}, seed)
    scenario = scenario.answered(
        [
            *(column(key, str(heading)) for key, heading in (columns or {}).items()),
            *_options("missing", missing),
            *_options("where", where),
        ]
    )
    if isinstance(data, pd.DataFrame):
        reader = Reader(scenario.experiment, scenario.source.guide, generate)
        return scenario.experiment, given, reader.frame(data)[0]
    if data is not None:
        files = [data] if isinstance(data, str | Path) else list(data)
        if not all(isinstance(file, str | Path) for file in files):
            raise InputError(
                "data must be one DataFrame (see pd.concat), a file, or a list of files."
            )
        scenario = scenario.with_files(files)
    return scenario.experiment, given, scenario.narrowed(scenario.read_data(generate))


def _options(kind: Literal["missing", "where"], codes: Codes) -> list[Option]:
    return [
        Option(kind, written(value), name)
        for name, values in (codes or {}).items()
        for value in (values if isinstance(values, list | tuple | set) else [values])
    ]


def noted(frame: pd.DataFrame, experiment: Experiment, data: Dataset | None) -> pd.DataFrame:
    frame.attrs["notes"] = checks.notices(experiment, data)
    return frame

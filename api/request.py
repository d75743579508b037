"""From a function's arguments to an experiment and its data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from reward_lab.engine import checks
from reward_lab.engine.data.reading import checked_mapping
from reward_lab.engine.dataset import Dataset
from reward_lab.engine.errors import InputError
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.frames import from_frame
from reward_lab.engine.parameters import Values
from reward_lab.scenarios.loading import load

Name: TypeAlias = str | Path
Data: TypeAlias = pd.DataFrame | Name | Sequence[Name] | None
Parameters: TypeAlias = Mapping[str, object] | None
Headings: TypeAlias = Mapping[str, str] | None


def prepare(
    name: Name,
    data: Data,
    parameters: Parameters,
    preset: str | None,
    seed: int | None,
    columns: Headings,
    generate: bool = False,
) -> tuple[Experiment, Values, Dataset | None]:
    scenario, given = load(name).adjusted(preset, parameters or {}, seed)
    mapping = {**scenario.source.columns, **checked_mapping(scenario.task, columns or {})}
    if isinstance(data, pd.DataFrame):
        return (
            scenario.experiment,
            given,
            from_frame(scenario.experiment, data, mapping, generate)[0],
        )
    scenario = scenario.with_source(columns=mapping)
    if data is not None:
        files = [data] if isinstance(data, str | Path) else list(data)
        if not all(isinstance(file, str | Path) for file in files):
            raise InputError(
                "data must be one DataFrame (see pd.concat), a file, or a list of files."
            )
        scenario = scenario.with_files(files)
    return scenario.experiment, given, scenario.narrowed(scenario.read_data(generate))


def noted(frame: pd.DataFrame, experiment: Experiment, data: Dataset | None) -> pd.DataFrame:
    frame.attrs["notes"] = checks.notices(experiment, data)
    return frame

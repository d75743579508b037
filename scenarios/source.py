"""Whose trials a scenario replays, and how their files are read."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reward_lab.engine.data.reading import checked_mapping, read_files
from reward_lab.engine.dataset import Dataset
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.parameters import Values
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.values import nested, read_values

SOURCE_KEYS = ("columns", "data")


@dataclass(frozen=True)
class Source:
    """Whose trials are replayed. With neither files nor `simulated`, the model acts freely."""

    files: tuple[Path, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    participant: str = ""
    simulated: Values | None = None  # the true parameters of an agent who stands in for a person

    def read(self, experiment: Experiment, generate: bool = False) -> Dataset:
        return read_files(experiment, self.files, self.columns, generate)


def read_source(experiment: Experiment, top: Section, folder: Path) -> Source:
    data, columns = top.section("data"), top.section("columns")
    data.allow("files", "participant", "simulated")
    mapping = {key: columns.text(key) for key in columns.content}
    for key, heading in mapping.items():
        with columns.at(key):
            checked_mapping(experiment.task, {key: heading})
    return Source(
        tuple(folder / name for name in data.texts("files")),
        mapping,
        data.text("participant"),
        read_values(experiment, data.section("simulated")) if "simulated" in data else None,
    )


def source_tables(source: Source, folder: Path) -> dict[str, Any]:
    """Data files are named relative to `folder`, so that the two can move together."""
    data: dict[str, Any] = {}
    if source.files:
        data["files"] = [os.path.relpath(file.resolve(), folder.resolve()) for file in source.files]
    if source.participant:
        data["participant"] = source.participant
    if source.simulated is not None:
        data["simulated"] = nested(source.simulated)
    return {"columns": source.columns, "data": data}

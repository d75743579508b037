"""Whose trials a scenario replays, and how their files are read."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.data.cells import written
from reward_lab.engine.data.layouts import check_column_name
from reward_lab.engine.data.questions import ID_RULES, ReadingInstructions
from reward_lab.engine.data.reading import Reader
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.values import nested, read_values

SOURCE_KEYS = ("columns", "missing", "codes", "where", "where_not", "data")


@dataclass(frozen=True)
class Source:
    """Whose trials are replayed. With neither files nor `simulated`, the model acts freely."""

    files: tuple[Path, ...] = ()
    guide: ReadingInstructions = field(default_factory=ReadingInstructions)
    participant: str = ""
    simulated: Values | None = None  # the true parameters of an agent who stands in for a person

    def read(self, experiment: Experiment, generate: bool = False) -> Dataset:
        return Reader(experiment, self.guide, generate).files(self.files)


def read_source(experiment: Experiment, top: Section, folder: Path) -> Source:
    data, columns = top.section("data"), top.section("columns")
    data.allow("files", "participant", "simulated", "table", "ids")
    for key in columns.content:
        with columns.at(key):
            check_column_name(experiment, key)
    left_out = {f"{key}!": values for key, values in _lists(top.section("where_not")).items()}
    guide = ReadingInstructions(
        {key: columns.text(key) for key in columns.content},
        _lists(top.section("missing")),
        _lists(top.section("where")) | left_out,
        data.text("table"),
        data.choice("ids", ID_RULES),
        _lists(top.section("codes")),
    )
    return Source(
        tuple(folder / name for name in data.texts("files")),
        guide,
        data.text("participant"),
        read_values(experiment, data.section("simulated")) if "simulated" in data else None,
    )


def _lists(table: Section) -> dict[str, tuple[str, ...]]:
    """For each key, one cell's value or a list of them."""
    lists = {}
    for key, given in table.flat().content.items():
        values = given if isinstance(given, list) else [given]
        if not values or not all(isinstance(value, str | int | float) for value in values):
            with table.at(key):
                raise InputError(
                    f"found {shown(given)}; allowed is a number, text, or a list of them."
                )
        lists[key] = tuple(map(written, values))
    return lists


def source_tables(source: Source, folder: Path) -> dict[str, Any]:
    """Data files are named relative to `folder`, so that the two can move together."""
    data: dict[str, Any] = {}
    if source.files:
        data["files"] = [os.path.relpath(file.resolve(), folder.resolve()) for file in source.files]
    if source.participant:
        data["participant"] = source.participant
    if source.simulated is not None:
        data["simulated"] = nested(source.simulated)
    guide = source.guide
    data |= {key: value for key, value in (("table", guide.table), ("ids", guide.ids)) if value}
    return {
        "columns": guide.columns,
        "missing": guide.missing,
        "codes": guide.codes,
        "where": {key: values for key, values in guide.where.items() if not key.endswith("!")},
        "where_not": {key[:-1]: values for key, values in guide.where.items() if key.endswith("!")},
        "data": data,
    }

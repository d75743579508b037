"""This module reads and writes the tables that say whose trials a scenario replays, and how."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.data.cells import written
from reward_lab.engine.data.recipe import ID_RULES, Recipe
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.reading import check_column_name, reader_for
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.values import read_values, values_table

SOURCE_KEYS = ("columns", "missing", "codes", "where", "where_not", "data")
_LEAVE_OUT = "!"  # ends a heading in `Recipe.where`, for a [where_not] table


@dataclass(frozen=True)
class DataSource:
    """A data source says whose trials are replayed. With no one's, the learner acts freely."""

    files: tuple[Path, ...] = ()
    recipe: Recipe = field(default_factory=Recipe)
    participant: str = ""
    simulated: Values | None = None  # the true parameters of an agent who stands in for a person

    def read(self, experiment: Experiment, generate: bool = False) -> Dataset:
        return reader_for(experiment, self.recipe, generate).read_files(self.files)


def read_source(experiment: Experiment, top: Section, folder: Path) -> DataSource:
    """Read the `SOURCE_KEYS` tables of a scenario, whose data files are named from `folder`."""
    data, columns = top.section("data"), top.section("columns")
    data.allow("files", "participant", "simulated", "table", "ids", "encoding")
    for key in columns.content:
        with columns.at(key):
            check_column_name(experiment, key)
    where = _cell_values(top.section("where"))
    for heading, values in _cell_values(top.section("where_not")).items():
        where[heading + _LEAVE_OUT] = values
    recipe = Recipe(
        columns={key: columns.text(key) for key in columns.content},
        missing=_cell_values(top.section("missing")),
        where=where,
        table=data.text("table"),
        ids=data.choice("ids", ID_RULES),
        codes=_cell_values(top.section("codes")),
        encoding=data.text("encoding"),
    )
    simulated = read_values(experiment, data.section("simulated")) if "simulated" in data else None
    return DataSource(
        files=tuple(folder / name for name in data.texts("files")),
        recipe=recipe,
        participant=data.text("participant"),
        simulated=simulated,
    )


def _cell_values(table: Section) -> dict[str, tuple[str, ...]]:
    """Read a table in which each key has one cell's value or a list of them."""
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


def source_tables(source: DataSource, folder: Path) -> dict[str, Any]:
    """Return the tables to save. Files are named from `folder`, so that both can move together."""
    data: dict[str, Any] = {}
    if source.files:
        data["files"] = [os.path.relpath(file.resolve(), folder.resolve()) for file in source.files]
    if source.participant:
        data["participant"] = source.participant
    if source.simulated is not None:
        data["simulated"] = values_table(source.simulated)
    recipe = source.recipe
    if recipe.table:
        data["table"] = recipe.table
    if recipe.ids:
        data["ids"] = recipe.ids
    if recipe.encoding:
        data["encoding"] = recipe.encoding
    where, where_not = {}, {}
    for heading, values in recipe.where.items():
        if heading.endswith(_LEAVE_OUT):
            where_not[heading.removesuffix(_LEAVE_OUT)] = values
        else:
            where[heading] = values
    return {
        "columns": recipe.columns,
        "missing": recipe.missing,
        "codes": recipe.codes,
        "where": where,
        "where_not": where_not,
        "data": data,
    }

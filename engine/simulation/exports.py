"""This module lines a replay's export up with the user's own file.

The rows come in the file's order. After our columns come each row's index in the file, and then
the file's own columns. One whose heading we use too gets a prefix, unless it says the same.
A simulation that is replayed is written as it was.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.export import CODE_TYPE
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.sheet import INDEX_HEADING, spelling
from reward_lab.engine.simulation.runs import Run

Table = dict[str, Array]


def lined_up(data: Dataset, runs: Iterable[Run]) -> Iterator[Table]:
    """Yield the tables of an export. `runs` replay everyone in the data, in the data's order."""
    assert data.file_rows and data.places_in_files is not None
    ranks = data.file_rows.ranks[data.places_in_files]
    blocks = _with_own_columns(data, runs)
    if (np.diff(ranks) > 0).all():
        for tables in blocks:
            yield from tables
        return
    order = np.argsort(ranks)
    for parts in zip(*blocks, strict=True):  # each learner's tables
        yield {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}


def _with_own_columns(data: Dataset, runs: Iterable[Run]) -> Iterator[list[Table]]:
    """Yield each run's tables, one for each learner, with the file's columns beside ours."""
    assert data.file_rows
    files = data.file_rows
    own: Table | None = None
    for run in runs:
        tables, places = run.exported(of_a_file=not files.began_as_own), run.data.places_in_files
        assert places is not None
        if own is None:
            own = _own_columns(data, taken=tables[0])
        added = {name: values[places] for name, values in own.items()}
        if "file" in tables[0]:  # someone's sessions are in different files
            added["file"] = files.files(places)
        yield [table | added for table in tables]


def _own_columns(data: Dataset, taken: Table) -> Table:
    """Return the columns to add, under their names in the export."""
    assert data.file_rows
    files = data.file_rows
    own = {INDEX_HEADING: files.indices}
    ours = {spelling(name): name for name in (*taken, *own)}
    for heading, values in files.columns.items():
        twin = ours.get(spelling(heading))
        if twin and (files.is_own or _says_the_same(data, values[data.places_in_files], twin)):
            continue
        name = twin or heading
        while name in taken or name in own or (name != heading and name in files.columns):
            name = f"file_{name}"
        own[name] = values
    return {} if files.began_as_own and len(own) == 1 else own


def _says_the_same(data: Dataset, theirs: Array, heading: str) -> bool:
    """Return whether a column of the file's holds what ours of this heading does."""
    if heading == "participant":
        names = np.array(data.people, object).repeat(np.diff(data.starts))
        return bool((theirs.astype(str) == names).all())
    if heading not in (data.rows.dtype.names or ()) or theirs.dtype == object:
        return False
    ours = data.rows[heading]
    if ours.dtype == CODE_TYPE:
        ours = np.where(ours < 0, np.nan, ours)
    return bool(np.array_equal(ours, theirs, equal_nan=True))

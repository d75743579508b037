"""This module finds tables among nested structs, lists and matrices, as in MAT-files and JSON.

A table may be a matrix, a struct of vectors, a struct for each trial, any of those for each
person, or one matrix of people × trials for each column.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from reward_lab.engine.core.dataset import LEFT_OUT, Fact
from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import cells_of, written
from reward_lab.engine.data.columns import BLOCK, PARTICIPANT, SESSION, TRIAL
from reward_lab.engine.data.sheet import (
    MAX_SPREAD,
    Sheet,
    check_size,
    numbered_headings,
    sheet_from_grid,
    spelling,
)

MAX_DEPTH = 6
# The lists of names that stand near a matrix. It may take one of them for its headings.
NameLists: TypeAlias = list[list[str]]


class _FoundColumns(NamedTuple):
    """Columns of one length, and the names of the fields that had another length."""

    columns: dict[str, Array]
    skipped: list[str]

    @property
    def length(self) -> int:
        return len(next(iter(self.columns.values())))


def find_tables(source: str, top: object, known: Collection[str]) -> list[Sheet]:
    """Return every table in a file's variables. `known` are the headings that mean something."""
    return list(_TableFinder(source, known).tables(top, name="", name_lists=[], depth=0))


class _TableFinder(NamedTuple):
    """A search of one file. Where it must choose, it prefers more known headings."""

    source: str
    known: Collection[str]

    def tables(
        self, value: object, name: str, name_lists: NameLists, depth: int
    ) -> Iterator[Sheet]:
        """Yield the tables in this value, and in everything that it holds."""
        shape = value.shape if isinstance(value, np.ndarray) else (0,)
        value = _simplified(value)
        if depth > MAX_DEPTH:
            return
        if isinstance(value, np.ndarray) and value.ndim == 2:
            yield self._from_matrix(value, name, name_lists)
        elif isinstance(value, list) and len(shape) == 2 and min(shape) > 1:
            yield from self._from_grid(value, shape[-1], name, name_lists, depth)
        elif isinstance(value, list):
            if found := self._from_records(value):
                yield self._sheet(name, found)
            elif sheet := self._from_people(dict(enumerate(value, 1)), name, name_lists, depth):
                yield sheet
        elif isinstance(value, Mapping):
            yield from self._tables_in_struct(value, name, _name_lists(value) + name_lists, depth)

    def _from_grid(
        self, cells: list[object], width: int, name: str, name_lists: NameLists, depth: int
    ) -> Iterator[Sheet]:
        """Yield a sheet for each way that a grid of people and their blocks could run."""
        ways = {
            "row": [cells[first : first + width] for first in range(0, len(cells), width)],
            "column": [cells[first::width] for first in range(width)],
        }
        for line, people in ways.items():
            entries = dict(enumerate(people, 1))
            if sheet := self._from_people(entries, f"{name}.{line}s", name_lists, depth):
                meaning = f"each {line} is a person, with a cell for each block"
                yield replace(sheet, interpretation=meaning)

    def _tables_in_struct(
        self, fields: Mapping[Any, object], name: str, name_lists: NameLists, depth: int
    ) -> Iterator[Sheet]:
        structs = {key: item for key, item in fields.items() if isinstance(item, Mapping)}
        are_alike = len(structs) > 1 and len({tuple(item) for item in structs.values()}) == 1
        if are_alike and (sheet := self._from_people(structs, name, name_lists, depth)):
            yield sheet
            fields = {key: item for key, item in fields.items() if key not in structs}
        matrices = self._wide_matrices(fields, name_lists)
        if matrices:
            yield from _wide_sheets(self.source, name, matrices)
        # Two columns may instead be the stages of one person's trials, so those are tried again.
        if self._count_known(matrices) and 2 not in _shape(matrices):
            fields = {key: item for key, item in fields.items() if key not in matrices}
        if found := self._from_vectors(fields):
            yield self._sheet(name, found)
        for key, item in fields.items():
            inner_name = f"{name}.{key}" if name else str(key)
            yield from self.tables(item, inner_name, name_lists, depth + 1)

    def _wide_matrices(
        self, fields: Mapping[Any, object], name_lists: NameLists
    ) -> dict[str, Array]:
        """Return the matrices that may each be people × trials, and then the vectors along them."""
        values = _simplified_fields(fields)
        arrays = {key: value for key, value in values.items() if isinstance(value, np.ndarray)}
        shapes = Counter(array.shape for array in arrays.values() if array.ndim == 2)
        shape, count = shapes.most_common(1)[0] if shapes else ((), 0)
        if count < 2:
            return {}
        vectors = {key: one for key, one in arrays.items() if one.ndim == 1 and len(one) in shape}
        labels = (*PARTICIPANT.spellings, *TRIAL.spellings, *BLOCK.spellings, *SESSION.spellings)
        has_trial_vectors = any(
            len(vector) == max(shape) and spelling(key) not in labels
            for key, vector in vectors.items()
        )
        if has_trial_vectors and min(shape) <= MAX_SPREAD:
            return {}  # the matrices are a few values for each of one person's trials
        if any(self._count_known(self._headings(length, name_lists)) for length in shape):
            return {}  # each matrix is a whole table, with names for its columns
        return {key: array for key, array in arrays.items() if array.shape == shape} | vectors

    def _from_matrix(self, matrix: Array, name: str, name_lists: NameLists) -> Sheet:
        for grid in matrix, matrix.T:
            if headings := self._headings(grid.shape[1], name_lists):
                columns = dict(zip(headings, grid.T, strict=True))
                return self._sheet(name, _FoundColumns(columns, []))
        check_size(self.source, *matrix.shape)
        return sheet_from_grid(self.source, name, matrix, self.known)

    def _headings(self, count: int, name_lists: NameLists) -> list[str]:
        """Return the likeliest list of this many different names, if there is one."""
        fitting = [names for names in name_lists if len(set(names)) == len(names) == count]
        return max(fitting, key=self._count_known, default=[])

    def _count_known(self, names: Collection[str]) -> int:
        return sum(spelling(name) in self.known for name in names)

    def _from_records(self, items: Sequence[object]) -> _FoundColumns | None:
        """Return the columns of a list that has one struct for each trial."""
        records = [item for item in items if isinstance(item, Mapping)]
        if not records or len(records) < len(items):
            return None
        keys = dict.fromkeys(key for record in records for key in record)
        check_size(self.source, len(records), len(keys))
        cells = {str(key): [_simplified(record.get(key)) for record in records] for key in keys}
        for column in cells.values():
            is_long = [_is_too_long_for_a_cell(cell) for cell in column]
            single = sum(isinstance(cell, str | int | float) for cell in column)
            if sum(is_long) < single:  # such as a survey's answers, among the keys pressed
                column[:] = [None if long else x for x, long in zip(column, is_long, strict=True)]
        long = [key for key, column in cells.items() if any(map(_is_too_long_for_a_cell, column))]
        if long and self._count_known(long) + len(long) >= self._count_known(cells.keys() - long):
            return None  # there is one struct for each person
        if 2 * sum(isinstance(column[0], np.ndarray) for column in cells.values()) > len(cells):
            return None  # they are people with very few trials
        if len(long) == len(cells):
            return None
        columns = {
            key: np.array(list(map(written, column)), object)
            for key, column in cells.items()
            if key not in long
        }
        return _FoundColumns(columns, skipped=long)

    def _from_vectors(self, fields: Mapping[Any, object]) -> _FoundColumns | None:
        """Return a struct's vectors of the commonest length, with its single values repeated."""
        values = _simplified_fields(fields)
        arrays = {
            key: value
            for key, value in values.items()
            if isinstance(value, np.ndarray) and value.ndim <= 2
        }
        votes: Counter[int] = Counter()
        for key, array in arrays.items():
            if min(array.shape) <= MAX_SPREAD or array.ndim == 1:
                votes[max(array.shape)] += 1 + self._count_known([key])
        length = max(votes, key=lambda length: (votes[length], length), default=0)
        columns: dict[str, Array] = {}
        used = set()
        for key, array in arrays.items():
            array = array if len(array) == length else array.T
            if len(array) == length and array.ndim == 1:
                columns[key] = array
                used.add(key)
            elif len(array) == length and array.shape[1] <= MAX_SPREAD:
                columns |= {f"{key}_{number}": part for number, part in enumerate(array.T, 1)}
                used.add(key)
        if len(used) < 2 and not self._count_known(used):
            return None
        singles = _single_values(values, length)
        skipped = [key for key in values if key not in used and key not in singles]
        return _FoundColumns(singles | columns, skipped)

    def _from_person(
        self, value: object, name_lists: NameLists, depth: int
    ) -> _FoundColumns | None:
        """Return the likeliest table in one person's entry, with their single values repeated."""
        value = _simplified(value)
        if isinstance(value, np.ndarray) and value.ndim == 2:
            width = value.shape[1]
            headings = self._headings(width, name_lists) or numbered_headings(width)
            return _FoundColumns(dict(zip(headings, value.T, strict=True)), [])
        if isinstance(value, list):
            return self._from_records(value) or self._from_blocks(value, name_lists, depth)
        if not isinstance(value, Mapping) or depth > MAX_DEPTH:
            return None
        name_lists = _name_lists(value) + name_lists
        inner = (self._from_person(item, name_lists, depth + 1) for item in value.values())
        candidates = [found for found in (self._from_vectors(value), *inner) if found]
        if not candidates:
            return None
        best = max(candidates, key=lambda found: self._count_known(found.columns))
        singles = _single_values(_simplified_fields(value), best.length)
        return _FoundColumns(singles | best.columns, best.skipped)

    def _from_blocks(
        self, entries: Sequence[object], name_lists: NameLists, depth: int
    ) -> _FoundColumns | None:
        """Return one person's trials, from an entry for each of their blocks."""
        found = [self._from_person(entry, name_lists, depth + 1) for entry in entries]
        blocks = [block for block in found if block]
        if not blocks:
            return None
        columns = self._stacked(blocks)
        if not any(spelling(key) in BLOCK.spellings for key in columns):
            lengths = [block.length for block in blocks]
            columns["block"] = np.arange(1, len(blocks) + 1).repeat(lengths)
        return _FoundColumns(columns, blocks[0].skipped)

    def _stacked(self, parts: Collection[_FoundColumns]) -> dict[str, Array]:
        """Return the parts one below another, with NaN where a part lacks a column."""
        headings = dict.fromkeys(heading for part in parts for heading in part.columns)
        check_size(self.source, sum(part.length for part in parts), len(headings))
        return {
            heading: np.concatenate(
                [part.columns.get(heading, np.full(part.length, np.nan)) for part in parts]
            )
            for heading in headings
        }

    def _from_people(
        self, entries: Mapping[Any, object], name: str, name_lists: NameLists, depth: int
    ) -> Sheet | None:
        """Return one table of everyone's trials, from an entry for each person."""
        people = {}
        for key, entry in entries.items():
            if found := self._from_person(entry, name_lists, depth + 1):
                people[key] = found
        if not people:
            return None
        columns, lengths = self._stacked(people.values()), [own.length for own in people.values()]
        facts = []
        id_heading = next((key for key in columns if spelling(key) in PARTICIPANT.spellings), "")
        last_rows = np.cumsum(lengths) - 1
        ids = [written(columns[id_heading][row]) if id_heading else "" for row in last_rows]
        if not all(ids):
            names = [own_id or str(key) for own_id, key in zip(ids, people, strict=True)]
            columns[id_heading or "participant"] = np.array(names, object).repeat(lengths)
            facts.append(Fact("People", "those with no ID are named for their place in the file"))
        elif len(set(ids)) < len(ids) and "session" not in map(spelling, columns):
            sessions = [ids[: place + 1].count(own_id) for place, own_id in enumerate(ids)]
            columns["session"] = np.repeat(sessions, lengths)
        if len(people) < len(entries):
            empty = listed(str(key) for key in entries if key not in people)
            facts.append(Fact(LEFT_OUT, f"entries with no trials: {empty}"))
        skipped = dict.fromkeys(key for own in people.values() for key in own.skipped)
        return self._sheet(name, _FoundColumns(columns, list(skipped)), facts)

    def _sheet(self, name: str, found: _FoundColumns, facts: Sequence[Fact] = ()) -> Sheet:
        check_size(self.source, found.length, len(found.columns))
        if found.skipped:
            facts = [*facts, Fact(LEFT_OUT, f"fields of another length: {listed(found.skipped)}")]
        return Sheet(
            self.source,
            headings=list(found.columns),
            columns=[cells_of(column) for column in found.columns.values()],
            lines=np.arange(found.length) + 1,
            name=name,
            facts=tuple(facts),
            has_header="1" not in found.columns,
        )


def _simplified(value: object) -> object:
    """Return None, a number, text, a mapping, an array of single values, or a list of the rest."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, list):
        value = np.fromiter(value, object, len(value))
    if not isinstance(value, np.ndarray):
        if hasattr(value, "_fieldnames"):  # a struct that scipy left in a cell
            return {name: getattr(value, name) for name in value._fieldnames}
        return value if isinstance(value, str | int | float | Mapping) else None
    if value.size == 0 or value.dtype.kind not in "fiubUO":
        return None
    if value.dtype.kind in "UO":  # text, or objects
        items = [_simplified(item) for item in value.flat]
        if any(isinstance(item, np.ndarray | Mapping | list) for item in items):
            return items
        return np.fromiter(items, object, len(items)).reshape(value.shape)
    return value


def _simplified_fields(fields: Mapping[Any, object]) -> dict[str, object]:
    return {str(key): _simplified(value) for key, value in fields.items()}


def _is_too_long_for_a_cell(value: object) -> bool:
    return isinstance(value, Mapping | list) or (
        isinstance(value, np.ndarray) and (value.size > MAX_SPREAD or value.ndim > 1)
    )


def _name_lists(fields: Mapping[Any, object]) -> NameLists:
    return [
        [item.strip() for item in value]
        for value in fields.values()
        if (isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim == 1))
        and all(isinstance(item, str) for item in value)
    ]


def _single_values(values: Mapping[str, object], length: int) -> dict[str, Array]:
    """Return each field that is one number or one text, repeated as a column of this length."""
    return {
        key: np.broadcast_to(np.array(value, object if isinstance(value, str) else None), length)
        for key, value in values.items()
        if isinstance(value, str | int | float)
    }


def _wide_sheets(source: str, name: str, arrays: Mapping[str, Array]) -> list[Sheet]:
    """Return a sheet for each way that matrices of people and trials could run.

    The way with fewer people is the likelier, and comes first.
    """
    transposed = {key: array.T for key, array in arrays.items()}
    ways = {"row": arrays, "column": transposed}
    in_order = sorted(ways, key=lambda line: _shape(ways[line]))
    possible = [line for line in in_order if _may_have_a_row_each(ways[line])] or in_order
    return [_wide_sheet(source, name, ways[line], line) for line in possible]


def _shape(arrays: Mapping[str, Array]) -> tuple[int, ...]:
    """Return the shape of the matrices, which come before any vectors."""
    return tuple(next(iter(arrays.values())).shape)


def _may_have_a_row_each(arrays: Mapping[str, Array]) -> bool:
    """Return whether any IDs or trial numbers agree with there being a row for each person."""
    people, trials = _shape(arrays)
    for key, array in arrays.items():
        if spelling(key) in PARTICIPANT.spellings:
            return len(array) == people if array.ndim == 1 else bool(array[0, 0] == array[0, 1])
        if spelling(key) in TRIAL.spellings:
            return len(array) == trials if array.ndim == 1 else bool(array[0, 0] != array[0, 1])
    return True


def _wide_sheet(source: str, name: str, arrays: Mapping[str, Array], line: str) -> Sheet:
    """Return the sheet of arrays that have a row for each person, which was the file's `line`."""
    people, trials = shape = _shape(arrays)
    check_size(source, people * trials, len(arrays))
    columns = {}
    if not any(spelling(key) in PARTICIPANT.spellings for key in arrays):
        columns["participant"] = cells_of(np.arange(1, people + 1).repeat(trials))
    for key, array in arrays.items():
        numbers_the_trials = people == trials and spelling(key) in TRIAL.spellings
        is_per_person = array.shape == (people,) and not numbers_the_trials
        matrix = np.broadcast_to(array[:, None] if is_per_person else array, shape)
        columns[key] = cells_of(matrix.ravel())
    # Someone with fewer trials than the rest is padded with NaN, after their last filled one.
    matrices = [key for key, array in arrays.items() if array.ndim == 2]
    filled = np.logical_or.reduce([~columns[key].empty() for key in matrices]).reshape(shape)
    kept = np.fliplr(np.logical_or.accumulate(np.fliplr(filled), axis=1)).ravel()
    meaning = f"each {line} is a person ({people:,} people, {trials:,} trials)"
    note = meaning if kept.all() else f"{meaning}, less empty ones at the end"
    sheet = Sheet(
        source,
        headings=list(columns),
        columns=list(columns.values()),
        lines=np.arange(people * trials) + 1,
        name=f"{name}.{line}s" if name else f"{line}s",
        facts=(Fact("Matrices", note),),
        interpretation=meaning,
    )
    return sheet.take(kept)

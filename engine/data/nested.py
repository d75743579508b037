"""Finding tables among nested structs and lists, as in MAT-files and JSON."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import cells_of, written
from reward_lab.engine.data.columns import BLOCK, PARTICIPANT, SESSION, TRIAL
from reward_lab.engine.data.sheet import (
    MAX_SPREAD,
    Sheet,
    check_size,
    from_grid,
    positions,
    spelling,
)
from reward_lab.engine.data.wide import wide_sheets

MAX_DEPTH = 6


class _Block(NamedTuple):
    """Columns of one length, and the names of the fields that had another."""

    columns: dict[str, Array]
    skipped: list[str]

    @property
    def length(self) -> int:
        return len(next(iter(self.columns.values())))


def find_tables(source: str, top: object, known: Collection[str]) -> list[Sheet]:
    return list(_Finder(source, known).tables(top, "", [], 0))


class _Finder(NamedTuple):
    source: str
    known: Collection[str]

    def tables(
        self, value: object, name: str, names: list[list[str]], depth: int
    ) -> Iterator[Sheet]:
        """`names` are the lists of names nearby, which a matrix may take for its columns."""
        value = _plain(value)
        if depth > MAX_DEPTH:
            return
        if isinstance(value, np.ndarray) and value.ndim == 2:
            yield self._matrix(value, name, names)
        elif isinstance(value, list):
            if block := self._records(value):
                yield self._sheet(name, block)
            elif sheet := self._people(dict(enumerate(value, 1)), name, names, depth):
                yield sheet
        elif isinstance(value, Mapping):
            names = _name_lists(value) + names
            structs = {key: item for key, item in value.items() if isinstance(item, Mapping)}
            are_alike = len(structs) > 1 and len({tuple(item) for item in structs.values()}) == 1
            if are_alike and (sheet := self._people(structs, name, names, depth)):
                yield sheet
                value = {key: item for key, item in value.items() if key not in structs}
            matrices = self._matrices(value, names)
            yield from wide_sheets(self.source, name, matrices)
            # Two columns may instead be the stages of one person's trials.
            if self._known(matrices) and 2 not in next(iter(matrices.values())).shape:
                value = {key: item for key, item in value.items() if key not in matrices}
            if block := self._struct(value, names, depth):
                yield self._sheet(name, block)
            for key, item in value.items():
                inner = f"{name}.{key}" if name else str(key)
                yield from self.tables(item, inner, names, depth + 1)

    def _matrices(self, fields: Mapping[Any, object], names: list[list[str]]) -> dict[str, Array]:
        """Matrices that may each be one column, as people × trials, then the vectors along them."""
        arrays = {str(k): a for k, v in fields.items() if isinstance(a := _plain(v), np.ndarray)}
        shapes = Counter(array.shape for array in arrays.values() if array.ndim == 2)
        shape, count = shapes.most_common(1)[0] if shapes else ((), 0)
        vectors = {key: a for key, a in arrays.items() if a.ndim == 1 and len(a) in shape}
        labels = (*PARTICIPANT.spellings, *TRIAL.spellings, *BLOCK.spellings, *SESSION.spellings)
        own = [
            key
            for key, a in vectors.items()
            if len(a) == max(shape) and spelling(key) not in labels
        ]
        headings = (self._headings(length, names) for length in shape)
        if count < 2 or (own and min(shape) <= MAX_SPREAD) or any(map(self._known, headings)):
            return {}
        return {key: a for key, a in arrays.items() if a.shape == shape} | vectors

    def _matrix(self, matrix: Array, name: str, names: list[list[str]]) -> Sheet:
        headings = self._headings(matrix.shape[1], names)
        if not headings and (headings := self._headings(len(matrix), names)):
            matrix = matrix.T
        if headings:
            return self._sheet(name, _Block(dict(zip(headings, matrix.T, strict=True)), []))
        check_size(self.source, *matrix.shape)
        return from_grid(self.source, name, matrix, self.known)

    def _headings(self, count: int, names: list[list[str]]) -> list[str]:
        fitting = [own for own in names if len(set(own)) == len(own) == count]
        return max(fitting, key=self._known, default=[])

    def _known(self, names: Collection[str]) -> int:
        return sum(spelling(name) in self.known for name in names)

    def _records(self, items: Sequence[object]) -> _Block | None:
        """One struct for each trial."""
        records = [item for item in items if isinstance(item, Mapping)]
        if not records or len(records) < len(items):
            return None
        fields = dict.fromkeys(key for record in records for key in record)
        check_size(self.source, len(records), len(fields))
        cells = {str(key): [_plain(record.get(key)) for record in records] for key in fields}
        deep = [key for key, column in cells.items() if any(map(_is_long, column))]
        if deep and self._known(deep) + len(deep) >= self._known(cells.keys() - deep):
            return None  # one for each person
        if 2 * sum(isinstance(column[0], np.ndarray) for column in cells.values()) > len(cells):
            return None  # people with very few trials
        if len(deep) == len(cells):
            return None
        return _Block(
            {k: np.array(list(map(written, c)), object) for k, c in cells.items() if k not in deep},
            deep,
        )

    def _struct(
        self, fields: Mapping[Any, object], names: list[list[str]], depth: int
    ) -> _Block | None:
        """Vectors of the commonest length, and single values repeated beside them."""
        plain = {str(key): _plain(value) for key, value in fields.items()}
        arrays = {k: v for k, v in plain.items() if isinstance(v, np.ndarray) and v.ndim <= 2}
        votes: Counter[int] = Counter()
        for key, array in arrays.items():
            if min(array.shape) <= MAX_SPREAD or array.ndim == 1:
                votes[max(array.shape)] += 1 + self._known([key])
        length = max(votes, key=lambda length: (votes[length], length), default=0)
        columns: dict[str, Array] = {}
        used = set()
        for key, array in arrays.items():
            array = array if len(array) == length else array.T
            if len(array) == length and array.ndim == 1:
                columns[key] = array
            elif len(array) == length and array.shape[1] <= MAX_SPREAD:
                columns |= {f"{key}_{n}": part for n, part in enumerate(array.T, 1)}
            else:
                continue
            used.add(key)
        if len(used) < 2 and not self._known(used):
            return None
        singles = {k: v for k, v in plain.items() if isinstance(v, str | int | float)}
        skipped = [key for key in plain if key not in used and key not in singles]
        return _Block(_repeated(singles, length) | columns, skipped)

    def _person(self, value: object, names: list[list[str]], depth: int) -> _Block | None:
        """The likeliest table in one person's struct, with their single values."""
        value = _plain(value)
        if isinstance(value, np.ndarray) and value.ndim == 2:
            headings = self._headings(value.shape[1], names) or positions(value.shape[1])
            return _Block(dict(zip(headings, value.T, strict=True)), [])
        if isinstance(value, list):
            return self._records(value)
        if not isinstance(value, Mapping) or depth > MAX_DEPTH:
            return None
        names = _name_lists(value) + names
        inner = (self._person(item, names, depth + 1) for item in value.values())
        blocks = [block for block in (self._struct(value, names, depth), *inner) if block]
        if not blocks:
            return None
        best = max(blocks, key=lambda block: self._known(block.columns))
        singles = {k: v for k, i in value.items() if isinstance(v := _plain(i), str | int | float)}
        return _Block(_repeated(singles, best.length) | best.columns, best.skipped)

    def _people(
        self, items: Mapping[Any, object], name: str, names: list[list[str]], depth: int
    ) -> Sheet | None:
        found = {key: self._person(item, names, depth + 1) for key, item in items.items()}
        blocks = {key: block for key, block in found.items() if block}
        if not blocks:
            return None
        headings = dict.fromkeys(key for block in blocks.values() for key in block.columns)
        lengths = [block.length for block in blocks.values()]
        check_size(self.source, sum(lengths), len(headings))
        columns = {
            key: np.concatenate(
                [block.columns.get(key, np.full(block.length, np.nan)) for block in blocks.values()]
            )
            for key in headings
        }
        facts = []
        label = next((key for key in columns if spelling(key) in PARTICIPANT.spellings), "")
        ids = [written(columns[label][n]) for n in np.cumsum(lengths) - 1] if label else [""]
        if not all(ids):
            own = [
                id or str(key)
                for id, key in zip(ids if label else [""] * len(blocks), blocks, strict=True)
            ]
            columns[label or "participant"] = np.array(own, object).repeat(lengths)
            facts.append(Fact("People", "those with no ID are named for their place in the file"))
        elif len(set(ids)) < len(ids) and "session" not in map(spelling, columns):
            columns["session"] = np.repeat(
                [ids[: n + 1].count(i) for n, i in enumerate(ids)], lengths
            )
        if len(blocks) < len(items):
            empty = listed(str(key) for key in items if key not in blocks)
            facts.append(Fact("Left out", f"entries with no trials: {empty}"))
        skipped = dict.fromkeys(key for block in blocks.values() for key in block.skipped)
        return self._sheet(name, _Block(columns, list(skipped)), facts)

    def _sheet(self, name: str, block: _Block, facts: Sequence[Fact] = ()) -> Sheet:
        check_size(self.source, block.length, len(block.columns))
        if block.skipped:
            facts = [*facts, Fact("Left out", f"fields of another length: {listed(block.skipped)}")]
        headed = "1" not in block.columns
        columns = [cells_of(column) for column in block.columns.values()]
        lines = np.arange(block.length) + 1
        return Sheet(self.source, list(block.columns), columns, lines, name, tuple(facts), headed)


def _plain(value: object) -> object:
    """None, a number, text, a mapping, an array of single values, or a list of anything else."""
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
    if value.dtype.kind in "UO":
        items = [_plain(item) for item in value.flat]
        if any(isinstance(item, np.ndarray | Mapping | list) for item in items):
            return items
        return np.fromiter(items, object, len(items)).reshape(value.shape)
    return value


def _is_long(value: object) -> bool:
    return isinstance(value, Mapping | list) or (
        isinstance(value, np.ndarray) and (value.size > MAX_SPREAD or value.ndim > 1)
    )


def _name_lists(fields: Mapping[Any, object]) -> list[list[str]]:
    return [
        [item.strip() for item in value]
        for value in fields.values()
        if (isinstance(value, list) or (isinstance(value, np.ndarray) and value.ndim == 1))
        and all(isinstance(item, str) for item in value)
    ]


def _repeated(singles: Mapping[str, Any], length: int) -> dict[str, Array]:
    return {
        key: np.broadcast_to(np.array(value, object if isinstance(value, str) else None), length)
        for key, value in singles.items()
    }

"""From files to a dataset, with an account of every decision taken on the way."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from reward_lab.engine.data import header as headers
from reward_lab.engine.data.cells import read_cells
from reward_lab.engine.data.order import arrange
from reward_lab.engine.data.table import COMMON_COLUMNS, Column
from reward_lab.engine.dataset import Dataset, Fact, Scale, blank_rows
from reward_lab.engine.errors import InputError, counted, listed, located, unknown
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.files import as_text, read_bytes
from reward_lab.engine.numerics import Array
from reward_lab.engine.task import Task
from reward_lab.engine.tasks import TASKS

MAX_ROWS = 6_000_000
MAX_BYTES = 2_000_000_000


class Part(NamedTuple):
    """What one file gave."""

    source: str
    rows: Array
    people: list[str]
    sizes: Array
    lines: Array  # each row's number in the file
    notes: list[str]


def columns_of(task: Task) -> list[Column]:
    return list({column.name: column for column in (*COMMON_COLUMNS, *task.layout)}.values())


def checked_mapping(task: Task, mapping: Mapping[str, str]) -> dict[str, str]:
    names = [column.name for column in columns_of(task)]
    for name in mapping:
        if name not in names:
            raise unknown("column", name, names)
    return dict(mapping)


def read_files(
    experiment: Experiment,
    paths: Sequence[Path],
    mapping: Mapping[str, str],
    generate: bool = False,
) -> Dataset:
    parts, lines = [], 0
    for path in {path.resolve(): path for path in paths}.values():
        content = read_bytes(path, MAX_BYTES)
        if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"MATLAB ", b"\x1f\x8b")):
            raise InputError(f"{path}: is a workbook, archive or MAT-file. Save it as CSV.")
        lines += max(content.count(b"\n"), content.count(b"\r"))
        if lines > MAX_ROWS + len(paths):
            raise InputError(
                f"{path}: brings the data to {lines:,} rows; the limit is {MAX_ROWS:,}."
            )
        text = as_text(content, path)
        parts.append(read_text(experiment, text, str(path), mapping, generate))
    return joined(experiment, parts)


def read_text(
    experiment: Experiment,
    text: TextIO,
    source: str,
    mapping: Mapping[str, str],
    generate: bool = False,
    header_number: int = 1,
) -> Part:
    """`header_number` is what messages call the text's first line."""
    task = experiment.task
    columns = columns_of(task)
    top = list(itertools.islice(text, headers.HEADER_SEARCH_LINES))
    if not "".join(top).strip():
        raise InputError(f"{source}: is empty. Allowed is a header row, then one row per trial.")
    header = headers.find_header(top, columns, mapping)
    with located(source):
        headers.check_header(header, mapping)
        if absent := headers.missing(header.positions, columns, generate):
            raise _wrong_layout(task, top, header, absent)
    below = itertools.chain(top[header.line + 1 :], text)
    table = read_cells(source, below, header, columns, header_number + header.line + 1)
    table.expected = experiment.scale()
    trials = arrange(table, Path(source).stem)
    rows = blank_rows(len(trials), task.row)
    rows["trial"] = trials
    if len(rows):
        task.decode(table, rows)
    present, sizes = np.unique(table.person, return_counts=True)
    people = [table.people[person] for person in present]
    return Part(
        source, rows, people, sizes, table.lines, table.notes + headers.describe(header, columns)
    )


def _wrong_layout(
    task: Task, top: list[str], header: headers.Header, absent: list[str]
) -> InputError:
    for other in TASKS.values():
        columns = columns_of(other)
        found = headers.find_header(top, columns, {}).positions
        if other.moves and not headers.missing(found, columns, generate=False):
            return InputError(
                f"these are data from the {other.title}, not for the {task.title}. "
                f"Use the scenario '{other.name}'."
            )
    return InputError(
        f"has no column for {', '.join(absent)}. Its columns are: {listed(header.headings, 20)}. "
        f"Map yours with --column {absent[0]}=NAME, or under [columns] in a scenario."
    )


def joined(experiment: Experiment, parts: Sequence[Part]) -> Dataset:
    if not any(part.people for part in parts):
        raise InputError(f"{listed(part.source for part in parts)}: there are only practice rows.")
    rows = parts[0].rows if len(parts) == 1 else np.concatenate([part.rows for part in parts])
    if rows["missed"].all():
        why = [note for part in parts for note in part.notes if "missed" in note]
        raise InputError(
            f"{listed(part.source for part in parts)}: every trial is missed. {why[0]}"
        )
    starts = np.cumsum(np.concatenate([[0], *(part.sizes for part in parts)]))
    files = Counter(name for part in parts for name in part.people)
    people = [
        name if files[name] == 1 else f"{name} ({part.source})"
        for part in parts
        for name in part.people
    ]
    source = parts[0].source if len(parts) == 1 else counted(len(parts), "file")
    scale, reason = _scale(experiment, rows)
    notes = [
        f"Read {source}: {counted(len(people), 'person', 'people')}, "
        f"{counted(len(rows), 'trial')}, {rows['missed'].sum():,} missed.",
        *_merged_notes(parts),
        f"Reward scale: {scale} ({reason}).",
    ]
    if repeats := [name for name, count in files.items() if count > 1]:
        notes.append(f"IDs in more than one file count as separate people: {listed(repeats)}.")
    if empty := [part.source for part in parts if not part.people]:
        notes.append(f"Left out, with only practice rows: {listed(empty)}.")
    data = Dataset(rows, starts, people, scale, tuple(Fact("Read", n[:-1]) for n in notes))
    _refuse_mixed_scales(data, source)
    return data


def _refuse_mixed_scales(data: Dataset, source: str) -> None:
    """Some people paid in fractions of 1, and others in points, can share no q_init."""
    rewards = np.nan_to_num(data.rows["reward"])
    beyond = data.per_person((rewards < 0) | (rewards > 1)) / np.diff(data.starts)
    groups = (data.per_person(rewards % 1 != 0) >= 20) & (beyond == 0), beyond > 0.5
    if data.scale.span > 3 and all(group.any() for group in groups):
        small, large = (listed(np.array(data.people)[group].tolist(), 3) for group in groups)
        raise InputError(
            f"{source}: rewards are on two scales: 0 to 1 for {small}, and {data.scale} for "
            f"{large}. Put them on one scale, or read the groups separately."
        )


def _merged_notes(parts: Sequence[Part]) -> list[str]:
    """Each note once, naming its files unless it holds for all."""
    sources: dict[str, list[str]] = {}
    for part in parts:
        codings = [n.removeprefix("Coding: ") for n in part.notes if n.startswith("Coding: ")]
        others = [note for note in part.notes if not note.startswith("Coding: ")]
        for note in [f"Coding: {', '.join(codings)}."] * bool(codings) + others:
            sources.setdefault(note, []).append(part.source)
    return [
        note if len(files) == len(parts) else f"{note} ({listed(files, 3)})"
        for note, files in sources.items()
    ]


def _scale(experiment: Experiment, rows: Array) -> tuple[Scale, str]:
    answered = ~rows["missed"]
    names = [name for name in experiment.task.columns if name.partition("_")[0] == "reward"]
    rewards = np.concatenate([rows[name][answered] for name in names])
    rewards = rewards[~np.isnan(rewards)]
    low, high = (float(rewards.min()), float(rewards.max())) if len(rewards) else experiment.scale()
    for scale, reason in (
        (Scale(), "all rewards lie within it"),
        (experiment.scale(), "the scenario's"),
    ):
        if scale.low <= low and high <= scale.high:
            return scale, reason
    if low == high:
        return Scale(min(low, 0), max(high, 0)), "from 0 to the only reward in the data"
    return Scale(low, high), "the lowest and highest reward in the data"

"""From paths to sheets, whatever the format."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from reward_lab.engine.core.errors import InputError, listed
from reward_lab.engine.core.files import as_text, as_utf8, check_name, read_bytes
from reward_lab.engine.data import matlab, workbooks
from reward_lab.engine.data.cells import cells_of, natural, written
from reward_lab.engine.data.delimited import read_delimited
from reward_lab.engine.data.nested import find_tables
from reward_lab.engine.data.sheet import MAX_BYTES, Sheet, Vocabulary, check_size, tidied

JSON_ENDINGS = (".json", ".jsonl", ".ndjson")
ENDINGS = (".csv", ".tsv", ".txt", ".dat", *JSON_ENDINGS, ".mat", ".xlsx", ".xlsm", ".xls", ".ods")
MAX_FILES = 20_000


def data_files(paths: Sequence[Path]) -> list[Path]:
    """Each file once. A folder stands for the data files in it and below it, in order of name."""
    files = []
    for path in paths:
        check_name(path)
        files += _in_folder(path) if os.path.isdir(path) else [path]  # noqa: PTH112 (never raises)
    return list({os.path.realpath(file): file for file in files}.values())


def _in_folder(folder: Path) -> list[Path]:
    found: list[Path] = []
    for place, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        wanted = (n for n in names if n.lower().endswith(ENDINGS) and not n.startswith((".", "~$")))
        found += [path for name in wanted if (path := Path(place, name)).is_file()]
        if len(found) > MAX_FILES:
            raise InputError(f"{folder}: holds more than the limit of {MAX_FILES:,} data files.")
    if not found:
        raise InputError(f"{folder}: holds no data files. They end in {listed(ENDINGS, 20)}.")
    return sorted(found, key=lambda path: natural(str(path)))


def open_sheets(path: Path, vocabulary: Vocabulary) -> list[Sheet]:
    """Every table in a file."""
    source, content = str(path), read_bytes(path, MAX_BYTES)
    if content.startswith(b"\x1f\x8b"):
        raise InputError(f"{source}: is a compressed archive. Unpack it first.")
    if content.startswith(workbooks.SIGNATURES):
        sheets = workbooks.read_workbook(source, content, vocabulary.known)
    elif content.startswith(matlab.SIGNATURE) or (path.suffix == ".mat" and b"\0" in content[:20]):
        sheets = find_tables(source, matlab.read_variables(source, content), vocabulary.known)
        if not sheets:
            raise InputError(
                f"{source}: holds no matrix or struct of trials. A MATLAB table cannot be read as "
                "it is: save table2struct(t, 'ToScalar', true), or use writetable."
            )
    elif path.suffix.lower() in JSON_ENDINGS or content.startswith((b'{"', b'[{"')):
        try:
            sheets = find_tables(source, _json_values(as_text(content, source)), vocabulary.known)
        except json.JSONDecodeError as error:
            raise InputError(f"{source}: is not valid JSON: {error}.") from None
        except RecursionError:
            raise InputError(f"{source}: is nested too deeply to read.") from None
    else:
        sheets = [read_delimited(source, as_utf8(content, source), vocabulary)]
    if not sheets:
        raise InputError(
            f"{source}: holds no table. Allowed is a header row, then a row per trial."
        )
    return [tidied(sheet) for sheet in sheets]


def _json_values(text: str) -> object:
    """One value, or a list of those that follow each other, as in JSON Lines."""
    decoder, spaces = json.JSONDecoder(), re.compile(r"\S")
    values, end = [], 0
    while start := spaces.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        values.append(value)
    return values[0] if len(values) == 1 else values


def frame_sheet(frame: Any) -> Sheet:
    """A DataFrame, with its named index levels as columns. Rows count from 0, as `iloc` does."""
    check_size("data", *frame.shape)
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    columns = [frame.index.get_level_values(name).to_series() for name in levels]
    columns += [frame.iloc[:, place] for place in range(frame.shape[1])]
    headings = [written(name) for name in (*levels, *frame.columns)]
    # The unnamed column keeps a row of nothing but NaN from looking like an empty line.
    lines = np.arange(len(frame))
    return tidied(Sheet("data", [*headings, ""], list(map(cells_of, [*columns, lines])), lines))

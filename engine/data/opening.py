"""This module finds data files and opens them as sheets, whatever their format.

Workbooks are read by calamine and MAT-files by SciPy. Both are compressed, so their unpacked size
is checked before either library is given them.
"""

import io
import json
import math
import os
import re
import struct
import warnings
import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.errors import InputError, listed, shown
from reward_lab.engine.core.files import (
    as_utf8,
    check_name,
    code_page_name,
    encoding_of,
    read_bytes,
)
from reward_lab.engine.data.cells import cells_of, natural_order, written
from reward_lab.engine.data.delimited import read_delimited
from reward_lab.engine.data.nested import find_tables
from reward_lab.engine.data.sheet import (
    MAX_BYTES,
    MAX_CELLS,
    Sheet,
    Vocabulary,
    check_size,
    sheet_from_grid,
    tidied,
)

JSON_ENDINGS = (".json", ".jsonl", ".ndjson")
ENDINGS = (".csv", ".tsv", ".txt", ".dat", *JSON_ENDINGS, ".mat", ".xlsx", ".xlsm", ".xls", ".ods")
MAX_FILES = 20_000
MAX_WORKBOOK_CELLS = 50_000_000  # Each one becomes a Python object.

# The bytes with which each kind of file begins.
GZIP, ZIP, OLD_EXCEL, MATLAB = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"MATLAB "

# A MAT-file is a header, and then a tag of a type and a size before each variable.
MAT_HEADER_BYTES, MAT_TAG_BYTES, MAT_COMPRESSED_TYPE = 128, 8, 15


def data_files(paths: Sequence[Path]) -> list[Path]:
    """Return each file once. A folder stands for the data files in and below it, by name."""
    files = []
    for path in paths:
        check_name(path)
        files += _in_folder(path) if os.path.isdir(path) else [path]  # noqa: PTH112 (never raises)
    return list({os.path.realpath(file): file for file in files}.values())


def _in_folder(folder: Path) -> list[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        for name in names:
            path, is_hidden = Path(parent, name), name.startswith((".", "~$"))
            if name.lower().endswith(ENDINGS) and not is_hidden and path.is_file():
                found.append(path)
        if len(found) > MAX_FILES:
            raise InputError(f"{folder}: holds more than the limit of {MAX_FILES:,} data files.")
    if not found:
        raise InputError(f"{folder}: holds no data files. They end in {listed(ENDINGS, 20)}.")
    return sorted(found, key=lambda path: natural_order(str(path)))


def open_sheets(path: Path, vocabulary: Vocabulary, encoding: str = "") -> list[Sheet]:
    """Return every table in a file. By default, the encoding of a text file is detected."""
    source, content = str(path), read_bytes(path, MAX_BYTES)
    if content.startswith(GZIP):
        raise InputError(f"{source}: is a compressed archive. Unpack it first.")
    is_matlab_4 = path.suffix == ".mat" and b"\0" in content[:20]  # it has no signature
    if content.startswith((ZIP, OLD_EXCEL)):
        sheets = _read_workbook(source, content, vocabulary.known)
    elif content.startswith(MATLAB) or is_matlab_4:
        sheets = find_tables(source, _matlab_variables(source, content), vocabulary.known)
        if not sheets:
            raise InputError(
                f"{source}: holds no matrix or struct of trials. An array of three dimensions or a "
                "MATLAB table cannot be read: save a row for each trial with writetable."
            )
    else:
        sheets = _read_text(path, content, vocabulary, encoding)
    if not sheets:
        raise InputError(
            f"{source}: holds no table. Allowed is a header row, then a row per trial."
        )
    return [tidied(sheet) for sheet in sheets]


def _read_text(path: Path, content: bytes, vocabulary: Vocabulary, given: str) -> list[Sheet]:
    source = str(path)
    if given:
        content, encoding = _transcoded(source, content, given), "utf-8"
    else:
        encoding = encoding_of(content)
    content = as_utf8(content, source, encoding)
    if path.suffix.lower() in JSON_ENDINGS or content.startswith((b'{"', b'[{"')):
        try:
            values = _json_values(content.decode(errors="replace"))
            sheets = find_tables(source, values, vocabulary.known)
        except json.JSONDecodeError as error:
            raise InputError(f"{source}: is not valid JSON: {error}.") from None
        except RecursionError:
            raise InputError(f"{source}: is nested too deeply to read.") from None
    else:
        sheets = [read_delimited(source, content, vocabulary)]
    if given:
        fact, guess = Fact("Encoding", f"{code_page_name(given)}, as given"), ""
    elif encoding.startswith(("ascii", "utf")):
        return sheets
    else:
        fact, guess = Fact("Encoding", f"{code_page_name(encoding)}, which is a guess"), encoding
    return [replace(sheet, facts=(fact, *sheet.facts), code_page=guess) for sheet in sheets]


def _transcoded(source: str, content: bytes, encoding: str) -> bytes:
    """Return as UTF-8 a file whose encoding the user gave."""
    try:
        return content.decode(encoding).removeprefix("\ufeff").encode()
    except UnicodeDecodeError as error:
        row = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{source}, row {row}: is not in the encoding {encoding}.") from None
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding: found {shown(encoding)}; allowed is a name such as utf-8, windows-1252, "
            "mac-roman or shift-jis."
        ) from None


def sheet_from_frame(frame: Any) -> Sheet:
    """Return a DataFrame's table, with its named index levels as columns. Rows count from 0."""
    check_size("data", *frame.shape)
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    columns = [frame.index.get_level_values(name).to_series() for name in levels]
    columns += [frame.iloc[:, place] for place in range(frame.shape[1])]
    headings = [written(name) for name in (*levels, *frame.columns)]
    # The unnamed column keeps a row of nothing but NaN from looking like an empty line.
    lines = np.arange(len(frame))
    return tidied(Sheet("data", [*headings, ""], list(map(cells_of, [*columns, lines])), lines))


def _json_values(text: str) -> object:
    """Return the one value in the text, or a list of those that follow each other."""
    decoder, not_a_space = json.JSONDecoder(), re.compile(r"\S")
    values, end = [], 0
    while start := not_a_space.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        values.append(value)
    return values[0] if len(values) == 1 else values


def _matlab_variables(source: str, content: bytes) -> dict[str, object]:
    from scipy.io import loadmat, whosmat

    if content.startswith(b"MATLAB 7.3"):
        raise InputError(
            f"{source}: is a MAT-file of version 7.3, which cannot be read. In MATLAB, load it and "
            "save it again with save('trials.mat', '-v7'), or write it as CSV with writetable."
        )
    try:
        if content.startswith(MATLAB) and _unpacks_past(content, MAX_BYTES):
            raise InputError(
                f"{source}: unpacks to more than the limit of {MAX_BYTES / 1e6:,.0f} MB."
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                shapes = [shape for _, shape, _ in whosmat(io.BytesIO(content))]
            except TypeError:  # it cannot list a MATLAB object
                shapes = []
            cells = sum(map(math.prod, shapes))
            if cells > MAX_CELLS:
                raise InputError(f"{source}: has {cells:,} cells; the limit is {MAX_CELLS:,}.")
            variables = loadmat(io.BytesIO(content), simplify_cells=True)
    except InputError:
        raise
    except Exception as error:  # scipy raises whatever the damage leads to
        raise InputError(
            f"{source}: is not a MAT-file that can be opened ({error}). Save it again with -v7."
        ) from None
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _unpacks_past(content: bytes, most: int) -> bool:
    """Return whether a MAT-file's variables unpack to more than this many bytes.

    Each variable begins with its own size, so only its first bytes need to be unpacked.
    """
    is_little_endian = content[MAT_HEADER_BYTES - 2 : MAT_HEADER_BYTES] == b"IM"
    tag = struct.Struct("<II" if is_little_endian else ">II")
    position, total = MAT_HEADER_BYTES, 0
    while position + MAT_TAG_BYTES <= len(content) and total <= most:
        kind, size = tag.unpack_from(content, position)
        position += MAT_TAG_BYTES
        unpacked_size = size
        if kind == MAT_COMPRESSED_TYPE:
            packed = content[position : position + 4096]
            _, unpacked_size = tag.unpack(zlib.decompressobj().decompress(packed, MAT_TAG_BYTES))
        total += unpacked_size
        position += size
    return total > most


def _read_workbook(source: str, content: bytes, known: Collection[str]) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    sheets, cells = [], 0
    try:
        if content.startswith(ZIP):
            _check_archive(source, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for metadata in book.sheets_metadata:
            if metadata.typ != SheetTypeEnum.WorkSheet:
                continue
            page = book.get_sheet_by_name(metadata.name, load_merged_cells=False)
            if page.start is None:
                continue
            check_size(source, page.height, page.width)
            cells += page.height * page.width
            _check_workbook_cells(source, cells)
            grid = np.array(page.to_python(preserve_errors=True), object)
            rows_above, _ = page.start
            sheets.append(sheet_from_grid(source, metadata.name, grid, known, rows_above))
    except InputError:
        raise
    except Exception as error:  # each layer below has errors of its own for a damaged file
        raise InputError(
            f"{source}: is not a workbook that can be opened ({error}). If it is an archive, "
            "unpack it; otherwise save it again as xlsx or CSV."
        ) from None
    return sheets


def _check_workbook_cells(source: str, cells: int) -> None:
    if cells > MAX_WORKBOOK_CELLS:
        raise InputError(
            f"{source}: spans {cells:,} cells; the limit for a workbook is "
            f"{MAX_WORKBOOK_CELLS:,}. "
            "Remove any stray cell far from the table, or save it as CSV."
        )


def _check_archive(source: str, content: bytes) -> None:
    """Refuse a workbook that would not fit in memory.

    calamine lays out every cell up to the farthest one, and aborts the process if they do not fit.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_BYTES:
            raise InputError(
                f"{source}: unpacks to {size / 1e6:,.0f} MB; the limit is {MAX_BYTES / 1e6:,.0f}."
            )
        for name in archive.namelist():
            if "worksheets/" not in name:
                continue
            rows = columns = 0
            with archive.open(name) as member:
                while piece := member.read(16 * 2**20):
                    for digits in re.findall(rb'row r="(\d{1,9})"', piece):
                        rows = max(rows, int(digits))
                    for letters in set(re.findall(rb'c r="([A-Z]{1,3})', piece)):
                        columns = max(columns, _column_number(letters))
            _check_workbook_cells(source, rows * columns)


def _column_number(letters: bytes) -> int:
    """Return the number of a spreadsheet's column: A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number

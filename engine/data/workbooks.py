"""Excel and OpenDocument workbooks, through calamine."""

import io
import re
import zipfile
from collections.abc import Collection

import numpy as np

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.data.sheet import MAX_BYTES, Sheet, check_size, from_grid

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_CELLS = 50_000_000  # each becomes a Python object


def read_workbook(source: str, content: bytes, known: Collection[str]) -> list[Sheet]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    sheets, cells = [], 0
    try:
        if content.startswith(b"PK"):
            _check_archive(source, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in book.sheets_metadata:
            if about.typ != SheetTypeEnum.WorkSheet:
                continue
            page = book.get_sheet_by_name(about.name, load_merged_cells=False)
            if page.start is None:
                continue
            check_size(source, page.height, page.width)
            cells += page.height * page.width
            _check_cells(source, cells)
            grid = np.array(page.to_python(preserve_errors=True), object)
            sheets.append(from_grid(source, about.name, grid, known, top=page.start[0]))
    except InputError:
        raise
    except Exception as error:  # each layer below has errors of its own for a damaged file
        raise InputError(
            f"{source}: is not a workbook that can be opened ({error}). If it is an archive, "
            "unpack it; otherwise save it again as xlsx or CSV."
        ) from None
    return sheets


def _check_cells(source: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"{source}: spans {cells:,} cells; the limit for a workbook is {MAX_CELLS:,}. "
            "Remove any stray cell far from the table, or save it as CSV."
        )


def _check_archive(source: str, content: bytes) -> None:
    """calamine lays out every cell up to the farthest, and aborts if they do not fit in memory."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if (size := sum(member.file_size for member in archive.infolist())) > MAX_BYTES:
            raise InputError(
                f"{source}: unpacks to {size / 1e6:,.0f} MB; the limit is {MAX_BYTES / 1e6:,.0f}."
            )
        for name in archive.namelist():
            if "worksheets/" not in name:
                continue
            rows = columns = 0
            with archive.open(name) as member:
                while piece := member.read(1 << 24):
                    for digits in re.findall(rb'row r="(\d{1,9})"', piece):
                        rows = max(rows, int(digits))
                    for letters in set(re.findall(rb'c r="([A-Z]{1,3})', piece)):
                        place = sum((c - 64) * 26**n for n, c in enumerate(reversed(letters)))
                        columns = max(columns, place)
            _check_cells(source, rows * columns)

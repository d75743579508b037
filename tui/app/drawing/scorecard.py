"""The scorecard of classic effects as a table of text, for `effects` and for the Effects page."""

from collections.abc import Callable, Mapping, Sequence

from reward_lab.charts.scorecard import COULD, FAILS, NEVER, NOT_NOW, SHOWS, Column, Verdict
from reward_lab.charts.text import Line, Lines, Span, cells_in, dim, emphasised, number
from reward_lab.engine.simulation.effects import ClassicEffect
from reward_lab.tui.app.drawing.text import fitted, length

WIDEST_TITLE = 30
GAINED, LOST = Span("▲ gained", "good bold"), Span("▼ lost", "bad bold")

# The ways to write a cell from its verdict and its size, from the fullest to the shortest.
_FORMS: Sequence[Callable[[Verdict, float], str]] = (
    lambda verdict, size: f"{number(size, 2):>5} {verdict.glyph} {verdict.meaning}",
    lambda verdict, size: f"{number(size, 2):>5} {verdict.glyph} {verdict.word}",
    lambda verdict, size: f"{verdict.glyph} {verdict.word}",
    lambda verdict, size: verdict.word,
    lambda verdict, size: verdict.glyph,
)


def scorecard_table(
    effects: Sequence[ClassicEffect],
    columns: Sequence[Column],
    width: int,
    cursor: tuple[int, int] | None = None,
    earlier: Mapping[str, Column] = {},
) -> tuple[Lines, Lines]:
    """Return the heading and a row for each effect. `cursor` is a row and a column.

    A cell is marked if it has gained or lost its effect since the `earlier` column of its learner.
    """
    margin = min(max(cells_in(effect.title) for effect in effects), WIDEST_TITLE) + 1
    margin += 0 if cursor is None else 2
    for form in _FORMS:
        cells = [_cells(one, earlier.get(one.learner), form) for one in columns]
        # The width does not rest on the verdicts, so that the table keeps still as they change.
        each = 1 + max(len(form(COULD, 0)), *(length(cell) for own in cells for cell in own))
        if margin + each * len(columns) <= width:
            break
    longest = max(cells_in(column.learner) for column in columns)
    each = max(each, min(longest + 2, (width - margin) // len(columns)))

    rows = []
    for row, effect in enumerate(effects):
        is_here = cursor is not None and cursor[0] == row
        pointer = "" if cursor is None else "▸ " if is_here else "  "
        title = Span(pointer + effect.title, emphasised(bold=is_here), f"label {effect.name}")
        spans = fitted([title], margin - 1)
        for place, own in enumerate(cells):
            cell = [span._replace(key=effect.name) for span in own[row]]
            if cursor == (row, place):
                cell = [span._replace(style=emphasised(span.style, chosen=True)) for span in cell]
            spans += [Span(" "), *fitted(cell, each - 1)]
        rows.append(spans)
    return _heading(columns, margin, each, width), rows


def _cells(column: Column, earlier: Column | None, form: Callable[[Verdict, float], str]) -> Lines:
    cells, changes = [], column.changes_since(earlier)
    for row, score in enumerate(column.scores):
        verdict = column.verdict(row)
        cell = [Span(form(verdict, score.size), emphasised(verdict.style, bold=verdict is SHOWS))]
        if row in changes:
            mark = GAINED if changes[row] else LOST
            cell.append(mark._replace(text=f" {mark.text}" if form in _FORMS[:3] else mark.text[0]))
        cells.append(cell)
    return cells


def _heading(columns: Sequence[Column], margin: int, each: int, width: int) -> Lines:
    """Write each learner's whole name. Long names take turns on several rows, with a line down."""
    count = min(-(-(max(cells_in(one.learner) for one in columns) + 1) // each), len(columns))
    lines = []
    for row in range(count):
        text = ""
        for place, column in enumerate(columns):
            start = margin + place * each
            if place % count == row:
                start = max(min(start, width - cells_in(column.learner)), cells_in(text))
                text += " " * (start - cells_in(text)) + column.learner
            elif place % count < row and cells_in(text) <= start:
                text += " " * (start - cells_in(text)) + "│"
        lines.append([Span(text, "accent")])
    return lines


def legend(columns: Sequence[Column]) -> Line:
    """Say what each verdict in these columns means."""
    used = {one.verdict(row) for one in columns for row in range(len(one.scores))}
    spans = []
    for verdict in SHOWS, COULD, NEVER, NOT_NOW, FAILS:
        if verdict in used:
            spans += [Span(verdict.glyph, verdict.style), dim(f" {verdict.meaning}  ")]
    return spans

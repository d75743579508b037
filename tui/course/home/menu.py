"""The home's menu is a few sections of items. The section with the cursor gets the spare rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from reward_lab.charts.picture import Picture
from reward_lab.charts.text import Lines, Span, dim, line
from reward_lab.tui.app.drawing.text import justified, length, wrapped
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages.page import Size
from reward_lab.tui.app.widgets.dialogs import Act

ITEM = "item "  # the key of a row's spans is this, followed by its item's name
MOST_LABEL_ROWS = 2
FEW = 2  # so many items of a section are shown while the cursor is in another


class Preview(NamedTuple):
    """What the home shows of the selected item."""

    words: str
    draw: Callable[[Results, Size], Picture]
    work: Callable[[Results, Size], list[Work[Any]]] = lambda results, size: []
    status: Sequence[Span] = ()  # such as the progress in a lesson


class Item(NamedTuple):
    """One thing that the home opens."""

    name: str  # no other item has it
    label: str
    preview: Callable[[], Preview]  # it may load files, so it is called only for the selected item
    open: Act
    sign: Span = Span("")  # at the end of its row
    part: str = ""  # the heading of its run of items
    number: str = ""  # typing it selects the item


class Section(NamedTuple):
    """A heading and its items. With no heading, each item stands as a heading itself."""

    title: str
    items: Sequence[Item]


def menu_lines(sections: Sequence[Section], selected: Item, size: Size) -> Lines:
    """Return the menu. Every section stays in view, however long the selected one is."""
    width, height = size
    [current] = [section for section in sections if selected in section.items]
    blocks = {
        index: _closed(section, width)
        for index, section in enumerate(sections)
        if section is not current
    }
    gaps = len(sections) - 1
    rows = height - gaps - sum(map(len, blocks.values()))
    blocks[sections.index(current)] = _open(current, selected, (width, rows))
    lines: Lines = []
    for _, block in sorted(blocks.items()):
        lines += [[], *block]
    return lines[1:]


def _heading(section: Section, width: int) -> Lines:
    if not section.title:
        return []
    key = ITEM + section.items[0].name
    title = [Span(f" {section.title}", "accent bold", key)]
    count = [dim(f"{len(section.items)} ")] if len(section.items) > FEW else []
    return [justified(title, count, width)]


def _closed(section: Section, width: int) -> Lines:
    rows = [row for item in section.items[:FEW] for row in _rows(section, item, False, width)]
    return _heading(section, width) + rows


def _open(section: Section, selected: Item, size: Size) -> Lines:
    """Return the section's rows. If they are too many, those of the items around the cursor."""
    width, height = size
    heading, part, blocks = _heading(section, width), "", []
    for item in section.items:
        above = [line(dim(f"  {item.part}"))] if item.part != part else []
        blocks.append(above + _rows(section, item, item is selected, width))
        part = item.part

    def shown(first: int, stop: int) -> Lines:
        above = [line(dim("   ▴ more"))] if first else []
        below = [line(dim("   ▾ more"))] if stop < len(blocks) else []
        return [*heading, *above, *(row for block in blocks[first:stop] for row in block), *below]

    first = section.items.index(selected)
    stop = first + 1
    for _ in blocks:  # it grows downwards and upwards in turn, for as long as it fits
        if stop < len(blocks) and len(shown(first, stop + 1)) <= height:
            stop += 1
        if first and len(shown(first - 1, stop)) <= height:
            first -= 1
    rows = shown(first, stop)
    is_whole = stop - first == len(blocks)
    return rows if is_whole else rows + [line()] * (height - len(rows))


def _rows(section: Section, item: Item, is_selected: bool, width: int) -> Lines:
    """Return an item's label, on as many rows as it needs, with its sign at the end."""
    key, sign = ITEM + item.name, [item.sign, Span(" ")]
    style = "" if section.title else "accent bold"
    pointer = ("▸" if is_selected else " ").rjust(2 if section.title else 1)
    lead = Span(pointer + item.number.rjust(2) + " " if item.number else pointer, "bold", key)
    rows = wrapped(item.label, width - length(sign), "bold chosen" if is_selected else style, lead)
    for row in rows[1:]:
        row.insert(0, Span(" "))
    return [justified(row, sign, width) for row in rows[:1]] + rows[1:MOST_LABEL_ROWS]

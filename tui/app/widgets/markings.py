"""These values are what the editor is given to show, apart from its text.

They are apart from `editor` so that the app can start without loading Textual's text area.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from reward_lab.charts.text import Line, Lines
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.state.state import Notice

# A line's key is its code, and how many lines with the same code come before it. A note finds its
# line by this key, even while other lines are added above it.
LineKey: TypeAlias = tuple[str, int]


AT_THE_FOOT = "↓ "  # begins a note that has room only for its result


class TextPosition(NamedTuple):
    """A place in a text. Both numbers count from 1."""

    line: int
    column: int


@dataclass(frozen=True)
class Markings:
    """The highlighting of one text, the notes beside its lines, and any mistake."""

    look: Look = field(default_factory=Look)
    names: Mapping[str, str] = field(default_factory=dict)  # each name's style
    # Each note is a line's arithmetic, in several forms with the fullest first.
    notes: Mapping[LineKey, Sequence[Line]] = field(default_factory=dict)
    mistake: TextPosition | None = None
    has_comments: bool = True  # in a map, # is a wall
    offers_names: bool = True  # whether ? lists them. In a design, it is a probe


class EditorRoom(NamedTuple):
    """The editor's place in the frame."""

    width: int
    height: int
    is_bordered: bool
    junction: int | None  # the column where a border from above meets it


class SectionView(NamedTuple):
    """What goes with one of the editor's texts."""

    title: str
    aside: Line  # on the right of its heading
    markings: Markings


class EditorAnnotations(NamedTuple):
    """Everything that the editor shows around its texts."""

    room: EditorRoom
    look: Look
    sections: Mapping[str, SectionView]
    guide: Lines  # the forms that can be typed, which stay below the texts
    remark: Notice | None  # at the foot


def code_of(text: str) -> str:
    """Return a line without its comment."""
    return text.partition("#")[0].rstrip()


def line_keys(lines: Sequence[str]) -> list[LineKey]:
    seen, keys = Counter[str](), []
    for code in map(code_of, lines):
        keys.append((code, seen[code]))
        seen[code] += 1
    return keys

"""What the editor is given to show, apart from its text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from reward_lab.charts.text import Line
from reward_lab.scenarios.drafts import Texts
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.notice import Notice

FURNITURE = 3  # rows: two headings and the foot
FEWEST_LINES = 4

# A line's code, and how many like it come before. A note finds its line by this while others
# are added above it.
LineKey: TypeAlias = tuple[str, int]


class TextPosition(NamedTuple):
    line: int  # from 1
    column: int


@dataclass(frozen=True)
class Markings:
    look: Look = field(default_factory=Look)
    names: Mapping[str, str] = field(default_factory=dict)  # each one's style
    notes: Mapping[LineKey, Sequence[Line]] = field(default_factory=dict)  # the fullest first
    mistake: TextPosition | None = None


def code_of(text: str) -> str:
    return text.partition("#")[0].rstrip()


def line_keys(lines: Sequence[str]) -> list[LineKey]:
    seen, keys = Counter[str](), []
    for code in map(code_of, lines):
        keys.append((code, seen[code]))
        seen[code] += 1
    return keys


class EditorAnnotations(NamedTuple):
    """All that the editor shows but the text."""

    height: int
    learner: Line
    trial: str
    start: Markings
    each_trial: Markings
    remark: Notice | None


def height_for(texts: Texts, most: int) -> int:
    start, trial = (text.count("\n") + 1 for text in texts)
    return min(FURNITURE + start + max(trial, FEWEST_LINES), most)

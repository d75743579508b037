"""These values are what the editor is given to show, apart from its text.

They are apart from `editor` so that the app can start without loading Textual's text area.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from reward_lab.charts.text import Line
from reward_lab.scenarios.drafts import EquationTexts
from reward_lab.tui.app.drawing.look import Look
from reward_lab.tui.app.state.state import Notice

HEADING_ROWS = 2  # one over each of the two texts
FEWEST_FOOT_ROWS = 1
FEWEST_TRIAL_ROWS = 4

# A line's key is its code, and how many lines with the same code come before it. A note finds its
# line by this key, even while other lines are added above it.
LineKey: TypeAlias = tuple[str, int]


class TextPosition(NamedTuple):
    """A place in a text. Both numbers count from 1."""

    line: int
    column: int


@dataclass(frozen=True)
class Markings:
    """The highlighting of one of the two texts, the notes beside its lines, and any mistake."""

    look: Look = field(default_factory=Look)
    names: Mapping[str, str] = field(default_factory=dict)  # each name's style
    # Each note is a line's arithmetic, in several forms with the fullest first.
    notes: Mapping[LineKey, Sequence[Line]] = field(default_factory=dict)
    mistake: TextPosition | None = None


class EditorAnnotations(NamedTuple):
    """Everything that the editor shows around its two texts."""

    height: int
    learner: Line  # on the right of the first heading
    trial: str  # on the right of the second heading, it says which trial the notes are of
    start: Markings
    each_trial: Markings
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


def height_for(texts: EquationTexts, most: int) -> int:
    """Return how many rows the editor needs for these texts, up to `most`."""
    start_rows, trial_rows = (text.count("\n") + 1 for text in texts)
    rows = HEADING_ROWS + start_rows + max(trial_rows, FEWEST_TRIAL_ROWS) + FEWEST_FOOT_ROWS
    return min(rows, most)

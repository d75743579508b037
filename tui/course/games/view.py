"""A view shows a task as a game: its instructions, its keys, its offer and its outcome."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reward_lab.charts.text import Lines, brief, number
from reward_lab.engine.core.dataset import Scale
from reward_lab.engine.core.numerics import Array, Record

ANIMATION_FRAMES = 6
ARROW_SIGNS = {"left": "←", "up": "↑", "down": "↓", "right": "→"}
_LETTER_KEYS = "abcdefghjlmnoptuwxyz-="  # the letters that are left out are the screen's own


class GameMoment(NamedTuple):
    """This is all that a view needs to draw one frame of a trial."""

    rows: Array  # of the practice, or else of the real game, up to and including this trial
    is_practice: bool
    moves: Sequence[int]  # the choices made so far in this trial
    frame: int  # of the last move's animation, from 0 to ANIMATION_FRAMES
    scale: Scale
    options: int
    size: tuple[int, int]  # the columns and rows that there is room for

    @property
    def row(self) -> Record:
        return self.rows[-1]

    @property
    def is_moving(self) -> bool:
        return self.frame < ANIMATION_FRAMES

    @property
    def progress(self) -> float:
        """This is how far the animation has run, from 0 to 1."""
        return self.frame / ANIMATION_FRAMES

    @property
    def is_win(self) -> bool:
        return bool(self.row["reward"] > self.scale.midpoint)


def keys_for(options: int, from_zero: bool = False) -> tuple[str, ...]:
    """Return the keys that choose: the arrows for two options, and digits and letters for more."""
    digits = "0123456789" if from_zero else "1234567890"
    return ("left", "right") if options == 2 else tuple(digits + _LETTER_KEYS)[:options]


def amount(value: float) -> str:
    """Write a reward or a shown number: in full if it is whole, and else to three digits."""
    return brief(value) if value % 1 else number(value, 0)


def _in_order(moment: GameMoment) -> Mapping[str, int]:
    return {key: action for action, key in enumerate(keys_for(moment.options))}


@dataclass(frozen=True)
class GameView:
    """A view says how one task looks as a game."""

    instructions: tuple[str, ...]  # paragraphs
    score_name: str  # what the player collects
    offer: Callable[[GameMoment], Lines]  # draws the options
    outcome: Callable[[GameMoment], Lines]  # draws the result of the trial's last choice
    is_animated: bool = False
    choices: Callable[[GameMoment], Mapping[str, int]] = _in_order  # the action of each key
    # This gives any paragraphs to show before a trial, such as that a new block begins.
    news: Callable[[GameMoment], Sequence[str]] = lambda moment: ()
    # This gives how long an outcome stays, in times the usual. With 0, the game goes straight on.
    pause: Callable[[GameMoment], float] = lambda moment: 1
    practice_note: str = ""
    debriefing: str = ""  # what the results tell about the task, such as what the faces stood for

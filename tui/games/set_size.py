"""The set-size task as a game."""

from collections.abc import Sequence

from reward_lab.charts.names import WORDS
from reward_lab.engine.dataset import Scale
from reward_lab.engine.numerics import Record
from reward_lab.engine.tasks.set_size.kernels import ACTIONS, SIZES
from reward_lab.tui.drawing.text import Lines, Span, bold, line
from reward_lab.tui.games.game import GameView


def _word(row: Record) -> Span:
    return bold(WORDS[(int(row["block"]) * len(SIZES) + int(row["stimulus"])) % len(WORDS)])


def _offer(row: Record, moves: Sequence[int]) -> tuple[Lines, Sequence[int]]:
    keys = [
        Span(f"  [ {action + 1} ]  ", "accent bold", str(action + 1)) for action in range(ACTIONS)
    ]
    return [line(_word(row)), [], [], keys], range(ACTIONS)


def _outcome(row: Record, scale: Scale) -> Lines:
    verdict = Span("✓ Correct", "good bold") if row["reward"] else Span("✗ Wrong", "bad bold")
    return [line(_word(row)), [], line(f"{row['action'] + 1}: ", verdict)]


GAME = GameView(
    instructions=(
        "You will see words, one at a time. For each word, one of the keys 1, 2 and 3 is "
        "correct, and it stays correct. Find out which by trying.",
        "Several words can share a key. Each block has new words. Answer quickly, and do not "
        "write anything down.",
    ),
    names="Each word is a numbered stimulus, and keys 1, 2 and 3 are a0, a1 and a2.",
    options=ACTIONS,
    offer=_offer,
    outcome=_outcome,
    interlude=lambda row, before: (
        f"A new block, with {row['set_size']} new words." if row["block"] != before["block"] else ""
    ),
)

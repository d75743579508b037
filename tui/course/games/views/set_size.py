"""The set-size task as a game."""

from reward_lab.charts.names import word
from reward_lab.charts.text import Lines, Span, bold, line
from reward_lab.tui.course.games.views.view import GameView, Moment


def _card(moment: Moment) -> Lines:
    row = moment.row
    name = word(int(row["block"]), int(row["stimulus"]))
    blank = line("│", " " * 20, "│")
    return [
        *(line("╭", "─" * 20, "╮"), blank, line("│", bold(name.center(20)), "│")),
        *(blank, line("╰", "─" * 20, "╯"), []),
    ]


def _keys(moment: Moment, pressed: int = -1) -> list[Span]:
    return [
        Span(f"  [ {key + 1} ]  ", "accent bold" if pressed in (key, -1) else "dim", str(key + 1))
        for key in range(moment.options)
    ]


def _offer(moment: Moment) -> Lines:
    return [*_card(moment), _keys(moment), [], []]


def _outcome(moment: Moment) -> Lines:
    won = moment.row["reward"] > moment.scale.midpoint
    verdict = Span("✓ Correct", "good bold") if won else Span("✗ Wrong", "bad bold")
    return [*_card(moment), _keys(moment, int(moment.row["action"])), [], line(verdict)]


GAME = GameView(
    instructions=(
        "You will see words, one at a time. For each word, one of the keys 1, 2 and 3 is "
        "correct, and it stays correct. Find out which by trying.",
        "Several words can share a key. Each block has new words. Answer quickly, and do not "
        "write anything down.",
    ),
    score="points",
    offer=_offer,
    outcome=_outcome,
    interlude=lambda row, before: (
        f"A new block, with {row['set_size']} new words." if row["block"] != before["block"] else ""
    ),
)

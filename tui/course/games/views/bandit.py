"""The bandit task as a row of slot machines."""

from reward_lab.charts.text import Lines, Span, bold, brief, line
from reward_lab.tui.course.games.views.view import GameView, Moment, keys_for

NAMES = "ABCDEFGH"
_SPIN = ("o * o", "* o *")


def _machines(moment: Moment, window: str = "", style: str = "") -> Lines:
    """The one that was pulled shows `window`."""
    pulled, keys = int(moment.row["action"]) if window else -1, keys_for(moment.options)
    gap = " " * min(24 // moment.options - 3, 9)

    def machine(arm: int) -> list[Span]:
        frame, key = "bold" if pulled in (arm, -1) else "dim", keys[arm]
        inside = window.center(7)[:7] if arm == pulled else "   ?   " if pulled < 0 else " " * 7
        sign = {"left": "←", "right": "→"}.get(key, key)
        return [
            Span(f"╭── {NAMES[arm]} ──╮", frame, key),
            Span("│       │", frame, key),
            Span(f"│{inside}│", style if arm == pulled else frame, key),
            Span("│       │", frame, key),
            Span("╰───────╯", frame, key),
            Span(sign.center(9), "accent bold", key),
        ]

    rows = zip(*map(machine, range(moment.options)), strict=True)
    return [[span for part in row for span in (Span(gap), part)][1:] for row in rows]


def _offer(moment: Moment) -> Lines:
    return [*_machines(moment), [], line("Pick an arm.")]


def _outcome(moment: Moment) -> Lines:
    reward, scale = float(moment.row["reward"]), moment.scale
    if moment.shown < 1:
        return [*_machines(moment, _SPIN[round(6 * moment.shown) % 2], "warn bold"), [], []]
    won = reward > scale.midpoint
    window = ("◆ ◆ ◆" if won else "✗") if reward in scale else brief(reward)
    words = bold(f"Arm {NAMES[moment.row['action']]} pays {brief(reward)}.")
    return [*_machines(moment, window, "good bold" if won else "bad bold"), [], line(words)]


GAME = GameView(
    instructions=(
        "You play a row of slot machines, or arms. On each trial you pick one, and see only what "
        "that one pays.",
        "Some pay better than others, and that may change as you go. Find out by trying, and win "
        "as much as you can.",
    ),
    score="winnings",
    offer=_offer,
    outcome=_outcome,
    flies=True,
    interlude=lambda row, before: "These are new machines." * bool(row["block"] != before["block"]),
)

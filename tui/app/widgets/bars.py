"""The title bar and the status line."""

from collections.abc import Sequence

from reward_lab.charts.text import Line, Lines, Span
from reward_lab.tui.app.drawing.text import indented, justified, key_hints, length, wrapped
from reward_lab.tui.app.notice import Notice

MOST_ROWS = 4


def banner(title: str, right: str, width: int, if_room: Sequence[Span] = ()) -> Line:
    left = [Span(" reward-lab ", "band accent bold"), Span(f" {title}", "band bold")]
    end = [Span(f" {right} ", "band")]
    if length([*left, *if_room, *end]) <= width:
        left += if_room
    return justified(left, end, width, "band")


def notice_lines(notice: Notice | None, width: int) -> Lines:
    if notice is None:
        return []
    hint = key_hints((notice.key, notice.key_does, notice.key)) if notice.key else []
    lines = indented(wrapped(notice.text, width - 2 - length(hint), notice.tone)[:MOST_ROWS])
    return [*lines[:-1], *(justified(last, hint, width) for last in lines[-1:])]

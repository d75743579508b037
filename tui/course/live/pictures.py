"""These are the lecturer's pictures of a class. None has a name in it unless it is given names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reward_lab.charts.chart import Chart
from reward_lab.charts.picture import Picture, Stack
from reward_lab.charts.text import Lines, Span, bold, dim, line
from reward_lab.engine.core.errors import counted
from reward_lab.scenarios.lessons.lesson import LessonQuestion
from reward_lab.tui.app.drawing.look import Pen
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import centred, fitted, indented, wrapped
from reward_lab.tui.app.pages.page import Size
from reward_lab.tui.course.games.played import PlayedGame
from reward_lab.tui.course.lessons.proving import verdict
from reward_lab.tui.course.live.record import Answer
from reward_lab.tui.course.live.sketches import MET, TRYING, Points, class_chart

MOST_WRONG_NUMBERS = 5  # that get a bar each. The rarer ones share one
WIDEST_TEXT = 100
COUNT_CELLS = 12  # after a bar, for words such as " 120  100%"
NUMBER_CELLS = 10


class Share(NamedTuple):
    """These are the students who gave one answer at the first try."""

    label: str
    accounts: list[int]
    is_right: bool = False
    feedback: str = ""


def first_answers(
    question: LessonQuestion, answers: Mapping[int, Sequence[Answer]]
) -> dict[int, float]:
    """Return each student's first answer, by account. Those who skipped it first have none."""
    firsts = {account: own[0].value for account, own in answers.items() if own}
    return {
        account: value
        for account, value in firsts.items()
        if value is not None and (not question.choices or value in range(len(question.choices)))
    }


def spread(question: LessonQuestion, firsts: Mapping[int, float]) -> list[Share]:
    """Sort the first answers to a filled question. They are judged again here, and not trusted.

    Typed numbers that get the same feedback are the same answer, however they were rounded.
    """
    if question.choices:
        return [
            Share(one.text, [a for a in firsts if firsts[a] == index], one.correct, one.feedback)
            for index, one in enumerate(question.choices)
        ]
    groups: dict[tuple[bool, str], list[int]] = {(True, ""): []}
    for account in sorted(firsts, key=firsts.__getitem__):
        groups.setdefault(verdict(question, firsts[account]), []).append(account)
    by_value = []
    for (is_right, feedback), accounts in groups.items():
        typed = Counter(firsts[account] for account in accounts)
        value = float(question.answer) if is_right else typed.most_common(1)[0][0]
        label = f"{value + 0.0:.{3 if is_right else 4}g}".replace("-", "−")
        by_value.append((value, Share(label, accounts, is_right, feedback)))
    return [share for _, share in sorted(by_value, key=lambda pair: pair[0])]


def spread_lines(
    question: LessonQuestion,
    answers: Mapping[int, Sequence[Answer]],
    names: Mapping[int, str] | None,
    width: int,
) -> Lines:
    """Return a bar for each first answer, and then the commonest mistake."""
    width = min(width - 2, WIDEST_TEXT)
    firsts = first_answers(question, answers)
    shares = spread(question, firsts)
    wrong = [share for share in shares if share.accounts and not share.is_right]
    wrong.sort(key=lambda share: len(share.accounts), reverse=True)
    if not question.choices and len(wrong) > MOST_WRONG_NUMBERS + 1:
        rare = wrong[MOST_WRONG_NUMBERS:]
        shares = [share for share in shares if share not in rare]
        shares.append(Share("others", [account for share in rare for account in share.accounts]))
    longest = max(len(share.accounts) for share in shares)
    lines = [*wrapped(question.ask, width, "bold"), []]
    for number, share in enumerate(shares, 1):
        style = "good" if share.is_right else "warn"
        sign = Span("✓ " if share.is_right else "  ", "good bold")
        if question.choices:
            lead = Span(f"{sign.text}{number} ", "good bold" if share.is_right else "accent bold")
            lines += wrapped(share.label, width, "good" if share.is_right else "", lead)
            start = line("    ")
        else:
            start = [sign, *fitted(line(bold(share.label)), NUMBER_CELLS)]
        margin = sum(len(span.text) for span in start)
        count = len(share.accounts)
        cells = max(round((width - margin - COUNT_CELLS) * count / max(longest, 1)), count > 0)
        bar = Span(("█" if share.is_right else "▒") * cells + " " * (count > 0), style)
        lines.append([*start, bar, bold(str(count)), dim(f"  {count / max(len(firsts), 1):.0%}")])
        lines += name_lines(" " * margin, share.accounts, names, width)
    lines += [[], *_mistake_lines(wrong, bool(firsts), width)]
    if skipped := [account for account, own in answers.items() if own[0].value is None]:
        lines.append(line(dim(f"{counted(len(skipped), 'student')} asked to see the answer.")))
        lines += name_lines("", skipped, names, width)
    return indented(lines)


def _mistake_lines(wrong: Sequence[Share], has_answers: bool, width: int) -> Lines:
    if not wrong:
        return [line("Nobody made a mistake." if has_answers else "Nobody has answered yet.")]
    first = wrong[0]
    count = len(first.accounts)
    ties = sum(len(share.accounts) == count for share in wrong)
    heading = "The commonest mistake" if ties == 1 else f"One of {ties} equally common mistakes"
    words = f"{heading}, by {counted(count, 'student')}: {first.label}"
    return [*wrapped(words, width, "warn bold"), *wrapped(first.feedback, width)]


def name_lines(
    lead: str, accounts: Sequence[int], names: Mapping[int, str] | None, width: int
) -> Lines:
    if names is None:
        return []
    return wrapped(", ".join(sorted(names[a] for a in accounts)), width, "dim", Span(lead))


def room_lines(
    command: str,
    present: Sequence[int],
    away: Sequence[int],
    names: Mapping[int, str] | None,
    words: str,
    width: int,
) -> Lines:
    """Return the command that joins the class, and a dot for each student who has."""
    edge = "━" * (len(command) + 6)
    count = counted(len(present), "student has", "students have")
    middle = [
        line("To join, log in to this machine and type:"),
        [],
        line(Span(f"┏{edge}┓", "accent")),
        line(Span("┃   ", "accent"), bold(command), Span("   ┃", "accent")),
        line(Span(f"┗{edge}┛", "accent")),
        [],
        line(bold(f"{count} joined.")),
        *wrapped(" ".join("●" * len(present) + "○" * len(away)), width - 8, "good"),
        *name_lines("", present, names, width - 8),
    ]
    if away:
        gone = f"○ {counted(len(away), 'student')} left, or lost the connection."
        middle += [[], line(dim(gone)), *name_lines("", away, names, width - 8)]
    middle += [[], *wrapped(words, width - 8, "warn")]
    return [centred(spans, width) for spans in middle]


# These two take longer than a key may, so they run in the worker.


def goal_lines(
    above: Lines, own: Chart, met: Sequence[Points], trying: Sequence[Points], size: Size, pen: Pen
) -> Lines:
    """Return everyone's curves on one chart, below some words."""
    chart = class_chart(own, met, trying)
    is_dots = own.curves[0].kind == "dots"
    legend = line(
        Span(" ●" if is_dots else " ━━", MET if is_dots else f"{MET} line"),
        f" at the goal now: {len(met)}   ",
        Span("·" if is_dots else "--", TRYING),
        f" not there: {len(trying)}   ",
        dim("Equal curves cover each other."),
    )
    return to_lines(Stack([above, chart, [legend]]), size, pen)


def game_lines(games: Sequence[PlayedGame], show_names: bool, size: Size, pen: Pen) -> Lines:
    """Return a dot for each player, as `class` draws them."""
    from reward_lab.tui.course.classroom import pages  # this loads all of fitting

    width, _ = size
    in_order = sorted(games, key=lambda game: game.score)
    picture: Picture = pages.players(in_order, show_names, width)
    return to_lines(picture, size, pen)

"""A class as pictures, for the app, the text and the figure alike."""

import math
from collections.abc import Sequence

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Interval
from reward_lab.charts.picture import Note, Picture, Sized, Stack, tiled
from reward_lab.charts.standing import class_among, each_among
from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.engine.core.errors import counted
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.group.report import figures
from reward_lab.tui.app.drawing.text import fitted, indented, wrapped
from reward_lab.tui.course.classroom.handed_in import Asked, Class, Taken, labels
from reward_lab.tui.course.games.published import PUBLISHED
from reward_lab.tui.course.games.results import Played

_SIGNS = {
    "done": Span("✓", "good bold"),
    "skipped": Span("–", "warn bold"),
    "started": Span("○"),
    "": dim("·"),
}
_KEY = "✓ done   – reached the end, with skips   ○ begun   · not begun"
BAR, IN_FIGURE = 10, 12


def _name(lesson: Taken) -> str:
    return str(lesson.number or lesson.lesson)


def _place(question: Asked, lessons: Sequence[Taken]) -> str:
    return next(
        (
            f"{_name(lesson)}.{question.step}"
            for lesson in lessons
            if lesson.lesson == question.lesson
        ),
        f"{question.lesson}.{question.step}",
    )


def questions(room: Class, width: int) -> Lines:
    asked, lessons = room.questions(), room.lessons()
    if not asked:
        return [line(dim(" Nobody has answered a question yet."))]
    lines = [line(bold("Right at the first try, hardest first"))]
    margin = Span(" " * (BAR + 6))
    for question in asked:
        full, share = round(BAR * question.share), f"{question.share:4.0%}"
        facts = f"{question.right} of {question.met} right"
        facts += f", {question.skipped} skipped" * bool(question.skipped)
        head = line(bold(share), " ", Span("█" * full, "accent"), dim("░" * (BAR - full)), " ")
        lines += [
            [],
            [*head, Span(f"Lesson {_place(question, lessons)}", "accent"), dim(f"  {facts}")],
        ]
        lines += wrapped(question.text, width - 2, "bold", margin)
        if question.mistaken:
            said = f"{question.mistaken} said: {question.mistake}"
            lines += wrapped(said, width - 2, "warn", margin)
            lines += wrapped(question.feedback, width - 2, "dim", margin)
    return indented(lines)


def finished(room: Class, names: bool, width: int) -> Lines:
    lessons, students = room.lessons(), room.students(names)
    lines = [line(bold(f"Who has finished what: {counted(len(students), 'student')}")), []]
    for lesson in lessons:
        counts = {state: lesson.states.count(state) for state in _SIGNS}
        full = round(BAR * counts["done"] / len(students))
        rest = ", ".join(
            f"{counts[state]} {word}"
            for state, word in (("skipped", "with skips"), ("started", "begun"))
            if counts[state]
        )
        title = fitted(line(f"{lesson.number or '':>2}  {lesson.title}"), 32)
        bar = Span("█" * full, "good"), dim("░" * (BAR - full))
        lines.append(
            line(*title, " ", *bar, f" {counts['done']:>2} done", dim(f", {rest}" * bool(rest)))
        )
    heads = [_name(lesson)[:10] for lesson in lessons]
    sizes = [max(len(head), 2) + 1 for head in heads]
    own = max(min(max(map(len, students)) + 1, width - 2 - sum(sizes)), 12)

    def row(first: str, cells: Sequence[Span]) -> Line:
        padded = [c._replace(text=c.text.rjust(size)) for c, size in zip(cells, sizes, strict=True)]
        return [*fitted(line(first), own), *padded]

    lines += [[], line(dim(_KEY)), row("lesson", list(map(dim, heads)))]
    for index, student in enumerate(students):
        lines.append(row(student, [_SIGNS[lesson.states[index]] for lesson in lessons]))
    return indented(lines)


def game_title(games: Sequence[Played]) -> str:
    title = games[0].experiment.task.title
    return f"{title[0].upper()}{title[1:]}: {counted(len(games), 'player')}"


def players(games: Sequence[Played], names: bool, width: int) -> Picture:
    published = PUBLISHED[games[0].experiment.task.name]
    each = [game.contrasts for game in games]
    who, charts = labels([game.participant for game in games], names), []
    for at, contrast in enumerate(each[0]):
        values, people = [own[at].value for own in each], published.quantiles[contrast.name]
        if names:
            charts.append(each_among(contrast.label, people, dict(zip(who, values, strict=True))))
        else:
            charts.append(class_among(contrast.label, people, values))
    words = f"Each dot is a student. People: {published.credit}; the bar holds the middle half."
    if unfinished := sum(len(game.data.rows) < (game.planned or 0) for game in games):
        words += f" Unfinished games: {unfinished}."
    if absent := sum(any(math.isnan(c.value) for c in own) for own in each):
        words += f" Too few trials for a dot: {absent}."
    return Stack(
        [[line(" ", bold(game_title(games)))], *charts, indented(wrapped(words, width - 2, "dim"))]
    )


def estimate(games: Sequence[Played], fit: GroupFit, width: int) -> Picture:
    """For each parameter, a dot for each student above the interval of the class's centre."""
    rows: list[Picture] = [[line(" ", bold(f"The class's estimate. {game_title(games)}"))]]
    if fit.unsettled:
        words = "The sampler did not settle in time, so there is no estimate of: "
        unsettled = ", ".join(p.symbol for p in fit.parameters if p.name in fit.unsettled)
        rows.append(
            Note(f"{words}{unsettled}. `reward-lab fit --group` can run for longer.", "bad")
        )
    charts: list[Picture] = []
    for parameter in (p for p in fit.parameters if p.name not in fit.unsettled):
        term, own = fit.term(parameter.name), fit.means[parameter.name]
        title = "{} {} ({} to {})".format(parameter.short, *figures(term.mean, term.low, term.high))
        title += ", prior" * (parameter.name in fit.mostly_prior)
        limits = parameter.valid if parameter.valid[1] - parameter.valid[0] <= 10 else None
        centre = Interval(term.low, term.high, 0, term.mean, solid=True)
        dots = Curve(own, np.ones(len(own)), "warn", kind="dots")
        y = Axis("", (-0.5, 1.5), names={0: "class", 1: "each"})
        x = Axis(parameter.long, limits, short=" ")
        charts.append(Chart([dots], x, y, title, [centre]))
    words = "Each dot is a student. The bar is the 95% interval for the class's median student."
    words += " 'Prior' means that the games said little about it." * bool(fit.mostly_prior)
    columns = 2 if len(charts) <= 6 or width < 100 else 3
    tiles = [Sized(row, cells=5) for row in tiled(charts, columns).parts]
    return Stack([*rows, *tiles, Note(words)])


def left_out(room: Class, names: bool, width: int) -> Lines:
    lines, reasons = (
        [line(bold("Files that were left out")), []],
        room.skipped_files(names, "Press w"),
    )
    return indented(lines + [row for why in reasons for row in wrapped(why, width - 2)])


def _ranked(
    title: str, x_title: str, bars: Sequence[tuple[str, float, str]], top: float
) -> Picture:
    """From each bar's name, length and remark."""
    names = {float(-place): name for place, (name, _, _) in enumerate(bars)}
    marks = [
        Interval(0, size, -place, label=remark, solid=True)
        for place, (_, size, remark) in enumerate(bars)
    ]
    y = Axis("lesson", (0.5 - len(bars), 0.5), names=names)
    return Sized(
        Chart([], Axis(x_title, (0, top), whole=True), y, title, marks), cells=len(bars) + 4
    )


def overview(room: Class) -> list[Picture]:
    """The reports, as charts for a figure."""
    lessons, parts = room.lessons(), []
    if asked := room.questions()[:IN_FIGURE]:
        bars = [
            (
                _place(q, lessons),
                100 * q.share,
                f"{q.mistaken} said: {q.mistake[:40]}" * bool(q.mistaken),
            )
            for q in asked
        ]
        parts.append(_ranked("The hardest questions", "% right at the first try", bars, 100))
    if lessons:
        done = [(lesson.title, float(lesson.states.count("done")), "") for lesson in lessons]
        parts.append(_ranked("Lessons done", "students", done, len(room.reports)))
    return parts


def for_figure(picture: Picture) -> Picture:
    """Without the heights in rows that suit a terminal."""
    if isinstance(picture, Sized):
        return for_figure(picture.part)
    if isinstance(picture, Stack):
        return Stack([for_figure(part) for part in picture.parts])
    return picture

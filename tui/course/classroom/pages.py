"""These pictures of a class serve the app, the printed text and the saved figure alike."""

import math
from collections.abc import Sequence
from itertools import count, product
from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Interval
from reward_lab.charts.game_results import class_chart, students_chart
from reward_lab.charts.picture import Note, Picture, Row, Sized, Stack, tiled
from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.group.sentences import figures
from reward_lab.tui.app.drawing.text import fitted, indented, length, wrapped
from reward_lab.tui.course.classroom.handed_in import (
    Classroom,
    LessonResult,
    QuestionResult,
    labels,
    skipping_reasons,
)
from reward_lab.tui.course.classroom.measures import measure_charts
from reward_lab.tui.course.games.contrasts import PUBLISHED
from reward_lab.tui.course.games.played import PlayedGame

BAR_CELLS = 10
TITLE_CELLS = 32
NAME_CELLS = 12  # at least, for a student's name
ESTIMATE_ROWS = 5  # for each parameter's chart
WIDEST_FIXED_AXIS = 10  # a parameter whose range is wider gets an axis that suits its estimates
QUESTIONS_IN_FIGURE = 12
GAME_COLUMNS_IN_FIGURE = 3
MISTAKE_LETTERS_IN_FIGURE = 40

_SIGNS = {
    "done": Span("✓", "good bold"),
    "skipped": Span("–", "warn bold"),
    "started": Span("○"),
    "": dim("·"),
}
_LEGEND = "✓ done   – reached the end, with skips   ○ begun   · not begun"


def _bar(share: float, style: str) -> Line:
    full = round(BAR_CELLS * share)
    return [Span("█" * full, style), dim("░" * (BAR_CELLS - full))]


def _headings(lessons: Sequence[LessonResult]) -> list[str]:
    """Return each lesson's number. A lecturer's own lessons get letters instead: A, B and so on."""
    letters = ("".join(each) for size in count(1) for each in product(ascii_uppercase, repeat=size))
    return [str(lesson.number or next(letters)) for lesson in lessons]


def _place(question: QuestionResult, lessons: Sequence[LessonResult]) -> str:
    """Return the title of the question's lesson, and its step."""
    titles = {lesson.lesson: lesson.title for lesson in lessons}
    title = titles.get(question.lesson, question.lesson)
    if len(title) > TITLE_CELLS:
        title = f"{title[: TITLE_CELLS - 1]}…"
    return f"{title}, step {question.step}"


def questions(room: Classroom, width: int) -> Lines:
    """Return each question with the share who got it right, and its most common mistake."""
    results, lessons = room.questions(), room.lessons()
    if not results:
        return [line(dim(" Nobody has answered a question yet."))]
    lines = [line(bold("Right at the first try, hardest first"))]
    margin = Span(" " * (len("100% ") + BAR_CELLS + 1))
    for question in results:
        counts = f"  {question.right} of {question.students} right"
        if question.skipped:
            counts += f", {question.skipped} skipped"
        share = line(bold(f"{question.share_right:4.0%} "), *_bar(question.share_right, "accent"))
        place = Span(f" {_place(question, lessons)}", "accent")
        if length([*share, place, dim(counts)]) <= width - 2:
            lines += [[], [*share, place, dim(counts)]]
        else:
            lines += [[], [*share, place], [margin, dim(counts.strip())]]
        lines += wrapped(question.text, width - 2, "bold", margin)
        if question.mistaken:
            said = f"{question.mistaken} said: {question.mistake}"
            lines += wrapped(said, width - 2, "warn", margin)
            lines += wrapped(question.feedback, width - 2, "dim", margin)
    return indented(lines)


def finished(room: Classroom, show_names: bool, width: int) -> Lines:
    """Return how many students have done each lesson, and then a table of who has."""
    lessons, students = room.lessons(), room.students(show_names)
    lines = [line(bold(f"Who has finished what: {counted(len(students), 'student')}")), []]
    headings = _headings(lessons)
    lines += map(_lesson_totals, headings, lessons)

    widths = [max(len(heading), 2) + 1 for heading in headings]
    longest_name = max(map(len, students)) + 1
    name_width = max(min(longest_name, width - 2 - sum(widths)), NAME_CELLS)

    def row(name: str, cells: Sequence[Span]) -> Line:
        spans = fitted(line(name), name_width)
        for cell, cell_width in zip(cells, widths, strict=True):
            spans.append(cell._replace(text=cell.text.rjust(cell_width)))
        return spans

    lines += [[], line(dim(_LEGEND)), row("lesson", [dim(heading) for heading in headings])]
    for index, student in enumerate(students):
        lines.append(row(student, [_SIGNS[lesson.states[index]] for lesson in lessons]))
    return indented(lines)


def _lesson_totals(heading: str, lesson: LessonResult) -> Line:
    done = lesson.states.count("done")
    title = fitted(line(f"{heading:>2}  {lesson.title}"), TITLE_CELLS)
    spans = line(*title, " ", *_bar(done / len(lesson.states), "good"), f" {done:>2} done")
    for state, words in ("skipped", "with skips"), ("started", "begun"):
        if state in lesson.states:
            spans.append(dim(f", {lesson.states.count(state)} {words}"))
    return spans


def _game_title(games: Sequence[PlayedGame]) -> str:
    title = games[0].title
    return f"{title[:1].upper()}{title[1:]}: {counted(len(games), 'player')}"


def players(games: Sequence[PlayedGame], show_names: bool, width: int) -> Picture:
    """Return a chart for each contrast or measure, with a dot for each student."""
    students = labels([game.participant for game in games], show_names)
    charts_of = _contrast_charts if games[0].contrasts else measure_charts
    charts, caption = charts_of(games, students if show_names else None)
    unfinished = sum(len(game.data.rows) < (game.planned or 0) for game in games)
    if unfinished:
        caption += f" Unfinished games: {unfinished}."
    title = line(" ", bold(_game_title(games)))
    return Stack([[title], *charts, indented(wrapped(caption, width - 2, "dim"))])


def _contrast_charts(
    games: Sequence[PlayedGame], names: Sequence[str] | None
) -> tuple[list[Picture], str]:
    """Return the students beside the published people on each contrast, and a caption."""
    published = PUBLISHED[games[0].experiment.task.kind]
    by_student = [game.contrasts for game in games]
    charts: list[Picture] = []
    for contrasts in zip(*by_student, strict=True):
        label, people = contrasts[0].label, published.percentiles[contrasts[0].name]
        values = [contrast.value for contrast in contrasts]
        if names:
            charts.append(students_chart(label, people, dict(zip(names, values, strict=True))))
        else:
            charts.append(class_chart(label, people, values))
    caption = f"Each dot is a student. People: {published.credit}; the bar holds the middle half."
    undrawn = sum(any(math.isnan(contrast.value) for contrast in own) for own in by_student)
    if undrawn:
        caption += f" Students with too few trials for a dot: {undrawn}."
    return charts, caption


def estimate(games: Sequence[PlayedGame], fit: GroupFit, width: int) -> Picture:
    """Return a chart for each parameter, with a dot for each student and the class's centre."""
    parts: list[Picture] = [[line(" ", bold(f"The class's estimate. {_game_title(games)}"))]]
    if fit.not_converged:
        symbols = ", ".join(p.symbol for p in fit.parameters if p.name in fit.not_converged)
        warning = (
            f"The fit did not converge in time, so there is no estimate of {symbols}. "
            "`reward-lab fit --group` can run for longer."
        )
        parts.append(Note(warning, "bad"))
    charts = [_estimate_chart(fit, p) for p in fit.parameters if p.name not in fit.not_converged]
    columns = 3 if len(charts) > 6 and width >= 100 else 2
    parts += [Sized(row, cells=ESTIMATE_ROWS) for row in tiled(charts, columns).parts]
    caption = "Each dot is a student. The bar is the 95% interval for the class's median student."
    if fit.mostly_prior:
        caption += " 'Prior' means that the games said little about that parameter."
    return Stack([*parts, Note(caption)])


def _estimate_chart(fit: GroupFit, parameter: Parameter) -> Chart:
    centre, students = fit.term(parameter.name), fit.means[parameter.name]
    mean, low, high = figures(centre.mean, centre.low, centre.high)
    title = f"{parameter.proper_name} {mean} ({low} to {high})"
    if parameter.name in fit.mostly_prior:
        title += ", prior"
    lowest, highest = parameter.valid
    limits = parameter.valid if highest - lowest <= WIDEST_FIXED_AXIS else None
    return Chart(
        curves=[Curve(students, np.ones(len(students)), "warn", kind="dots")],
        x=Axis(parameter.proper_name, limits, short=" "),
        y=Axis("", (-0.5, 1.5), names={0: "class", 1: "each"}),
        title=title,
        marks=[Interval(centre.low, centre.high, at=0, centre=centre.mean, solid=True)],
    )


def skipped_files(room: Classroom, show_names: bool, width: int) -> Lines:
    """Return the files that are not used, or without `show_names` only how many there are."""
    lines = [line(bold("Files that were left out")), []]
    for reason in skipping_reasons(room.skipped, show_names, "Press w"):
        lines += wrapped(reason, width - 2)
    return indented(lines)


def figure(room: Classroom, pages_by_game: Sequence[Sequence[Picture]]) -> Picture:
    """Return the whole class as one figure: the reports on the left, and then each game's pages."""
    columns: list[Picture] = []
    if room.reports:
        reports = _without_fixed_heights(Stack(_report_charts(room)))
        columns.append(Sized(reports, share=3))  # the mistakes are written beside the bars
    for column in range(min(len(pages_by_game), GAME_COLUMNS_IN_FIGURE)):
        own = [page for pages in pages_by_game[column::GAME_COLUMNS_IN_FIGURE] for page in pages]
        columns.append(_without_fixed_heights(Stack(own)))
    return Row(columns)


class _LessonBar(NamedTuple):
    name: str
    length: float
    remark: str = ""


def _report_charts(room: Classroom) -> list[Picture]:
    lessons = room.lessons()
    hardest = []
    for question in room.questions()[:QUESTIONS_IN_FIGURE]:
        mistake = question.mistake[:MISTAKE_LETTERS_IN_FIGURE]
        remark = f"{question.mistaken} said: {mistake}" if question.mistaken else ""
        hardest.append(_LessonBar(_place(question, lessons), 100 * question.share_right, remark))
    done = [_LessonBar(lesson.title, lesson.states.count("done")) for lesson in lessons]
    charts: list[Picture] = []
    if hardest:
        charts.append(_bar_chart("The hardest questions", "% right at the first try", hardest, 100))
    if done:
        charts.append(_bar_chart("Lessons done", "students", done, len(room.reports)))
    return charts


def _bar_chart(title: str, x_title: str, bars: Sequence[_LessonBar], longest: float) -> Chart:
    """Return a chart of level bars, with the first at the top."""
    names = {float(-place): bar.name for place, bar in enumerate(bars)}
    return Chart(
        x=Axis(x_title, (0, longest), whole=True),
        y=Axis("lesson", (0.5 - len(bars), 0.5), names=names),
        title=title,
        marks=[
            Interval(0, bar.length, at=-place, label=bar.remark, solid=True)
            for place, bar in enumerate(bars)
        ],
    )


def _without_fixed_heights(picture: Picture) -> Picture:
    """Return the picture without its heights in rows, which suit only a terminal."""
    if isinstance(picture, Sized):
        return _without_fixed_heights(picture.part)
    if isinstance(picture, Stack):
        return Stack([_without_fixed_heights(part) for part in picture.parts])
    return picture

"""`reward-lab class` shows what a class handed in: in the app, or as text, a table or a figure."""

from argparse import Namespace
from pathlib import Path

from reward_lab.api.request import check_jobs
from reward_lab.charts.picture import Picture
from reward_lab.charts.text import Lines
from reward_lab.engine.core.errors import counted
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.cli.app import has_terminal, launch
from reward_lab.tui.cli.output import Output
from reward_lab.tui.course.classroom import pages
from reward_lab.tui.course.classroom.handed_in import (
    FEWEST_PLAYERS,
    Classroom,
    fit_class,
    read_class,
    skipping_reasons,
)
from reward_lab.tui.course.classroom.table import class_table

GAME_PAGE_ROWS = 22


def main(options: Namespace) -> int:
    output = Output(options, figures=True)
    check_jobs(options.jobs)
    room = read_class([Path(name) for name in options.files])
    skipped = _skipping_notices(room, options.names)
    if not (options.output or options.format) and has_terminal():
        from reward_lab.tui.course.classroom.screen import ClassScreen

        status = launch(lambda: ClassScreen(room, options.names), options)
        output.notice(*skipped)
        return status
    read = f"Read {counted(len(room.reports), 'report')} and {counted(len(room.games), 'game')}."
    output.notice(read, *skipped)
    with output.progress("Fitting the class"):
        fits = [
            fit_class(games, options.jobs) if len(games) >= FEWEST_PLAYERS else None
            for games in room.by_game().values()
        ]
    _write(room, fits, options.names, output)
    return 0


def _skipping_notices(room: Classroom, show_names: bool) -> list[str]:
    """A damaged file is always named, as it must be handed in again and none of its work shows."""
    damaged = [file.reason for file in room.skipped if not file.is_duplicate]
    duplicates = [file for file in room.skipped if file.is_duplicate]
    reasons = damaged + skipping_reasons(duplicates, show_names, "Add --names")
    return [f"Skipped: {reason}" for reason in reasons]


def _write(room: Classroom, fits: list[GroupFit | None], show_names: bool, output: Output) -> None:
    if output.wants("csv"):
        output.write_csv([class_table(room, show_names, fits)])
    if output.wants("json"):
        head = {"reports": len(room.reports), "games": len(room.games)}
        output.write_json(head, "rows", [class_table(room, show_names, fits)])
    pages_by_game: list[list[Picture]] = []
    for games, fit in zip(room.by_game().values(), fits, strict=True):
        pages_by_game.append([pages.players(games, show_names, output.width)])
        if fit:
            pages_by_game[-1].append(pages.estimate(games, fit, output.width))
    if output.wants_figure:
        output.draw(pages.figure(room, pages_by_game), "The class")
    if output.wants("text"):
        game_pages = [page for own in pages_by_game for page in own]
        output.show(_as_text(room, game_pages, show_names, output))


def _as_text(room: Classroom, game_pages: list[Picture], show_names: bool, output: Output) -> Lines:
    """Return all the pages, with a blank line between each and the next."""
    width = output.width
    parts = []
    if room.reports:
        parts += [pages.questions(room, width), pages.finished(room, show_names, width)]
    parts += [to_lines(page, (width, GAME_PAGE_ROWS), output.look.pen) for page in game_pages]
    lines, *others = parts
    for part in others:
        lines += [[], *part]
    return lines

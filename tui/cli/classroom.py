"""`reward-lab class`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from reward_lab.charts.picture import Picture, Row, Sized, Stack
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.export import as_csv, as_json
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.terminal import has_terminal, launch
from reward_lab.tui.cli.output import Output
from reward_lab.tui.course.classroom import pages
from reward_lab.tui.course.classroom.handed_in import Class, read_class
from reward_lab.tui.course.classroom.table import class_table
from reward_lab.tui.course.games.results import group_estimate

GAME_ROWS = 22


def main(options: Namespace) -> int:
    output = Output(options, figures=True)
    room = read_class([Path(name) for name in options.files])
    read = f"Read {counted(len(room.reports), 'report')} and {counted(len(room.games), 'game')}."
    # A damaged file is named here, as it must be handed in again and none of its work is shown.
    spares = replace(room, left_out=[file for file in room.left_out if file.is_copy])
    damaged = [file.why for file in room.left_out if not file.is_copy]
    reasons = damaged + spares.skipped_files(options.names, "Add --names")
    skipped = [f"Skipped: {why}" for why in reasons]
    if not (options.output or options.format) and has_terminal():
        from reward_lab.tui.course.classroom.screen import ClassScreen

        status = launch(lambda: ClassScreen(room, options.names), options)
        output.notice(*skipped)
        return status
    output.notice(read, *skipped)
    _write(room, options, output)
    return 0


def _write(room: Class, options: Namespace, output: Output) -> None:
    width, names = output.width, options.names
    played = room.by_game()
    with output.progress("Fitting the class"):
        fits = [group_estimate(own, options.jobs) if len(own) > 1 else None for own in played]
    if output.format == "csv":
        return output.write(as_csv([class_table(room, names, fits)]))
    if output.format == "json":
        head = {"reports": len(room.reports), "games": len(room.games)}
        return output.write(as_json(head, "rows", [class_table(room, names, fits)]))
    games: list[Picture] = []
    for own, fit in zip(played, fits, strict=True):
        games += [
            pages.players(own, names, width),
            *([pages.estimate(own, fit, width)] if fit else []),
        ]
    if output.is_figure:
        left, right = (pages.for_figure(Stack(own)) for own in (pages.overview(room), games))
        columns: list[Picture] = [Sized(left, 3)] * bool(room.reports)  # room for the mistakes
        columns += [right] * bool(games)
        return output.draw(Row(columns), "The class")
    parts = (
        [pages.questions(room, width), pages.finished(room, names, width)] if room.reports else []
    )
    parts += [to_lines(game, (width, GAME_ROWS), output.look.pen) for game in games]
    return output.show([spans for part in parts for spans in (*part, [])][:-1])

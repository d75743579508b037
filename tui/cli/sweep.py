"""`reward-lab sweep` shows how an outcome depends on one or two parameters."""

from argparse import Namespace

from reward_lab.api.running import (
    SweepRequest,
    SweepResult,
    Varied,
    sweep_each_design,
    sweep_tables,
    sweeps_picture,
)
from reward_lab.charts.text import Lines, bold, line, number
from reward_lab.engine.core.errors import InputError, located, shown
from reward_lab.engine.core.parameters import typed_number
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import table
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import heading, json_head, setup_from

CHART_ROWS = 20
MOST_ROWS_LISTED = 25


def main(options: Namespace) -> None:
    output = Output(options, figures=True)
    with located("--vary"):
        vary = [_varied(text) for text in options.vary]
    setup = setup_from(options)
    request = SweepRequest(setup, vary, options.outcome, agents=options.agents, jobs=options.jobs)
    output.notice(*setup.notes)
    with output.progress("Sweeping"):
        results = sweep_each_design(request)
    result = next(iter(results.values()))
    grid = result.grid
    if output.wants("csv"):
        output.write_csv(sweep_tables(results))
    if output.wants("json"):
        output.write_json(json_head(setup) | {"size": grid.size}, "cells", sweep_tables(results))
    if output.wants_figure:
        output.draw(sweeps_picture(results), setup.title)
    if output.wants("text"):
        if others := [name for name in grid.labels if name != result.outcome]:
            output.notice(f"--outcome can also be {', '.join(others)}.")
        lines = heading(setup, output.width, leave_out=[one.parameter.name for one in grid.axes])
        for design, own in results.items():
            lines += [line(bold(design)), *_text(own, output), []] if design else _text(own, output)
        output.show(lines)


def _varied(text: str) -> Varied:
    name, _, span = text.partition("=")
    if span.count(":") != 2:
        raise InputError(f"found {shown(text)}; allowed is NAME=LOW:HIGH:STEPS, such as w=0:1:11.")
    low, high, steps = map(typed_number, span.split(":"))
    return Varied(name, low, high, steps)


def _text(result: SweepResult, output: Output) -> Lines:
    grid, outcome = result.grid, result.outcome
    names = [axis.parameter.name for axis in grid.axes]
    lines = to_lines(result.picture(), (output.width, CHART_ROWS), output.look.pen)
    values = grid.axes[0].values
    if len(grid.axes) == 1 and len(values) <= MOST_ROWS_LISTED:
        cells = zip(values, grid.means[outcome], grid.errors[outcome], strict=True)
        rows = [[f"{value:g}", number(mean, 4), number(error, 4)] for value, mean, error in cells]
        lines += [[], *table([names[0], outcome, "± SE"], rows)]
    return lines

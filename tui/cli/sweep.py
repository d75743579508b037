"""`reward-lab sweep`."""

from argparse import Namespace

from reward_lab.charts.sweeps import sweep_picture
from reward_lab.charts.text import number
from reward_lab.engine.core.errors import InputError, located, shown
from reward_lab.engine.core.export import as_csv, as_json
from reward_lab.engine.core.parameters import typed_number
from reward_lab.engine.simulation import sweep as sweeping
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import table
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import request

FORM = "NAME=LOW:HIGH:STEPS, such as w=0:1:11"
MOST_ROWS_LISTED = 25


def main(options: Namespace) -> None:
    output = Output(options, figures=True)
    if not options.vary:
        raise InputError(f"say what to vary: --vary {FORM}.")
    asked = request(options, output)
    experiment = asked.experiment
    with located("--vary"):
        axes = [_axis(experiment, text) for text in options.vary]
    outcome = sweeping.chosen_outcome(
        experiment, axes[0].parameter, bool(asked.data), options.outcome
    )
    agents = sweeping.AGENTS if options.agents is None else options.agents
    with output.progress("Sweeping"):
        result = sweeping.sweep(asked.experiment, axes, asked.data, agents, options.jobs)
    if output.format == "csv":
        return output.write(as_csv([result.columns()]))
    if output.format == "json":
        return output.write(
            as_json(asked.head() | {"size": result.size}, "cells", [result.columns()])
        )
    picture = sweep_picture(result, outcome)
    if output.is_figure:
        return output.draw(picture, asked.scenario.title)
    names = [axis.parameter.name for axis in axes]
    lines = asked.heading(output.width, names)
    lines += to_lines(picture, (output.width, 20), output.look.pen)
    if len(axes) == 1 and len(axes[0].values) <= MOST_ROWS_LISTED:
        cells = zip(axes[0].values, result.means[outcome], result.errors[outcome], strict=True)
        rows = [[f"{value:g}", number(mean, 4), number(error, 4)] for value, mean, error in cells]
        lines += [[], *table([names[0], outcome, "± SE"], rows)]
    if others := [name for name in result.labels if name != outcome]:
        output.notice(f"--outcome can also be {', '.join(others)}.")
    return output.show(lines)


def _axis(experiment: Experiment, text: str) -> sweeping.SweepAxis:
    name, _, span = text.partition("=")
    if span.count(":") != 2:
        raise InputError(f"found {shown(text)}; allowed is {FORM}.")
    return sweeping.axis(experiment, name, *map(typed_number, span.split(":")))

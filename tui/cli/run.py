"""`reward-lab run` simulates agents or replays people's trials."""

from argparse import Namespace

import numpy as np

from reward_lab.api.running import RunRequest, RunResult, run
from reward_lab.charts.behaviour import FIGURE_SIZE
from reward_lab.charts.simulations import first_trials, group_behaviour
from reward_lab.charts.text import Lines, bold, dim, line, number
from reward_lab.engine.core.errors import InputError, counted
from reward_lab.engine.core.export import Columns, records
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import length, table
from reward_lab.tui.cli.arguments import only_one
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import heading, json_head, setup_from

TRIALS_CHART_ROWS, BEHAVIOUR_CHART_ROWS = 20, 24


def main(options: Namespace) -> None:
    if options.steps and options.summary:
        raise InputError("--steps gives every time step, and --summary gives none. Give only one.")
    if options.steps and not options.format and not options.output:
        options.format = "csv"  # rows are what was asked for
    output = Output(options, figures=True)
    setup = setup_from(options)
    request = RunRequest(
        setup,
        agents=options.agents,
        generate=options.generate,
        fits=options.fits,
        variant=only_one("--variant", options.variant),
        jobs=options.jobs,
        steps=options.steps,
    )
    output.notice(*setup.notes)
    result = run(request)
    output.notice(*result.notes)
    with output.progress("Running"):  # the result is computed as it is written
        if output.wants("csv"):
            _write_csv(result, options.summary, output)
        if output.wants("json"):
            _write_json(result, options.summary, output)
        picture = result.picture(options.panel) if output.wants_figure else None
        lines = _text(result, options.summary, output) if output.wants("text") else None
    if picture is not None:
        output.draw(picture, setup.title)
    if lines is not None:
        output.show(lines)


def _write_csv(result: RunResult, only_summary: bool, output: Output) -> None:
    if not only_summary:
        output.write_csv(result.trial_tables())
    elif result.is_replay:
        output.write_csv([result.likelihoods | result.measures])
    else:
        output.write_csv(result.summary_tables())


def _write_json(result: RunResult, only_summary: bool, output: Output) -> None:
    trials = None if only_summary else result.trial_tables()  # too many are refused before any work
    setup = result.request.setup
    summary = [row for table in result.summary_tables() for row in records(table)]
    head = json_head(setup) | {"summary": summary}
    if result.own_values:
        head |= {"parameters": setup.fixed, "fits": result.request.fits}
    if result.is_replay:
        measures = result.measures if only_summary else {}
        head["participants"] = records(result.likelihoods | measures)
    if trials is None:
        output.write_json(head)
    else:
        output.write_json(head, "trials", trials)


def _text(result: RunResult, with_measures: bool, output: Output) -> Lines:
    setup, first, width, pen = result.request.setup, result.first, output.width, output.look.pen
    lines = heading(setup, width, leave_out=list(setup.values) if result.own_values else [])
    if result.data or result.agents > 1:
        who = "Participant" if result.data else "Agent"
        lines.append(line(dim(f"{who} {first.data.people[0]}:")))
    lines += to_lines(first_trials(result.firsts), (width, TRIALS_CHART_ROWS), pen)
    for design, own in result.by_design.items():
        lines += [[], line(bold(design))] if design else [[]]
        lines += _behaviour(own, with_measures, output)
    return lines


def _behaviour(result: RunResult, with_measures: bool, output: Output) -> Lines:
    summary, first, lines = result.summary, result.first, []
    width, pen, has_choices = (
        output.width,
        output.look.pen,
        bool(first.experiment.task.choice_stages),
    )
    if has_choices:
        size = width, BEHAVIOUR_CHART_ROWS
        # The built-in pictures are laid out for a figure, so that none of their charts is left out.
        room = size if result.experiment.task.world else FIGURE_SIZE
        lines += [*to_lines(group_behaviour(first, summary, result.is_replay, room), size, pen), []]
    lines += _outcomes(result)
    if result.is_replay:
        lines += [[], *_likelihoods(result.likelihoods)]
        if with_measures:
            lines += _outcomes_by_person(result, width)
    elif has_choices and summary.size == 1:
        lines.append(line(dim("One agent is mostly luck. Add --agents 1000 for a group.")))
    return lines


def _outcomes(result: RunResult) -> Lines:
    """Return a table of each outcome's mean and, with more than one run, its standard error."""
    summary = result.summary
    if result.is_replay:
        header = [counted(summary.size, "person", "people"), "mean"]
    else:
        header = [counted(summary.size, "run"), "mean"]
    if summary.size > 1:
        header.append("± SE")
    rows = []
    for name, outcome in summary.outcomes.items():
        mean, error = summary.outcome(name)
        if not np.isnan(mean):
            rows.append([outcome.label, number(mean), number(error)][: len(header)])
    return table(header, rows)


def _likelihoods(likelihoods: Columns) -> Lines:
    nlls = {name: values for name, values in likelihoods.items() if name.endswith("nll")}
    cells = {
        name: list(map(str, likelihoods[name])) for name in ("participant", "trials", "missed")
    }
    cells |= {name: [number(nll, 4) for nll in values] for name, values in nlls.items()}
    lines = _table_of(cells)
    if len(cells["participant"]) > 1:
        lines += [line(dim(f"total {name} {values.sum():.4f}")) for name, values in nlls.items()]
    return lines


def _outcomes_by_person(result: RunResult, width: int) -> Lines:
    """Return a table of each person's outcomes. Their single measures are too many for text."""
    names = [name for name in result.summary.outcomes if name in result.measures]
    people = {"participant": list(map(str, result.likelihoods["participant"]))}
    tables: list[dict[str, list[str]]] = []
    for name in names:
        column = {name: list(map(number, result.measures[name]))}
        if tables and length(_table_of(tables[-1] | column)[0]) <= width:
            tables[-1] |= column
        else:  # the columns go on in another table
            tables.append(people | column)
    return [row for columns in tables for row in ([], *_table_of(columns))]


def _table_of(columns: dict[str, list[str]]) -> Lines:
    return table(list(columns), list(zip(*columns.values(), strict=True)))

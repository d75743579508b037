"""`reward-lab run`."""

from argparse import Namespace

import numpy as np

from reward_lab.charts.runs import first_trials, group_behaviour, run_picture
from reward_lab.charts.text import Lines, dim, line, number
from reward_lab.engine.core.errors import InputError, counted
from reward_lab.engine.core.export import Columns, as_csv, as_json, records
from reward_lab.engine.core.work import refuse_if_too_large
from reward_lab.engine.inference.run_plan import RunPlan
from reward_lab.engine.simulation.behaviour import Summary
from reward_lab.engine.simulation.runs import Run, is_anonymous
from reward_lab.tui.app.drawing.picture import to_lines
from reward_lab.tui.app.drawing.text import table
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import Request, request

MAX_ROWS_WRITTEN = 50_000_000
CHART_ROWS, GROUP_ROWS = 20, 24


def main(options: Namespace) -> None:
    output = Output(options, figures=True)
    asked = request(options, output)
    cast = _cast(options, asked)
    output.notice(*cast.notes)
    every_trial = output.format in ("csv", "json") and not options.summary
    if every_trial:
        refuse_if_too_large(cast.trials, "a table of every trial (see --summary)", MAX_ROWS_WRITTEN)
    anonymous = is_anonymous(cast.experiment, cast.data, cast.agents)
    tables = (table for run in cast.runs() for table in run.exported(anonymous))
    is_replay = bool(cast.data and cast.experiment.task.moves and not cast.generate)
    with output.progress("Running"):
        if every_trial and output.format == "csv":
            return output.write(as_csv(tables))
        summary = cast.summary(options.jobs)
        scores = cast.scores() if is_replay else {}
        measures = cast.measures() if is_replay and options.summary else {}
        if output.format == "json":
            head = asked.head() | {"summary": records(summary.columns())}
            head |= {"parameters": asked.given, "fits": options.fits} if cast.own_values else {}
            head |= {"participants": records(scores | measures)} if scores else {}
            return output.write(as_json(head, "trials" if every_trial else "", tables))
    if output.format == "csv":
        return output.write(as_csv([scores | measures or summary.columns()]))
    first = next(cast.runs())
    if output.is_figure:
        return output.draw(run_picture(first, summary, is_replay), asked.scenario.title)
    lines = asked.heading(output.width, leave_out=list(asked.values) if cast.own_values else ())
    lines += _text(cast, first, summary, is_replay, output)
    return output.show(lines + (_people(scores, measures, summary) if scores else []))


def _cast(options: Namespace, asked: Request) -> RunPlan:
    agents = 1 if options.agents is None else options.agents
    if asked.data and agents != 1 and not options.generate:
        raise InputError("--agents with --data needs --generate: a replay has one outcome.")
    if len(options.variant) > bool(options.fits):
        raise InputError("--variant picks one variant's rows from --fits. Give it once, with that.")
    cast = RunPlan(asked.experiment, asked.data, agents, options.generate)
    variant = next(iter(options.variant), None)
    return cast.with_fits(options.fits, variant, asked.given) if options.fits else cast


def _text(cast: RunPlan, run: Run, summary: Summary, is_replay: bool, output: Output) -> Lines:
    task, width, pen = cast.experiment.task, output.width, output.look.pen
    lines: Lines = []
    if cast.data or summary.size > 1:
        lines.append(line(dim(f"{'Participant' if cast.data else 'Agent'} {run.data.people[0]}:")))
    lines += [*to_lines(first_trials(run), (width, CHART_ROWS), pen), []]
    if task.moves:
        lines += [
            *to_lines(group_behaviour(run, summary, is_replay), (width, GROUP_ROWS), pen),
            [],
        ]
    who = counted(summary.size, *(("person", "people") if is_replay else ("run",)))
    rows = [
        [outcome.label, *map(number, estimate)]
        for name, outcome in summary.outcomes.items()
        if not np.isnan((estimate := summary.outcome(name)).mean)
    ]
    kept = 3 if summary.size > 1 else 2
    lines += table([who, "mean", "± SE"][:kept], [row[:kept] for row in rows])
    if task.moves and summary.size == 1 and not is_replay:
        lines.append(line(dim("One agent is mostly luck. Add --agents 1000 for a group.")))
    return lines


def _people(scores: Columns, measures: Columns, summary: Summary) -> Lines:
    """The single measures are many, so text has the outcomes only."""
    fits = {name: own for name, own in scores.items() if name.endswith("nll")}
    cells = {name: list(map(str, scores[name])) for name in ("participant", "trials", "missed")}
    cells |= {name: [number(nll, 4) for nll in own] for name, own in fits.items()}
    lines = [[], *table(list(cells), list(zip(*cells.values(), strict=True)))]
    if summary.size > 1:
        lines += [line(dim(f"total {name} {own.sum():.4f}")) for name, own in fits.items()]
    if shown := [name for name in summary.outcomes if name in measures]:
        columns = [cells["participant"], *(map(number, measures[name]) for name in shown)]
        lines += [[], *table(["participant", *shown], list(zip(*columns, strict=True)))]
    return lines

"""`reward-lab run`."""

from argparse import Namespace
from collections.abc import Iterator

import numpy as np

from reward_lab.charts.runs import first_trials, group_behaviour, run_picture
from reward_lab.engine import behaviour
from reward_lab.engine.behaviour import Summary
from reward_lab.engine.errors import InputError, counted
from reward_lab.engine.export import Columns, as_csv, as_json, records
from reward_lab.engine.runs import Run, is_anonymous, run_all
from reward_lab.engine.work import on_progress, refuse_if_too_large
from reward_lab.tui.commands.output import Output
from reward_lab.tui.commands.request import Request, request
from reward_lab.tui.drawing.picture import to_lines
from reward_lab.tui.drawing.text import Lines, dim, line, number, table

MAX_ROWS_WRITTEN = 50_000_000
CHART_ROWS, GROUP_ROWS = 20, 24


def main(options: Namespace) -> None:
    output = Output(options, figures=True)
    asked = request(options, output)
    experiment, data = asked.experiment, asked.data
    agents, generate = 1 if options.agents is None else options.agents, options.generate
    if data and agents != 1 and not generate:
        raise InputError("--agents with --data needs --generate: a replay has one outcome.")
    total = agents * (len(data.rows) if data else experiment.trials)

    def runs() -> Iterator[Run]:
        done, report = 0, on_progress.get()
        for run in run_all(experiment, data, agents, generate):
            report(done := done + len(run.rows), total)
            yield run

    every_trial = output.format in ("csv", "json") and not options.summary
    if every_trial:
        refuse_if_too_large(total, "a table of every trial (see --summary)", MAX_ROWS_WRITTEN)
    anonymous = is_anonymous(experiment, data, agents)
    tables = (table for run in runs() for table in run.exported(anonymous))
    with output.progress("Running"):
        if every_trial and output.format == "csv":
            return output.write(as_csv(tables))
        if data and generate:
            summary = behaviour.of_stand_ins(experiment, data, agents)
        elif data:
            summary = behaviour.of_people(experiment, data)
        else:
            summary = behaviour.of_agents(experiment, agents, options.jobs)
        scores = _scores(runs()) if data and experiment.task.moves and not generate else None
        if output.format == "json":
            head = asked.head() | {"summary": records(summary.columns())}
            head |= {"participants": records(scores)} if scores else {}
            return output.write(as_json(head, "trials" if every_trial else "", tables))
    if output.format == "csv":
        return output.write(as_csv([scores or summary.columns()]))
    if output.is_figure:
        return output.draw(run_picture(next(runs()), summary, bool(scores)), asked.scenario.title)
    return output.show(_text(asked, next(runs()), summary, scores, output))


def _scores(runs: Iterator[Run]) -> Columns:
    parts = []
    for run in runs:
        missed = run.data.per_person(run.rows["missed"]).astype(int)
        people = np.array(run.data.people, object)
        parts.append((people, np.diff(run.data.starts) - missed, missed, run.nll()))
    columns = map(np.concatenate, zip(*parts, strict=True))
    return dict(zip(("participant", "trials", "missed", "nll"), columns, strict=True))


def _text(
    asked: Request, run: Run, summary: Summary, scores: Columns | None, output: Output
) -> Lines:
    task, width, pen = asked.experiment.task, output.width, output.look.pen
    first = run.data.only(0)
    lines = asked.heading(width)
    if asked.data or summary.size > 1:
        lines.append(line(dim(f"{'Participant' if asked.data else 'Agent'} {first.people[0]}:")))
    lines += [*to_lines(first_trials(run), (width, CHART_ROWS), pen), []]
    if task.moves:
        lines += [
            *to_lines(group_behaviour(run, summary, bool(scores)), (width, GROUP_ROWS), pen),
            [],
        ]
    who = counted(summary.size, *(("person", "people") if scores else ("run",)))
    rows = [
        [outcome.label, *map(number, estimate)]
        for name, outcome in asked.experiment.outcomes.items()
        if not np.isnan((estimate := summary.outcome(name)).mean)
    ]
    kept = 3 if summary.size > 1 else 2
    lines += table([who, "mean", "± SE"][:kept], [row[:kept] for row in rows])
    if scores:
        rows = [
            [name, str(n), str(m), number(nll, 4)]
            for name, n, m, nll in zip(*scores.values(), strict=True)
        ]
        lines += [[], *table(list(scores), rows)]
        lines += [line(dim(f"total nll {scores['nll'].sum():.4f}"))] * (len(rows) > 1)
    elif task.moves and summary.size == 1:
        lines.append(line(dim("One agent is mostly luck. Add --agents 1000 for a group.")))
    return lines

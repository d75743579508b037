"""`reward-lab fit`."""

from argparse import Namespace
from collections.abc import Sequence

import numpy as np

from reward_lab.charts.behaviour import behaviour_picture
from reward_lab.charts.behaviour import series as groups
from reward_lab.engine.behaviour import of_people
from reward_lab.engine.errors import InputError
from reward_lab.engine.export import as_csv, as_json
from reward_lab.engine.fitting import report
from reward_lab.engine.fitting.comparison import compare, verdict
from reward_lab.engine.fitting.fit import Fit, fit_all
from reward_lab.engine.fitting.problem import Problem, problems
from reward_lab.tui.commands.output import Output
from reward_lab.tui.commands.request import request
from reward_lab.tui.drawing.picture import to_lines
from reward_lab.tui.drawing.text import Lines, bold, dim, line, number, table, wrapped
from reward_lab.tui.pages.check import findings_lines
from reward_lab.tui.pages.comparison import comparison_lines

KEY = "Flags: * at a bound, ? not identified, ~ no better than chance."


def main(options: Namespace) -> None:
    output = Output(options)
    asked = request(options, output)
    task, data = asked.experiment.task, asked.data
    task.require_choices()
    if data is None:
        raise InputError("there is nothing to fit. Add --data FILE.")
    posed = problems(asked.experiment, data, options.variant, asked.given, options.prior)
    priors = {name: prior for problem in posed for name, prior in problem.priors.items()}
    if options.prior:
        output.notice(f"Priors: {'; '.join(f'{name} {prior}' for name, prior in priors.items())}.")
    with output.progress("Fitting"):
        fits = fit_all(posed, data, options.intervals, options.jobs)
    by_variant = [fits[first :: len(posed)] for first in range(len(posed))]
    warnings = {own[0].variant: report.warnings(own) for own in by_variant}
    columns, standings = report.fit_columns(posed, data, fits), compare(fits)
    lines = [*comparison_lines(standings, output.width), []] if len(posed) > 1 else []
    output.tell(lines)
    if output.format != "text":
        output.notice(*(f"{name}: {w.title}." for name, found in warnings.items() for w in found))
    if output.format == "csv":
        return output.write(as_csv([columns]))
    if output.format == "json":
        head = asked.head() | {"parameters": asked.given, "comparison": standings}
        head |= {"verdict": verdict(standings)} if len(posed) > 1 else {}
        return output.write(as_json(head | {"warnings": warnings}, "fits", [columns]))
    for problem, own in zip(posed, by_variant, strict=True):
        key = [line(dim(KEY))] * any(fit.flags for fit in own)
        lines += [*_heading(problem, output.width), *_people(problem, own), *key, []]
        lines += [*findings_lines(warnings[problem.variant.name], output.width)]
        lines += [[]] * bool(lines[-1])
    if len(posed) == 1:
        series = [
            groups.people(of_people(asked.experiment, data))._replace(fill="█"),
            *groups.published(task),
        ]
        lines += to_lines(behaviour_picture(task, series), (output.width, 18), output.look.pen)
    return output.show(lines)


def _heading(problem: Problem, width: int) -> Lines:
    free, tied = {p.name for p in problem.free}, problem.variant.tied
    held = [
        f"{name} has no effect"
        if name in problem.inert
        else f"{name} = {tied.get(name) or f'{value:g}'}"
        for name, value in problem.values.items()
        if name not in free
    ]
    method = "MAP" if problem.penalised else "maximum likelihood"
    title = line(bold(problem.variant.name), dim(f"  {method}, {len(free)} free parameters"))
    return [title, *wrapped(", ".join(held), width, "dim")]


def _people(problem: Problem, fits: Sequence[Fit]) -> Lines:
    def cell(fit: Fit, name: str) -> str:
        flag = "?" if name in fit.unidentified else "*" if name in fit.at_bound else " "
        return number(fit.values.get(name, np.nan), 2) + flag

    names, rows = [p.name for p in problem.free], []
    for fit in fits:
        nll = number(fit.nll, 2) + ("~" if fit.at_chance else " ")
        rows.append([fit.participant, str(fit.trials), *(cell(fit, name) for name in names), nll])
        for end, label in enumerate(("  from", "  to") if fit.intervals else ()):
            rows.append(
                [label, "", *(number(fit.intervals[name][end], 2) + " " for name in names), ""]
            )
    if len(fitted := [fit for fit in fits if not fit.failure]) > 1:
        medians = np.median(
            [[*(fit.values[name] for name in names), fit.nll] for fit in fitted], axis=0
        )
        rows.append(["median", "", *(number(median, 2) + " " for median in medians)])
    # A two-word symbol takes two rows, so that seven parameters fit in 80 columns.
    words = [p.symbol.rpartition(" ") for p in problem.free]
    lower = ["person", "n", *(f"{last} " for _, _, last in words), "nll "]
    upper, names_row, *body = table(
        ["", "", *(f"{first} " for first, _, _ in words), ""], [lower, *rows]
    )
    return [upper] * bool(upper[0].text) + [[dim(names_row[0].text)], *body]

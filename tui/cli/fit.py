"""`reward-lab fit`."""

from argparse import Namespace

from reward_lab.charts.studies import study_picture
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.export import as_columns, as_csv, as_json, records
from reward_lab.engine.inference.behaviour_check import behaviour_check_columns
from reward_lab.engine.inference.comparison import Standing, verdict
from reward_lab.engine.inference.group.fit import MINUTES
from reward_lab.engine.inference.group.netcdf import as_netcdf
from reward_lab.engine.inference.group.report import sentences, summary_columns
from reward_lab.engine.inference.people.problem import problems
from reward_lab.engine.inference.study import StudyFit, as_group, one_by_one, relating
from reward_lab.tui.cli import fit_text
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import Request, request


def main(options: Namespace) -> None:
    output = Output(options, figures=True)
    _check_options(options)
    draws = output.also(options.draws) if options.draws else None
    asked = request(options, output)
    asked.experiment.task.require_choices()
    if (data := asked.data) is None:
        raise InputError("there is nothing to fit. Add --data FILE.")
    posed = problems(asked.experiment, data, options.variant, asked.given, options.prior)
    if len(posed) > 1 and draws:
        raise InputError("--draws saves one variant's draws. Name one --variant or --learner.")
    if options.summary and len(posed) == 1 and not options.group:
        raise InputError("--summary sums up a --group or a comparison. Add one, or --variant all.")
    if options.prior:
        priors = {name: prior for problem in posed for name, prior in problem.priors.items()}
        output.notice(f"Priors: {'; '.join(f'{name} {prior}' for name, prior in priors.items())}.")
    by = relating(data, next(iter(options.by), None), options.people)
    with output.progress("Fitting"):
        if options.group:
            minutes = MINUTES if options.minutes is None else options.minutes
            study = as_group(posed, data, by, minutes, options.jobs)
        else:
            study = one_by_one(posed, data, options.intervals, options.jobs)
    _report(study, asked, options.summary, output)
    if draws:
        draws.write([as_netcdf(study.groups[0])])
        output.notice(f"Wrote {draws.path}.")


def _check_options(options: Namespace) -> None:
    for name in "by", "people", "draws", "minutes":
        if getattr(options, name) not in (None, []) and not options.group:
            raise InputError(f"--{name} is for a group fit. Add --group.")
    if len(options.by) > 1:
        raise InputError("--by takes one column. Fit once for each, or join them in one column.")
    if options.group and options.prior:
        raise InputError("--group has priors of its own. Leave out --prior.")
    if options.draws and not options.draws.lower().endswith(".nc"):
        raise InputError(f"--draws {options.draws}: is written as netCDF. End its name in .nc.")


def _report(study: StudyFit, asked: Request, summary: bool, output: Output) -> None:
    lines = fit_text.headline(study, output.width)
    output.tell(lines)
    warnings = {one.problem.name: one.findings() for one in study.learners}
    if output.format != "text":
        output.notice(*(f"{name}: {w.title}." for name, found in warnings.items() for w in found))
    if output.format == "csv" and not summary:
        return output.write(as_csv([study.columns()]))
    if output.format == "csv":
        standings = as_columns(Standing._fields, study.standings)
        return output.write(as_csv([summary_columns(study.groups) if study.groups else standings]))
    with output.progress("Simulating"):
        behaviour_checks = study.behaviour_checks()
    if output.is_figure:
        return output.draw(study_picture(study, behaviour_checks), asked.scenario.title)
    if output.format == "json":
        head = asked.head() | {"parameters": asked.given, "comparison": study.standings}
        head |= {"verdict": verdict(study.standings)} if len(study.variants) > 1 else {}
        if study.groups:
            head["sentences"] = {group.variant: sentences(group) for group in study.groups}
            head["summary"] = records(summary_columns(study.groups))
        head |= {
            "behaviour": records(behaviour_check_columns(behaviour_checks)),
            "warnings": warnings,
        }
        return output.write(as_json(head, "" if summary else "fits", [study.columns()]))
    for one in study.learners:
        lines += fit_text.variant_lines(one, output.width)
    return output.show(
        lines
        + fit_text.behaviour_check_lines(study, behaviour_checks, output.width, output.look.pen)
    )

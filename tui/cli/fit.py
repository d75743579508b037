"""`reward-lab fit` estimates people's parameters, and compares variants."""

from argparse import Namespace
from pathlib import Path

from reward_lab.api.fitting import (
    FitRequest,
    FitResult,
    comparison_columns,
    comparison_verdict,
    distinct_bounds_and_priors,
    fit,
)
from reward_lab.api.request import Setup
from reward_lab.charts.text import Lines
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.export import Columns, records
from reward_lab.engine.inference.behaviour_check import behaviour_check_columns
from reward_lab.engine.inference.group.report import as_netcdf, sentences, summary_columns
from reward_lab.engine.inference.study import StudyFit
from reward_lab.tui.cli import fit_text
from reward_lab.tui.cli.arguments import only_one
from reward_lab.tui.cli.destination import Destination
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import json_head, setup_from


def main(options: Namespace) -> None:
    output = Output(options, figures=True)
    files_for_draws = [_file_for_draws(name, options.group, output) for name in options.draws]
    setup = setup_from(options)
    request = _request(setup, options)
    output.notice(*setup.notes)
    with output.progress("Fitting"):
        result = fit(request)
        headline = fit_text.headline(result.study, output.width)  # it scores the variants
    _report(setup, result, headline, options.summary, output)
    if files_for_draws:
        output.write_files([as_netcdf(result.study.groups[0])], files_for_draws)


def _file_for_draws(name: str, is_group: bool, output: Output) -> Destination:
    if not is_group:
        raise InputError("--draws is for a group fit. Add --group.")
    if not name.lower().endswith(".nc"):
        raise InputError(f"--draws {name}: is written as netCDF. End its name in .nc.")
    return output.reserve(Path(name))


def _request(setup: Setup, options: Namespace) -> FitRequest:
    """Return the request, once it is known to give what the options would write."""
    request = FitRequest(
        setup,
        variants=options.variant,
        prior=options.prior,
        intervals=options.intervals,
        group=options.group,
        by=only_one("--by", options.by),
        people=options.people,
        minutes=options.minutes,
        jobs=options.jobs,
    )
    is_comparison = len(request.problems) > 1
    if options.draws and is_comparison:
        raise InputError("--draws saves one variant's draws. Name one --variant or --learner.")
    if options.summary and not (is_comparison or options.group):
        raise InputError("--summary sums up a --group or a comparison. Add one, or --variant all.")
    return request


def _report(
    setup: Setup, result: FitResult, headline: Lines, only_summary: bool, output: Output
) -> None:
    study = result.study
    output.tell(headline)
    if not output.wants("text"):
        output.notice(*map(str, distinct_bounds_and_priors(study)))
        for variant, warnings in result.warnings().items():
            output.notice(*(f"{variant}: {warning.title}." for warning in warnings))
    if output.wants("csv"):
        output.write_csv([_summary_table(study) if only_summary else _estimates(result, output)])
    if not (output.wants("json", "text") or output.wants_figure):
        return
    with output.progress("Simulating"):
        checks = result.behaviour_checks
    if output.wants("json"):
        estimates = _estimates(result, output)
        output.write_json(_json_head(setup, result), "" if only_summary else "fits", [estimates])
    if output.wants_figure:
        output.draw(result.picture(), setup.title)
    if output.wants("text"):
        lines = headline + fit_text.estimates_lines(study, output.width)
        lines += fit_text.behaviour_check_lines(study, checks, output.width, output.look.pen)
        output.show(lines)


def _estimates(result: FitResult, output: Output) -> Columns:
    with output.progress("Scoring"):
        return result.estimates


def _summary_table(study: StudyFit) -> Columns:
    return summary_columns(study.groups) if study.groups else comparison_columns(study.standings)


def _json_head(setup: Setup, result: FitResult) -> dict[str, object]:
    study = result.study
    head = json_head(setup) | {"parameters": setup.fixed, "comparison": study.standings}
    if len(study.variants) > 1:
        head["verdict"] = comparison_verdict(study.standings)
    if study.groups:
        head["sentences"] = {group.variant: sentences(group) for group in study.groups}
        head["summary"] = records(summary_columns(study.groups))
    head["behaviour"] = records(behaviour_check_columns(result.behaviour_checks))
    head["bounds_and_priors"] = result.bounds_and_priors()
    head["warnings"] = result.warnings()
    return head

"""`reward-lab fit` estimates people's parameters, and compares variants."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from reward_lab.api.fitting import (
    FitRequest,
    FitResult,
    comparison_columns,
    comparison_verdict,
    distinct_bounds_and_priors,
    fit,
    load_study,
)
from reward_lab.api.methods import methods_paragraph
from reward_lab.api.record import fit_record
from reward_lab.api.request import Setup
from reward_lab.charts.text import Lines, line
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.export import Columns, records
from reward_lab.engine.inference.behaviour_check import behaviour_check_columns
from reward_lab.engine.inference.group.report import summary_columns
from reward_lab.engine.inference.group.sentences import sentences
from reward_lab.engine.inference.study import StudyFit
from reward_lab.tui.app.drawing.text import wrapped
from reward_lab.tui.cli import fit_text
from reward_lab.tui.cli.destination import Destination
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import json_head, keywords_from


def main(options: Namespace) -> None:
    output = Output(options, figures=True)
    files_for_draws = [_file_for_draws(name, options.group, output) for name in options.draws]
    setup = load_study(
        options.scenario, options.data, keywords_from(options), options.by, options.within
    )
    request = _request(setup, options)
    output.notice(*setup.notes)
    with output.progress("Fitting"):
        result = fit(request)
        headline = fit_text.headline(result.study, output.width)  # it scores the variants
    _report(request, result, headline, options, output)
    if files_for_draws:
        with output.progress("Scoring the draws"):
            draws = result.draws_as_netcdf()
        output.write_files([draws], files_for_draws)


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
        by=options.by,
        contrasts=options.contrast,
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
    request: FitRequest, result: FitResult, headline: Lines, options: Namespace, output: Output
) -> None:
    setup, study, only_summary = request.setup, result.study, options.summary
    record: dict[str, object] = {}
    if options.methods or output.wants("json"):
        record = fit_record(request, result, _command_again(options))
        record["methods"] = methods_paragraph(study, record)
    if options.methods:
        headline = [*headline, *wrapped(str(record["methods"]), output.width)]
    output.tell(headline)
    if options.methods or not output.wants("text"):
        output.notice(*map(str, distinct_bounds_and_priors(study)))
        for variant, warnings in result.warnings().items():
            output.notice(*(f"{variant}: {warning.title}." for warning in warnings))
    if output.wants("csv"):
        output.write_csv([_summary_table(study) if only_summary else _estimates(result, output)])
    if options.methods and output.wants("text"):
        # In a file, the paragraph is alone and on one line, so that it can be pasted.
        output.show([line(str(record["methods"]))] if output.paths else headline)
    wants_tables = output.wants("text") and not options.methods
    if not (wants_tables or output.wants("json") or output.wants_figure):
        return
    with output.progress("Simulating"):
        checks = result.behaviour_checks
    if output.wants("json"):
        estimates = _estimates(result, output)
        output.write_json(
            _json_head(setup, result) | record, "" if only_summary else "fits", [estimates]
        )
    if output.wants_figure:
        output.draw(result.picture(), setup.title)
    if wants_tables:
        lines = headline + fit_text.estimates_lines(study, output.width)
        lines += fit_text.behaviour_check_lines(study, checks, output.width, output.look.pen)
        output.show(lines)


def _command_again(options: Namespace) -> str:
    """Return the command that prints this fit's JSON. It names no file that it would replace."""
    outputs = ArgumentParser(add_help=False, allow_abbrev=False)
    for name in "-o", "--format", "--draws", "--panel":
        outputs.add_argument(name)
    outputs.add_argument("--force", action="store_true")
    _, words = outputs.parse_known_args(options.words[1:])
    words.remove(options.scenario)  # it goes first, where --data cannot take it for a file
    return shlex.join(["reward-lab", "fit", options.scenario, *words, "--format", "json"])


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

"""`reward-lab check` says whether settings, data or a lesson are sound."""

from argparse import Namespace
from collections.abc import Sequence

from reward_lab.api.running import check
from reward_lab.charts.text import Lines, bold, line
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.export import as_columns
from reward_lab.engine.core.findings import Finding
from reward_lab.scenarios.lessons.course import builtin_lessons
from reward_lab.scenarios.loading import builtin_names
from reward_lab.tui.app.drawing.findings import report
from reward_lab.tui.cli.arguments import SETUP_OPTIONS
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.request import heading, json_head, setup_from

FOUND_A_PROBLEM = 1  # the exit status


def main(options: Namespace) -> int:
    output = Output(options)
    name = options.scenario
    if options.lesson or (name not in builtin_names() and _is_lesson(name)):
        findings = _check_lesson(options, output)
    else:
        if name in builtin_lessons():
            output.notice(f"This checks the scenario '{name}'. For the lesson, add --lesson.")
        findings = _check_scenario(options, output)
    return FOUND_A_PROBLEM if any(finding.level == "problem" for finding in findings) else 0


def _is_lesson(name: str) -> bool:
    from reward_lab.scenarios.lessons.loading import is_lesson

    return is_lesson(name)


def _check_scenario(options: Namespace, output: Output) -> list[Finding]:
    setup = setup_from(options)
    output.notice(*setup.experiment.notes(setup.data))  # the findings say how the data were read
    findings = check(setup)
    text = heading(setup, output.width) + report(findings, output.width, setup.data)
    _write(findings, json_head(setup), text, output)
    return findings


def _check_lesson(options: Namespace, output: Output) -> list[Finding]:
    # A scenario's check need not wait for these.
    from reward_lab.scenarios.lessons.loading import load_lesson
    from reward_lab.tui.course.lessons.review import review

    for option in SETUP_OPTIONS:
        if getattr(options, option.removeprefix("--")) not in (None, []):
            raise InputError(
                f"{options.scenario}: is a lesson, which has its own settings. Drop {option}."
            )
    lesson = load_lesson(options.scenario)
    findings = review(lesson)
    text = [line(bold(lesson.title)), [], *report(findings, output.width)]
    _write(findings, {"lesson": lesson.title}, text, output)
    return findings


def _write(
    findings: Sequence[Finding], head: dict[str, object], text: Lines, output: Output
) -> None:
    if output.wants("csv"):
        output.write_csv([as_columns(Finding._fields, findings)])
    if output.wants("json"):
        output.write_json(head | {"findings": findings})
    if output.wants("text"):
        output.show(text)

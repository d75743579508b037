"""The Check page: a verdict, how the data were read, and findings with reasons and remedies."""

from typing import Any

from reward_lab.charts.text import Lines, dim, line
from reward_lab.engine.checks import review
from reward_lab.engine.core.findings import Finding
from reward_lab.tui.app.drawing.findings import report
from reward_lab.tui.app.drawing.text import indented
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages.page import Page, Size
from reward_lab.tui.app.state.state import State


def _agents_check(state: State) -> Work[list[Finding]]:
    return Work("agents' check", review.of_agents, state.experiment, state.data)


def _data_check(state: State) -> Work[list[Finding]]:
    return Work("data check", review.of_data, state.experiment_to_fit, state.data)


def work(state: State, results: Results, size: Size) -> list[Work[Any]]:
    return [_agents_check(state), _data_check(state)] if state.data else [_agents_check(state)]


def draw(state: State, results: Results, size: Size) -> Lines:
    findings = [
        *results.cached("findings", review.of_settings, state.experiment, state.data),
        *(results.of(_agents_check(state)).latest or ()),
    ]
    if state.has_data_files:
        findings = [_about_the_sliders(finding) for finding in findings]
    if state.data:
        findings += results.of(_data_check(state)).latest or ()
    jobs = [results.of(check) for check in work(state, results, size)]
    for job in jobs:
        if job.error:
            findings.append(Finding("problem", "A check could not be made", job.error))
    lines = report(review.ranked(findings), size[0] - 2, state.data)
    if any(job.latest is None and not job.done for job in jobs):
        lines[0] = line(dim("Checking…"))  # in place of the verdict
    return indented(lines)


def _about_the_sliders(finding: Finding) -> Finding:
    """Beside real people, say that a finding about the settings tells nothing of them."""
    if finding.level == "note":
        return finding
    reason = f"This is about the sliders' values, not the people: f fits them. {finding.reason}"
    return finding._replace(title=f"At the sliders' values: {finding.title}", reason=reason)


PAGE = Page(
    draw,
    help="Findings about the settings and any data, each with its reason and remedy. ✗ is a "
    "problem, and ! a caution.",
    hints=(("Enter", "type", "enter"), ("t", "preset", "t"), ("r", "reset", "r")),
    work=work,
)

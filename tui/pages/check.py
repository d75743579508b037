"""Findings, each with its reason and remedy."""

from collections import Counter
from collections.abc import Sequence

from reward_lab.engine import checks
from reward_lab.engine.errors import counted
from reward_lab.engine.findings import Finding
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.text import Lines, Span, indented, line, wrapped
from reward_lab.tui.jobs import Jobs
from reward_lab.tui.pages import group
from reward_lab.tui.pages.page import Page
from reward_lab.tui.state.state import State

MARKS = {
    "problem": Span("✗ ", "bad bold"),
    "caution": Span("! ", "warn bold"),
    "note": Span("· ", "dim"),
}


def findings_lines(findings: Sequence[Finding], width: int) -> Lines:
    lines: Lines = []
    for finding in findings:
        mark = MARKS[finding.level]
        lines += wrapped(
            finding.title, width, "bold" if finding.level == "note" else mark.style, mark
        )
        for paragraph in finding.reason.split("\n"):
            lines += indented(wrapped(paragraph, width - 2), 2)
        lines += wrapped(finding.remedy, width, lead=Span("  → ", "accent"))
    return lines


def report(findings: Sequence[Finding], width: int) -> Lines:
    levels = Counter(finding.level for finding in findings)
    cautions = f", but {counted(levels['caution'], 'caution')}" * bool(levels["caution"])
    head = [] if levels["problem"] else [line(Span(f"✓ No problems found{cautions}.", "good bold"))]
    return head + findings_lines(findings, width)


def draw(state: State, jobs: Jobs, size: tuple[int, int], pen: Pen) -> Lines:
    found = checks.of_settings(state.experiment, state.data)
    if state.data:
        found += jobs.ask("data check", checks.of_data, state.unfitted, state.data).latest or []
    if state.task.moves and (agents := group.live(state, jobs).latest):
        found += checks.of_group(agents, state.scale.span)
    return indented(report(checks.ranked(found), size[0] - 2))


PAGE = Page(
    "Check",
    draw,
    "Findings about the settings and any data, each with its reason and remedy. ✗ is a problem, "
    "and ! a caution.",
    (("Enter", "type", "enter"), ("t", "preset", "t"), ("r", "reset", "r")),
)

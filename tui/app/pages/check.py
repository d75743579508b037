"""A verdict, how the data were read, and findings with their reasons and remedies."""

from collections import Counter
from collections.abc import Sequence

from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.engine.checks import review
from reward_lab.engine.core.dataset import Dataset, Fact
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.findings import Finding
from reward_lab.tui.app.drawing.text import beside, indented, wrapped
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.pages.page import Page
from reward_lab.tui.app.state.state import State

WIDEST, NARROWEST_TOPIC = 96, 13
MOST_HEADLINES = 3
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


def verdict(findings: Sequence[Finding]) -> Line:
    levels = Counter(finding.level for finding in findings)
    cautions = counted(levels["caution"], "caution") if levels["caution"] else ""
    if levels["problem"]:
        words = " and ".join(filter(None, (counted(levels["problem"], "problem"), cautions)))
        return line(Span(f"✗ {words}.", "bad bold"), " Each is explained below.")
    return line(Span(f"✓ No problems found{cautions and f', but {cautions}'}.", "good bold"))


def account_table(account: Sequence[Fact], width: int) -> Lines:
    """How the data were read. What the file did not prove is marked."""
    topics = min(max(len(fact.topic) for fact in account), max(width // 5, NARROWEST_TOPIC))
    lines = [line(bold("How the data were read"))]
    for topic, text, doubtful in account:
        mark = Span("? ", "warn bold") if doubtful else Span("  ")
        left = wrapped(topic, topics + 2, "dim", mark)
        if max(map(len, topic.split()), default=0) > topics:  # a file's name has a row to itself
            lines, left = lines + wrapped(topic, width, "dim", mark), []
        right = wrapped(text, width - topics - 4, "warn" * doubtful)
        lines += beside(left, topics + 2, [[dim("│ "), *row] for row in right])
    if any(fact.doubtful for fact in account):
        lines.append(line(Span("? ", "warn bold"), dim("was assumed: the file does not prove it.")))
    return lines


def report(findings: Sequence[Finding], width: int, data: Dataset | None = None) -> Lines:
    """The verdict, how any data were read, and then each finding."""
    width = min(width, WIDEST)
    if data is None or not data.account:
        return [verdict(findings), *findings_lines(findings, width)]
    urgent = [finding for finding in findings if finding.level != "note"][:MOST_HEADLINES]
    others = [finding for finding in findings if finding != review.account_note(data)]
    return [
        verdict(findings),
        *(row for f in urgent for row in wrapped(f.title, width, MARKS[f.level].style, Span("  "))),
        *account_table(data.account, width),
        [],
        *findings_lines(others, width),
    ]


def _of_sliders(finding: Finding) -> Finding:
    if finding.level == "note":
        return finding
    reason = f"This is about the sliders' values, not the people: f fits them. {finding.reason}"
    return finding._replace(title=f"At the sliders' values: {finding.title}", reason=reason)


def draw(state: State, jobs: Jobs, size: tuple[int, int]) -> Lines:
    found = [*jobs.now("findings", review.of_settings, state.experiment, state.data)]
    asked = [jobs.ask("agents' check", review.of_agents, state.experiment, state.data)]
    if state.scenario.source.files:  # these say nothing of the people
        found = [_of_sliders(finding) for finding in [*found, *(asked[0].latest or ())]]
    else:
        found += asked[0].latest or ()
    if state.data:
        asked.append(jobs.ask("data check", review.of_data, state.unfitted, state.data))
    found += [finding for job in asked[1:] for finding in job.latest or ()]
    found += [Finding("problem", "A check could not be made", j.error) for j in asked if j.error]
    lines = report(review.ranked(found), size[0] - 2, state.data)
    if any(job.latest is None and not job.done for job in asked):
        lines[0] = line(dim("Checking…"))
    return indented(lines)


PAGE = Page(
    draw,
    "Findings about the settings and any data, each with its reason and remedy. ✗ is a problem, "
    "and ! a caution.",
    (("Enter", "type", "enter"), ("t", "preset", "t"), ("r", "reset", "r")),
)

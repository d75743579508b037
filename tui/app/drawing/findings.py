"""This module writes findings as text, for the Check page and for the commands."""

from collections import Counter
from collections.abc import Sequence

from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.engine.checks import review
from reward_lab.engine.core.dataset import Dataset, Fact
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.findings import Finding
from reward_lab.tui.app.drawing.text import beside, indented, wrapped

WIDEST_REPORT, NARROWEST_TOPIC = 96, 13  # columns
MOST_HEADLINES = 3
LEVEL_SIGNS = {
    "problem": Span("✗ ", "bad bold"),
    "caution": Span("! ", "warn bold"),
    "note": Span("· ", "dim"),
}
ASSUMED_SIGN = Span("? ", "warn bold")


def report(findings: Sequence[Finding], width: int, data: Dataset | None = None) -> Lines:
    """Return the verdict, how any data were read, and then each finding."""
    width = min(width, WIDEST_REPORT)
    if data is None or not data.account:
        return [_verdict(findings), *findings_lines(findings, width)]
    # The table about the data is long, so the gravest findings are named above it.
    headlines: Lines = []
    for finding in [f for f in findings if f.level != "note"][:MOST_HEADLINES]:
        headlines += wrapped(finding.title, width, LEVEL_SIGNS[finding.level].style, Span("  "))
    others = [finding for finding in findings if finding != review.account_note(data)]
    table = _how_data_were_read(data.account, width)
    return [_verdict(findings), *headlines, *table, [], *findings_lines(others, width)]


def findings_lines(findings: Sequence[Finding], width: int) -> Lines:
    """Return each finding's title, reason and remedy."""
    lines: Lines = []
    for finding in findings:
        sign = LEVEL_SIGNS[finding.level]
        style = "bold" if finding.level == "note" else sign.style
        lines += wrapped(finding.title, width, style, sign)
        for paragraph in finding.reason.split("\n"):
            lines += indented(wrapped(paragraph, width - 2), 2)
        lines += wrapped(finding.remedy, width, lead=Span("  → ", "accent"))
    return lines


def _verdict(findings: Sequence[Finding]) -> Line:
    counts = Counter(finding.level for finding in findings)
    problems, cautions = (
        counted(counts["problem"], "problem"),
        counted(counts["caution"], "caution"),
    )
    if counts["problem"]:
        words = f"{problems} and {cautions}" if counts["caution"] else problems
        return line(Span(f"✗ {words}.", "bad bold"), " Each is explained below.")
    words = f"No problems found, but {cautions}" if counts["caution"] else "No problems found"
    return line(Span(f"✓ {words}.", "good bold"))


def _how_data_were_read(facts: Sequence[Fact], width: int) -> Lines:
    """Return a table of topics and facts. What the file did not prove is marked."""
    longest = max(len(fact.topic) for fact in facts)
    topic_width = min(longest, max(width // 5, NARROWEST_TOPIC))
    lines = [line(bold("How the data were read"))]
    for topic, text, doubtful in facts:
        sign = ASSUMED_SIGN if doubtful else Span("  ")
        left = wrapped(topic, topic_width + 2, "dim", sign)
        if any(len(word) > topic_width for word in topic.split()):
            lines += wrapped(topic, width, "dim", sign)  # a file's name has a row to itself
            left = []
        right = wrapped(text, width - topic_width - 4, "warn" if doubtful else "")
        lines += beside(left, topic_width + 2, [[dim("│ "), *row] for row in right])
    if any(fact.doubtful for fact in facts):
        lines.append(line(ASSUMED_SIGN, dim("was assumed: the file does not prove it.")))
    return lines

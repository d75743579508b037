"""What a page shows until its result arrives."""

from typing import Any

from reward_lab.charts.text import Lines, Span, dim, line
from reward_lab.tui.app.drawing.text import indented, wrapped
from reward_lab.tui.app.jobs import Job


def waiting(job: Job[Any], doing: str, width: int) -> Lines:
    if job.error:
        return [[], *indented(wrapped(job.error, width - 2, "bad"))]
    lines = [[], line(f" {doing}…"), []]
    if job.progress is None:
        lines.append(line(dim(" The first time takes a few seconds.")))
    else:
        done = round(job.progress * 30)
        lines.append(
            line(" ", Span("█" * done, "accent"), dim("░" * (30 - done)), f" {job.progress:.0%}")
        )
    return [*lines, line(dim(" You can carry on meanwhile."))]

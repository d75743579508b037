"""True against recovered parameters, and which variant wins."""

import numpy as np

from reward_lab.engine.behaviour import like_data
from reward_lab.engine.recover import Recovery, recover
from reward_lab.tui.drawing.chart import Curve, axis, plot
from reward_lab.tui.drawing.grid import GUTTER, rounded_out
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.text import Lines, bold, dim, indented, line, number, table
from reward_lab.tui.jobs import Job, Jobs
from reward_lab.tui.pages.page import Page
from reward_lab.tui.pages.waiting import waiting
from reward_lab.tui.state.state import State

AGENTS = 40


def summary(result: Recovery, names: dict[str, str] | None = None) -> Lines:
    rows = [
        [
            (names or {}).get(row.parameter, row.parameter),
            number(row.correlation, 2),
            number(row.bias, 2, signed=True),
            number(row.rmse, 2),
            row.verdict,
        ]
        for row in result.summary()
        if names is None or row.parameter in names
    ]
    return table(["", "correlation", "bias", "rmse", "recovery"], rows, left=(0, 4))


def scatter(result: Recovery, name: str, size: tuple[int, int], pen: Pen) -> Lines:
    true, found = result.true[name], result.recovered[name]
    x_limits = rounded_out(*result.ranges[name])
    y_limits = rounded_out(min(x_limits[0], found.min()), max(x_limits[1], found.max()))
    diagonal = np.array(x_limits)
    # Single braille dots are too faint to count.
    points = [
        Curve(diagonal, diagonal, "dim", mark="."),
        Curve(true, found, "accent", joined=False),
    ]
    return [
        line(" " * GUTTER, bold(name), dim(" as fitted")),
        *plot(
            points, (size[0], size[1] - 2), "hd" if pen == "braille" else pen, x_limits, y_limits
        ),
        axis(x_limits, size[0], "true"),
    ]


def confusions(result: Recovery) -> Lines:
    lines = [
        line(bold("Can the variants be told apart?")),
        line(dim("Each row's agents came from that variant.")),
    ]
    numbers = [str(number + 1) for number in range(len(result.variants))]
    for criterion, matrix in result.confusion.items():
        rows = [
            [f"{number} {name}", *(f"{count / result.agents:.0%}" for count in counts)]
            for number, name, counts in zip(numbers, result.variants, matrix, strict=True)
        ]
        lines += table(
            ["wins by evidence →", *numbers, "too close"]
            if criterion == "evidence"
            else [f"best by {criterion.upper()} →", *numbers],
            rows,
        )
    return lines


def _recovery(state: State, jobs: Jobs) -> Job[Recovery]:
    experiment = like_data(state.unfitted, state.data)
    return jobs.ask("recover", recover, experiment, (), {}, AGENTS)


def draw(state: State, jobs: Jobs, size: tuple[int, int], pen: Pen = "braille") -> Lines:
    """The confusion matrices come below, to be scrolled to."""
    job = _recovery(state, jobs)
    if (result := job.result) is None:
        return waiting(job, f"Simulating and fitting {AGENTS} agents of each variant", size[0])
    head = line(
        " ", bold(result.variants[0]), dim(f": {result.agents} agents, {result.trials} trials each")
    )
    names = {p.name: p.short for p in state.sliders}
    lines = [head, *indented(summary(result, names))]
    if state.slider.name in result.true:
        lines += scatter(
            result, state.slider.name, (size[0], min(size[1] - len(lines) - 1, 14)), pen
        )
    return lines if state.framing else lines + indented(confusions(result))


PAGE = Page(
    "Recover",
    draw,
    "Agents with known parameters do the task and are fitted. Bias is the mean of fitted minus "
    "true values, and rmse the typical miss. The scatter shows the slider in focus.",
    (("n/b", "scroll", "n"), ("d", "new draws", "d")),
)

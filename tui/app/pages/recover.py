"""True against recovered parameters, and which variant wins."""

from reward_lab.charts.picture import Note, Picture, Row, Sized, Stack, tiled
from reward_lab.charts.recovery import scatter_chart
from reward_lab.charts.text import Lines, bold, dim, line, number
from reward_lab.engine.inference.recovery import CRITERIA, LEARNERS_ONLY, RecoveryStudy, recover
from reward_lab.engine.simulation.behaviour import like_data
from reward_lab.tui.app.drawing.text import indented, length, table
from reward_lab.tui.app.jobs import Jobs
from reward_lab.tui.app.pages.fit import ROOMY
from reward_lab.tui.app.pages.page import Page, Size
from reward_lab.tui.app.pages.waiting import waiting
from reward_lab.tui.app.state.state import State

AGENTS = 40
_CRITERIA = {
    "evidence": "by evidence",
    "aic": "by AIC",
    "bic": "by BIC",
    LEARNERS_ONLY: "BIC, learners only",
}


def summary(result: RecoveryStudy, names: dict[str, str], in_group: bool = False) -> Lines:
    rows = [
        [
            names[row.parameter],
            number(row.correlation, 2),
            number(row.bias, 2, signed=True),
            number(row.rmse, 2),
            row.verdict,
        ]
        for row in result.summary(in_group)
        if row.parameter in names
    ]
    return table(["", "correlation", "bias", "rmse", "recovery"], rows, left=(0, 4))


def confusions(result: RecoveryStudy, most: int = len(CRITERIA)) -> Lines:
    if len(result.variants) < 2:
        return []
    lines = [
        line(bold("Can the variants be told apart?")),
        line(dim("Each row's agents came from that variant.")),
    ]
    numbers = [str(number + 1) for number in range(len(result.variants))]
    for criterion, matrix in list(result.confusion.items())[:most]:
        rows = [
            [f"{number} {name}", *(f"{count / result.agents:.0%}" for count in counts)]
            for number, name, counts in zip(numbers, result.variants, matrix, strict=False)
        ]
        header = [f"{_CRITERIA[criterion]} →", *numbers, "too close"][: len(rows[0])]
        lines += [[]] * (criterion != "evidence") + table(header, rows)
    return lines


def draw(state: State, jobs: Jobs, size: Size) -> Picture:
    """In a small terminal the confusion matrices come below, to be scrolled to."""
    experiment = like_data(state.unfitted, state.data)
    job = jobs.ask("recover", recover, experiment, (), {}, AGENTS)
    if (result := job.result) is None:
        return waiting(job, f"Simulating and fitting {AGENTS} agents of each variant", size[0])
    prefix = f"{experiment.learner.name}." * (len(experiment.learners) > 1)
    offered = {parameter.name for parameter in state.sliders}
    own = {prefix + p.name: p for p in result.parameters if prefix + p.name in offered}
    head = line(
        " ", bold(result.variants[0]), dim(f": {result.agents} agents, {result.trials} trials each")
    )
    numbers = [head, *indented(summary(result, {p.name: p.short for p in own.values()}))]
    if size[0] >= ROOMY[0] and size[1] >= ROOMY[1] and len(own) > 1 and not state.projector:
        told = [] if state.framing else confusions(result, 1)
        charts = [scatter_chart(result, parameter) for parameter in own.values()]
        top = Row([Sized(numbers, cells=max(map(length, numbers)) + 3), told])
        return Stack([top, Note(result.origin), tiled(charts, min(len(charts), 3))])
    parts: list[Picture] = [numbers]
    if parameter := own.get(state.slider.name):
        rows = max(min(size[1] - len(numbers) - 1, 16), 6)
        parts.append(Sized(scatter_chart(result, parameter), cells=rows))
    if not state.framing:
        parts += [indented(confusions(result)), [[]], Note(result.origin)]
    return Stack(parts)


PAGE = Page(
    draw,
    "Agents with known parameters do the task and are fitted. Bias is the mean of fitted minus "
    "true values, rmse the typical miss, and r the correlation. An agent counts for a variant "
    "only if its evidence wins by ln 3; the rest are too close to call.",
    (("n/b", "scroll", "n"), ("d", "new draws", "d")),
)

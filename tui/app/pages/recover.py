"""The Recover page draws true against fitted parameters, and says which variant wins."""

from typing import Any

from reward_lab.api.fitting import RecoverRequest, recover
from reward_lab.api.request import Setup
from reward_lab.charts.picture import Note, Picture, Row, Sized, Stack, tiled
from reward_lab.charts.recovery import recovery_picture, scatter_chart
from reward_lab.charts.text import Lines, bold, dim, line, number
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.inference.comparison import short_verdict
from reward_lab.engine.inference.recovery import LEARNERS_ONLY, RecoveryStudy
from reward_lab.engine.simulation.behaviour import matched_to_data
from reward_lab.tui.app.drawing.text import indented, length, table
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages.page import Page, Size, is_roomy, waiting
from reward_lab.tui.app.state.state import State

AGENTS = 40
FEWEST_CHART_ROWS, MOST_CHART_ROWS = 6, 16
CRITERION_HEADINGS = {
    "predictive": "by prediction",
    "evidence": "by evidence",
    "aic": "by AIC",
    "bic": "by BIC",
    LEARNERS_ONLY: "BIC, learners only",
}
USUAL_MATRICES = 3  # the leading score's, AIC's and BIC's


def summary(result: RecoveryStudy, names: dict[str, str], in_group: bool = False) -> Lines:
    """Return a row for each parameter in `names`, which maps it to the name that is shown."""
    rows = [
        [
            names[row.parameter],
            number(row.rank_correlation, 2),
            number(row.correlation, 2),
            number(row.bias, 2, signed=True),
            number(row.rmse, 2),
            row.verdict,
        ]
        for row in result.summary(in_group)
        if row.parameter in names
    ]
    return table(["", "rank r", "r", "bias", "rmse", "recovery"], rows, left=(0, 5))


def runaways(result: RecoveryStudy) -> list[str]:
    sentences = map(result.runaway_sentence, result.parameters)
    return [sentence for sentence in sentences if sentence]


def verdicts(result: RecoveryStudy) -> Lines:
    """Return what `fit` would say of each variant's agents."""
    if len(result.variants) < 2:
        return []
    rows = [
        [name, short_verdict(comparison)]
        for name, comparison in zip(result.variants, result.comparisons, strict=True)
    ]
    header = ["the true variant", f"its {result.agents} agents together"]
    return [line(bold("Can the variants be told apart?")), *table(header, rows, left=(0, 1))]


def confusions(result: RecoveryStudy, most: int = USUAL_MATRICES) -> Lines:
    """Return the verdicts, and then the first `most` confusion matrices."""
    if len(result.variants) < 2:
        return []
    numbers = [str(place) for place in range(1, len(result.variants) + 1)]
    labels = [f"{place} {name}" for place, name in zip(numbers, result.variants, strict=True)]
    key = line(dim("Each agent alone. A row is the true variant."))
    lines = [*verdicts(result), [], key]
    for criterion, matrix in list(result.confusion.items())[:most]:
        rows = [
            [label, *(f"{count / result.agents:.0%}" for count in counts)]
            for label, counts in zip(labels, matrix, strict=False)
        ]
        header = [f"{CRITERION_HEADINGS[criterion]} →", *numbers, "too close"]
        lines += [*table(header[: len(rows[0])], rows), []]
    return lines[:-1]


def _recovery(state: State) -> Work[RecoveryStudy]:
    setup = Setup(matched_to_data(state.experiment_to_fit, state.data))
    return Work("recover", recover, RecoverRequest(setup, agents=AGENTS))


def work(state: State, results: Results, size: Size) -> list[Work[Any]]:
    return [_recovery(state)]


def _figure(state: State, results: Results) -> Picture:
    job = results.of(_recovery(state))
    return recovery_picture(job.result) if job.result else Note(job.error or "", "bad")


def draw(state: State, results: Results, size: Size, compare_variants: bool = True) -> Picture:
    """Draw the page. In a small terminal the confusion matrices come below, to be scrolled to."""
    job = results.of(_recovery(state))
    result = job.result
    if result is None:
        return waiting(job, f"Simulating and fitting {AGENTS} agents of each variant", size[0])
    by_slider = _with_sliders(state, result)
    about = dim(f": {result.agents} agents, {result.trials} trials each")
    names = {parameter.name: parameter.slider_name for parameter in by_slider.values()}
    numbers = [line(" ", bold(result.variants[0]), about), *indented(summary(result, names))]
    if is_roomy(state, size) and len(by_slider) > 1:
        beside = verdicts(result) if compare_variants else []
        charts = [scatter_chart(result, parameter) for parameter in by_slider.values()]
        top = Row([Sized(numbers, cells=max(map(length, numbers)) + 3), beside])
        notes = Note(" ".join([*runaways(result), result.origin]))
        return Stack([top, notes, tiled(charts, min(len(charts), 3))])
    parts: list[Picture] = [numbers]
    if parameter := by_slider.get(state.slider.name):
        rows = max(min(size[1] - len(numbers) - 1, MOST_CHART_ROWS), FEWEST_CHART_ROWS)
        parts.append(Sized(scatter_chart(result, parameter), cells=rows))
    if compare_variants:
        parts += [Note(sentence, "warn") for sentence in runaways(result)]
        parts += [indented(confusions(result)), [[]], Note(result.origin)]
    return Stack(parts)


def _with_sliders(state: State, result: RecoveryStudy) -> dict[str, Parameter]:
    """Return the parameters by their sliders' names, which have a prefix among several learners."""
    experiment = state.experiment
    prefix = f"{experiment.learner.name}." if len(experiment.learners) > 1 else ""
    sliders = {parameter.name for parameter in state.sliders}
    named = {prefix + parameter.name: parameter for parameter in result.parameters}
    return {name: parameter for name, parameter in named.items() if name in sliders}


PAGE = Page(
    draw,
    "Agents with known parameters do the task and are fitted. r is the correlation of their true "
    "and fitted values. Rank r compares only their order, so a few wild fits cannot decide it, and "
    "recovery is judged by it. Bias is the mean of fitted minus true values, and rmse is the "
    "typical miss. An agent counts for a variant that makes its choices 3 times as likely as any "
    "other variant does. The rest are too close to call.",
    (("n/b", "scroll", "n"), ("d", "new draws", "d")),
    work=work,
    figure=_figure,
)

"""The pictures of `recover`: fitted values against true ones, and which variant wins."""

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, HeatMap, Point, round_limits
from reward_lab.charts.picture import Note, Picture, Stack, tiled
from reward_lab.charts.text import number
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.inference.comparison import short_verdict
from reward_lab.engine.inference.recovery import RecoveryStudy

EDGE_ROOM = 0.1  # of the y axis, between the other fits and those that ran away


def scatter_chart(result: RecoveryStudy, parameter: Parameter, labelled: bool = False) -> Chart:
    """Draw each agent's fitted value against its true one. `labelled` names the kinds of dot."""

    def label(text: str) -> str:
        return text if labelled else ""

    name = parameter.name
    true, found = result.true[name], result.recovered[name]
    across = round_limits([result.ranges[name]])
    diagonal = np.array(across)
    curves = [Curve(diagonal, diagonal, "dim", label("exact"), key="diagonal", kind="dashed")]
    # A few fits at a distant bound would flatten the rest, so they wait at the edge.
    ran_away = found.clip(*result.fences(name, found)) != found
    heights = None
    if ran_away.any():
        x, y = true[ran_away], found[ran_away]
        curves.append(Curve(x, y, "warn", "ran away", key="beyond", kind="dots", glyph="×"))
        found = np.where(ran_away, np.nan, found)
        low, high = round_limits(
            [diagonal, found, result.group.means[name] if result.group else []]
        )
        room = EDGE_ROOM * (high - low)
        heights = low - room * (y < low).any(), high + room * (y > high).any()
    rows = result.summary()
    if result.group:
        rows += result.summary(in_group=True)
        in_group = result.group.means[name]
        curves += [
            Curve(true, found, "", label("alone"), key=name, kind="dots", glyph="○"),
            Curve(true, in_group, "accent", label("group"), key="group", kind="dots"),
        ]
    else:
        curves.append(Curve(true, found, "accent", label("agent"), key=name, kind="dots"))
    correlations = [number(row.rank_correlation, 2) for row in rows if row.parameter == name]
    return Chart(
        curves,
        x=Axis(f"true {parameter.symbol}", across, whole=parameter.integer, short="true"),
        y=Axis(f"fitted {parameter.symbol}", heights, whole=parameter.integer),
        title=f"{parameter.proper_name}, rank r = {' → '.join(correlations)}",
        key=name,
    )


def _confusion_matrix(result: RecoveryStudy) -> HeatMap:
    """Draw the confusion matrix of the leading score, with the first true variant on top."""
    criterion, counts = next(iter(result.confusion.items()))
    score = "prediction" if criterion == "predictive" else criterion
    shares = counts / result.agents
    names, count = [*result.variants, "too close"], len(result.variants)
    return HeatMap(
        shares=np.flipud(shares).T,
        across=range(count + 1),
        up=range(count),
        x=Axis(f"the variant that wins by {score}", names=dict(enumerate(names))),
        y=Axis("the true variant", names=dict(enumerate(reversed(result.variants)))),
        scale=("no agent", "every agent"),
        title="Can the variants be told apart?",
        marks=[
            Point(across, count - 1 - row, f"{share:.0%}", glyph="")
            for (row, across), share in np.ndenumerate(shares)
        ],
        key="confusion",
    )


def recovery_picture(result: RecoveryStudy) -> Picture:
    """Return the figure of `recover`: a chart for each parameter, and any confusion matrix."""
    charts = [
        scatter_chart(result, parameter, labelled=index == 0)
        for index, parameter in enumerate(result.parameters)
    ]
    head = (
        f"{result.agents} {result.variants[0]} agents, {result.trials} trials each. {result.origin}"
    )
    parts: list[Picture] = [Note(head), tiled(charts, min(len(charts), 3))]
    sentences = map(result.runaway_sentence, result.parameters)
    parts += [Note(sentence, "warn") for sentence in sentences if sentence]
    if len(result.variants) > 1:
        verdicts = [
            f"If {name} is true: {short_verdict(comparison)}."
            for name, comparison in zip(result.variants, result.comparisons, strict=True)
        ]
        together = f"All {result.agents} agents were also compared together. {' '.join(verdicts)}"
        parts += [_confusion_matrix(result), Note(together, "")]
    return Stack(parts)

"""True against recovered parameters, and which variant wins."""

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, HeatMap, Point
from reward_lab.charts.picture import Note, Picture, Stack, tiled
from reward_lab.charts.scales import holding
from reward_lab.charts.text import number
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.inference.comparison import short_verdict
from reward_lab.engine.inference.recovery import RecoveryStudy


def scatter_chart(result: RecoveryStudy, parameter: Parameter, labelled: bool = False) -> Chart:
    """Draw each agent's fitted value against its true one. `labelled` names the kinds of dot."""

    def label(text: str) -> str:
        return text if labelled else ""

    name = parameter.name
    true, found = result.true[name], result.recovered[name]
    across = holding([result.ranges[name]])
    diagonal = np.array(across)
    curves = [Curve(diagonal, diagonal, "dim", label("exact"), "diagonal", "dashed")]
    # A few fits at a distant bound would flatten the rest, so they wait at the edge.
    shown = found.clip(*result.fences(name, found))
    ran_away = shown != found
    if ran_away.any():
        curves.append(
            Curve(true[ran_away], shown[ran_away], "warn", "ran away", "beyond", "dots", glyph="×")
        )
        found = np.where(ran_away, np.nan, found)
    rows = result.summary()
    if result.group:
        rows += result.summary(in_group=True)
        curves += [
            Curve(true, found, "", label("alone"), name, "dots", glyph="○"),
            Curve(true, result.group.means[name], "accent", label("group"), "group", "dots"),
        ]
    else:
        curves.append(Curve(true, found, "accent", label("agent"), name, "dots"))
    correlations = [number(row.rank_correlation, 2) for row in rows if row.parameter == name]
    return Chart(
        curves,
        Axis(f"true {parameter.symbol}", across, parameter.integer, short="true"),
        Axis(f"fitted {parameter.symbol}", whole=parameter.integer),
        f"Fitted {parameter.short}, rank r = {' → '.join(correlations)}",
        key=name,
    )


def confusion_cells(result: RecoveryStudy) -> HeatMap:
    """Draw the confusion matrix of the leading score."""
    criterion, counts = next(iter(result.confusion.items()))
    score = "prediction" if criterion == "predictive" else criterion
    shares = counts / result.agents
    names, count = [*result.variants, "too close"], len(result.variants)
    return HeatMap(
        shares[::-1].T,
        range(count + 1),
        range(count),
        Axis(f"the variant that wins by {score}", names=dict(enumerate(names))),
        Axis("the true variant", names=dict(enumerate(result.variants[::-1]))),
        ("no agent", "every agent"),
        "Can the variants be told apart?",
        [
            Point(across, count - 1 - row, f"{share:.0%}", glyph="")
            for (row, across), share in np.ndenumerate(shares)
        ],
        "confusion",
    )


def recovery_picture(result: RecoveryStudy) -> Picture:
    charts = [
        scatter_chart(result, p, labelled=p is result.parameters[0]) for p in result.parameters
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
        parts += [confusion_cells(result), Note(together, "")]
    return Stack(parts)

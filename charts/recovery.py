"""True against recovered parameters, and which variant wins."""

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, HeatMap, Point
from reward_lab.charts.picture import Note, Picture, Stack, tiled
from reward_lab.charts.scales import holding
from reward_lab.charts.text import number
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.inference.recovery import RecoveryStudy


def scatter_chart(result: RecoveryStudy, parameter: Parameter, labelled: bool = False) -> Chart:
    name = parameter.name
    true, found = result.true[name], result.recovered[name]
    across = holding([result.ranges[name]])
    diagonal = np.array(across)
    curves = [Curve(diagonal, diagonal, "dim", "exact" * labelled, "diagonal", "dashed")]
    # A few fits at a distant bound would flatten the rest, so they wait at the edge.
    reach = max(across[1] - across[0], 1.5 * np.ptp(np.quantile(found, (0.1, 0.9))))
    shown = found.clip(
        min(across[0], np.median(found)) - reach, max(across[1], np.median(found)) + reach
    )
    if (beyond := shown != found).any():
        curves.append(
            Curve(true[beyond], shown[beyond], "warn", "beyond", "beyond", "dots", glyph="×")
        )
        found = np.where(beyond, np.nan, found)
    if result.group:
        curves += [
            Curve(true, found, "", "alone" * labelled, name, "dots", glyph="○"),
            Curve(true, result.group.means[name], "accent", "group" * labelled, "group", "dots"),
        ]
    else:
        curves.append(Curve(true, found, "accent", "agent" * labelled, name, "dots"))
    correlations = [
        number(row.correlation, 2)
        for in_group in (False, True)[: 1 + bool(result.group)]
        for row in result.summary(in_group)
        if row.parameter == name
    ]
    return Chart(
        curves,
        Axis(f"true {parameter.symbol}", across, parameter.integer, short="true"),
        Axis(f"fitted {parameter.symbol}", whole=parameter.integer),
        f"{parameter.short} as fitted, r = {' → '.join(correlations)}",
        key=name,
    )


def confusion_cells(result: RecoveryStudy) -> HeatMap:
    shares = result.confusion["evidence"] / result.agents
    names, count = [*result.variants, "too close"], len(result.variants)
    return HeatMap(
        shares[::-1].T,
        range(count + 1),
        range(count),
        Axis("the variant that wins by evidence", names=dict(enumerate(names))),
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
    confusion = [confusion_cells(result)] if len(result.variants) > 1 else []
    return Stack([Note(head), tiled(charts, min(len(charts), 3)), *confusion])

"""The picture of a plan: each design's power against the number of people."""

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Level, Mark, Point
from reward_lab.charts.picture import Note, Picture, Stack
from reward_lab.engine.inference.planning.plan import Plan
from reward_lab.engine.inference.planning.power import FEWEST_PEOPLE, WANTED_POWER

POINTS = 40  # along each curve
_STYLES = ("accent", "orange", "green", "purple", "blue", "yellow", "warn", "bad")


def plan_picture(plan: Plan) -> Picture:
    """Return the plan's answer, over its chart and what it assumed."""
    first, *others = plan.sentences()
    cautions = [Note(f"{finding.title}.", "warn") for finding in plan.findings()]
    return Stack(
        [
            Note(" ".join([first, *others]), "bold"),
            power_chart(plan),
            *cautions,
            Note(" ".join(plan.assumptions())),
        ]
    )


def power_chart(plan: Plan) -> Chart:
    """Chart a curve for each design, and a dashed one for perfect measurement."""
    most = max([*plan.people, *(one.needed or 0 for one in plan.curves if len(plan.people) < 3)])
    sizes = np.unique(np.geomspace(FEWEST_PEOPLE, max(most, 10), POINTS).round().astype(int))
    curves = []
    if plan.effect.difference:
        for one in plan.best_of_each_population:
            perfect = [max(one.perfect.power(size), one.estimate.power(size)) for size in sizes]
            curves.append(Curve(sizes, np.array(perfect), "dim", "perfect", kind="dashed"))
    marks: list[Mark] = [Level(WANTED_POWER)]
    for one, style in zip(plan.curves, _STYLES, strict=False):
        powers = np.array([one.estimate.power(size) for size in sizes])
        curves.append(Curve(sizes, powers, style, plan.label(one), key="power"))
        if one.needed and one.needed <= sizes[-1]:
            marks.append(Point(one.needed, WANTED_POWER, style=style, key="needed"))
    effect = plan.effect
    difference = f"{effect.difference:g}".replace("-", "−")
    return Chart(
        curves,
        x=Axis(plan.unit, (0, sizes[-1]), whole=True),
        y=Axis("power", (0, 1)),
        title=f"Power to find a difference of {difference} in {effect.parameter.symbol}",
        marks=marks,
        key="plan",
    )

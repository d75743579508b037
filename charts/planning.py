"""The picture of a plan: each design's power against the number of people."""

from reward_lab.charts.chart import Axis, Chart, Curve, Level, Mark, Point
from reward_lab.charts.picture import Note, Picture, Stack
from reward_lab.engine.inference.planning.plan import Plan
from reward_lab.engine.inference.planning.power import WANTED_POWER

_STYLES = ("accent", "orange", "green", "purple", "text", "yellow", "warn", "bad")


def plan_picture(plan: Plan) -> Picture:
    """Return the plan's answer, over its chart and what it assumed."""
    answers = [Note(sentence, "bold") for sentence in plan.answers()]
    cautions = [Note(f"{finding.title}.", "warn") for finding in plan.findings()]
    caption = Note(" ".join([*plan.advice(), *plan.assumptions()]))
    return Stack([*answers, power_chart(plan), *cautions, caption])


def power_chart(plan: Plan) -> Chart:
    """Chart a curve for each design, and a dashed one for perfect measurement."""
    sizes, powers, perfect = plan.lines
    curves = [
        Curve(sizes, line, "dim", "perfect measurement", kind="dashed") for line in perfect.values()
    ]
    marks: list[Mark] = [Level(WANTED_POWER, f"{WANTED_POWER:.0%}")]
    for one, style in zip(plan.curves, _STYLES, strict=False):
        curves.append(Curve(sizes, powers[one], style, plan.label(one), key="power"))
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

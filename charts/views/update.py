"""One update, drawn: the old value, the reward, the gap between them, and the step taken."""

from dataclasses import replace

from reward_lab.charts.chart import Axis, Chart, Gap, Interval, Mark, Point
from reward_lab.charts.names import Thing
from reward_lab.charts.text import brief, number
from reward_lab.charts.views.view import Update
from reward_lab.engine.core.parameters import Range

NUMBER_LINE_ROWS = 4
_TOP, _GAP, _STEP = 2, 1, 0


def _labels(update: Update) -> dict[str, str]:
    _, before, reward, after = update
    places = 3 if max(abs(before), abs(reward)) < 10 else 1
    return {
        "before": f"old {number(before, places)}",
        "reward": f"reward {brief(reward)}",
        "gap": number(reward - before, places, signed=True),
        "step": number(after - before, places, signed=True),
        "after": f"new {number(after, places)}",
    }


def number_line(update: Update, thing: Thing, limits: Range) -> Chart:
    """Sideways, since a usual step is less than one row high but several columns wide."""
    (_, before, reward, after), labels = update, _labels(update)
    marks: list[Mark] = [
        Point(
            before, _TOP, labels["before"], thing.style, "before", "○", leftward=before <= reward
        ),
        Point(reward, _TOP, labels["reward"], "text", "reward", leftward=reward < before),
        Interval(before, reward, _GAP, label=labels["gap"], style="warn", key="gap"),
        Interval(
            before, after, _STEP, label=labels["step"], style=thing.style, key="step", arrow=True
        ),
        Point(after, _STEP, labels["after"], thing.style, "after", "●", leftward=after < before),
    ]
    rows = {float(_TOP): thing.name[:6], _GAP: "gap", _STEP: "step"}
    ends = min(limits[0], before, reward, after), max(limits[1], before, reward, after)
    y = Axis("", (_STEP - 0.5, _TOP + 0.5), names=rows)
    return Chart([], Axis("value", ends), y, marks=marks, key="update")


def on_curve(chart: Chart, update: Update, thing: Thing, labelled: bool) -> Chart:
    """The same things where they happen, on a chart of values over trials."""
    assert chart.cursor is not None
    (_, before, reward, after), trial = update, chart.cursor
    labels = _labels(update) if labelled else dict.fromkeys(_labels(update), "")
    gap, step = (labels[name] and f"{name} {labels[name]}" for name in ("gap", "step"))
    marks: list[Mark] = [
        Gap(trial - 1, before, reward, gap, key="gap"),
        Gap(trial, before, after, step, thing.style, "step", arrow=True),
        Point(trial - 1, before, labels["before"], thing.style, "before", "○", leftward=True),
        Point(trial, reward, labels["reward"], "text", "reward"),
    ]
    marked = replace(chart, marks=[*chart.marks, *marks])
    return replace(marked, y=chart.y._replace(limits=marked.y_holding(chart.y_limits)))

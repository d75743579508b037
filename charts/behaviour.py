"""What groups of people and agents do is charted here, as each task's papers draw it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from reward_lab.charts.chart import Axis, BarGroup, Bars, Chart, Curve, Series, margin_for
from reward_lab.charts.episodes import draw_groups
from reward_lab.charts.measures import measures_picture
from reward_lab.charts.picture import Picture, Row, Sized, Stack
from reward_lab.charts.series import AGENTS, FIT, PERSON, curve_of, short_label
from reward_lab.charts.text import bold, dim, line
from reward_lab.engine.tasks.bandit import PARTS
from reward_lab.engine.tasks.task import Task

FIGURE_SIZE = (110, 34)  # columns and rows enough for every chart, as a figure has


class BehaviourView(NamedTuple):
    """How one task shows the behaviour of groups."""

    title: str  # on the page's tab
    note: str  # how to read the charts
    # It is given the groups, the columns and rows that it may fill, and the name of one of
    # `charts`, or "" for as many as fit.
    draw: Callable[[Sequence[Series], tuple[int, int], str], Picture]
    charts: tuple[str, ...] = ()
    has_fit: bool = False  # a person is drawn beside their own fit, however small the screen
    beside_data: str = ""  # why agents are no like-for-like match for a file's people


def behaviour_view(task: Task) -> BehaviourView:
    """Return the view of a task that has choices. A task's file has a chart for each measure."""
    if task.kind in BEHAVIOUR_VIEWS:
        return BEHAVIOUR_VIEWS[task.kind]
    names = [measure.name for measure in task.declared]
    return BehaviourView(
        title="Means",
        note="",
        draw=partial(measures_picture, task),
        # With one measure besides the mean reward, the first chart is that measure's alone.
        charts=("measures", *(names if len(names) > 2 else names[1:])) if names[1:] else (),
    )


def behaviour_picture(
    task: Task, groups: Sequence[Series], size: tuple[int, int] = FIGURE_SIZE, chart: str = ""
) -> Picture:
    """Return the task's charts of these groups: the one that is named, or as many as fit."""
    return behaviour_view(task).draw(groups, size, chart)


# The bandit has a learning curve, and bars of how often a win is repeated and a loss is not.

SIDE_BY_SIDE_COLUMNS = 75


def _draw_bandit(groups: Sequence[Series], size: tuple[int, int], chart: str) -> Picture:
    if chart == "curve":
        return _learning_chart(groups)
    if chart == "stay":
        return _win_stay_bars(groups)
    columns, _ = size
    parts: list[Picture] = [Sized(_learning_chart(groups), share=1.4), _win_stay_bars(groups)]
    return Row(parts) if columns >= SIDE_BY_SIDE_COLUMNS else Stack(parts)


def _learning_curve(group: Series, measure: str) -> Curve:
    """Return a measure in each part of a problem. Problems differ in length, so x is in percent."""
    parts = [f"{measure}_part_{part}" for part in range(1, PARTS + 1)]
    parts = [part for part in parts if not math.isnan(group.mean(part))]
    middles = 100 * (np.arange(len(parts)) + 0.5) / max(len(parts), 1)
    return curve_of(group, parts, middles)


def _learning_chart(groups: Sequence[Series]) -> Chart:
    """Chart the choices of the best arm or, if any group's best arm is unknown, the rewards."""
    ticks = {float(percent): f"{percent}%" for percent in range(0, 101, 25)}
    x = Axis("how far through the problem", (0, 100), names=ticks, short="done")
    # The first group is drawn last, so that it is on top.
    best = [_learning_curve(group, "best") for group in reversed(groups)]
    if all(len(curve.x) for curve in best):
        y = Axis("share of choices", (0, 1))
        title = "Share of choices that took the best arm"
        return Chart(best, x, y, title, margin=margin_for(best), key="curve")
    rewards = [_learning_curve(group, "reward") for group in reversed(groups)]
    chart = Chart(rewards, x, title="Mean reward", margin=margin_for(rewards), key="curve")
    return replace(chart, y=Axis("reward", chart.y_holding()))


def _win_stay_bars(groups: Sequence[Series]) -> Bars:
    return Bars(
        series=groups,
        groups=(BarGroup("win_stay", "win-stay"), BarGroup("lose_shift", "lose-shift")),
        title="Next choice",
        y=Axis("share of trials", (0, 1)),
        x_title="after a reward above the midpoint, and after any other",
        key="stay",
    )


# The two-step tasks have bars of the probability of staying.

_STAYING = Axis("probability of staying", (0, 1))
_TWO_STEP_BARS = Bars(
    series=(),
    groups=[
        BarGroup(f"stay_{port}_{reward}", reward)
        for port in ("same", "different")
        for reward in ("low", "high")
    ],
    pairs=("same port", "other port"),
    title="P(same planet again), by last reward",
    y=_STAYING,
    x_title="the last trial's reward, and where this one starts",
    key="stay",
)
_DAW_BARS = Bars(
    series=(),
    groups=[
        BarGroup(f"stay_{reward}_{flight}", flight)
        for reward in ("reward", "none")
        for flight in ("common", "rare")
    ],
    pairs=("reward", "no reward"),
    title="P(same ship again), by last trial",
    y=_STAYING,
    x_title="the last trial's flight and reward",
    key="stay",
)


def _draw_stay(bars: Bars, groups: Sequence[Series], size: tuple[int, int], chart: str) -> Picture:
    return replace(bars, series=groups)


# The set-size task has a panel of learning curves for each group, and bars of repeated errors.

TIMES_SEEN = np.arange(1, 10)  # every block of Collins' task shows each word this often
SET_SIZES = range(1, 10)
USUAL_LOWEST_ACCURACY = 0.25
USUAL_MOST_PAST_PICKS = 1.6
NARROWEST_PANEL = 22
AXIS_AND_NAME_COLUMNS = 10
ROWS_FOR_BOTH_CHARTS = 26
_SET_SIZE_STYLES = ("orange", "blue", "green", "yellow", "purple")


def _draw_set_size(groups: Sequence[Series], size: tuple[int, int], chart: str) -> Picture:
    if chart == "errors":
        return _repeated_error_bars(groups)
    columns, rows = size
    most_panels = max((columns - AXIS_AND_NAME_COLUMNS) // NARROWEST_PANEL, 2)
    heading = line(" ", bold("Share correct"), dim(" at each set size, n"))
    curves = Stack([[heading], _accuracy_panels(groups, most_panels)], key="curves")
    if chart == "curves" or rows < ROWS_FOR_BOTH_CHARTS:
        return curves
    return Stack([curves, _repeated_error_bars(groups)])


def _accuracy_measures(set_size: int) -> list[str]:
    return [f"accuracy_{set_size}_{seen}" for seen in TIMES_SEEN]


def _set_sizes(groups: Sequence[Series]) -> list[int]:
    """Return the set sizes of the group on screen, which the published people may not share."""
    subject = next((group for group in groups if group.key == PERSON), groups[0])
    sizes = [
        size
        for size in SET_SIZES
        if any(math.isfinite(subject.mean(measure)) for measure in _accuracy_measures(size))
    ]
    return sizes or [2, 6]


def _accuracy_curve(group: Series, set_size: int) -> Curve:
    curve = curve_of(group, _accuracy_measures(set_size), TIMES_SEEN)
    style = _SET_SIZE_STYLES[(set_size - 1) % len(_SET_SIZE_STYLES)]
    key = f"accuracy_{set_size}@{group.pin}" if group.pin else f"accuracy_{set_size}"
    return replace(curve, style=style, label=f"n={set_size}", key=key, pin=0)


def _slider_dots(agents: Series, set_size: int) -> Curve:
    curve = _accuracy_curve(agents, set_size)
    return replace(curve, kind="dots", glyph="○", label="sliders", key=f"sliders_{set_size}")


def _accuracy_panels(groups: Sequence[Series], most_panels: int) -> Row:
    """Return a panel for each group and each pin, as far as they fit.

    Where there is a fit, the person and their fit come first. If that leaves the agents no panel,
    they are laid over the last one as dots.
    """
    has_fit = any(group.key == FIT for group in groups)
    shown = list(groups)
    if has_fit:
        shown.sort(key=lambda group: {PERSON: 0, FIT: 1}.get(group.key, 2))
    shown = shown[: max(most_panels, 1 + sum(group.pin > 0 for group in groups))]

    sizes = _set_sizes(groups)
    extremes = sorted({sizes[0], sizes[-1]})
    overlay = []
    overlaid = next((group for group in shown if group.key == AGENTS), None)
    if overlaid is None and has_fit:
        overlaid = shown[-1]
        agents = [group for group in groups if group.key == AGENTS]
        overlay += [_slider_dots(group, size) for group in agents for size in extremes]
    if overlay or any(group.errors for group in shown):
        sizes = extremes  # the sizes between would hide the comparison

    panels = []
    for group in shown:
        curves = [_accuracy_curve(group, size) for size in sizes]
        if group is overlaid:
            curves = overlay + curves
        panels.append(Chart(curves, title=short_label(group), key=group.key))
    return _on_shared_axes(panels)


def _on_shared_axes(panels: Sequence[Chart]) -> Row:
    """Put the panels in a row. The first is wider by its y axis, and the last by its names."""
    curves = [curve for panel in panels for curve in panel.curves]
    lowest = [curve.band.low if curve.band else curve.y for curve in curves]
    is_low = any((values < USUAL_LOWEST_ACCURACY).any() for values in lowest)
    y = Axis("share correct", (0 if is_low else USUAL_LOWEST_ACCURACY, 1))
    ticks = {float(seen): str(seen) for seen in TIMES_SEEN[::2]}
    x = Axis("times the word has been seen", (1, len(TIMES_SEEN)), names=ticks, short="seen")
    parts = []
    for panel in panels:
        chart, share = replace(panel, x=x, y=y._replace(names={})), 1.0
        if panel is panels[0]:
            chart, share = replace(chart, y=y), share + 0.28
        if panel is panels[-1]:
            chart, share = replace(chart, margin=len(" n=6")), share + 0.18
        else:  # the last panel names the lines for all
            chart = replace(chart, has_legend=False)
        parts.append(Sized(chart, share))
    return Row(parts)


def _repeated_error_bars(groups: Sequence[Series]) -> Bars:
    """Chart the smallest set that has more than one word, and the largest."""
    sizes = _set_sizes(groups)
    smallest = min((size for size in sizes if size > 1), default=sizes[0])
    extremes = sorted({smallest, sizes[-1]})
    bars = Bars(
        series=groups,
        groups=[
            BarGroup(f"{key}_error_{size}", key) for size in extremes for key in ("same", "other")
        ],
        pairs=[f"set size {size}" for size in extremes],
        title="On an error: past picks of each wrong key",
        x_title="the wrong key that was pressed, and the other",
        key="errors",
    )
    unusual = [height for height in bars.highest_points() if height > USUAL_MOST_PAST_PICKS]
    top = math.ceil(2 * max(unusual)) / 2 if unusual else USUAL_MOST_PAST_PICKS
    return replace(bars, y=Axis("past picks per error", (0, top)))


BEHAVIOUR_VIEWS = {
    "bandit": BehaviourView(
        title="Curve",
        note="Win-stay: the same arm after a win. Lose-shift: another after a loss.",
        draw=_draw_bandit,
        beside_data="Agents play the scenario's arms, not the file's.",
    ),
    "two-step": BehaviourView(
        title="Stay",
        note="Planning makes the step from low to high the same from either port.",
        draw=partial(_draw_stay, _TWO_STEP_BARS),
    ),
    "daw": BehaviourView(
        title="Stay",
        note="Model-free: reward alone matters. Planning: a rare flight reverses it.",
        draw=partial(_draw_stay, _DAW_BARS),
    ),
    "set-size": BehaviourView(
        title="Curves",
        note="Past errors are avoided where 'same' is below 'other'.",
        draw=_draw_set_size,
        charts=("curves", "errors"),
        has_fit=True,
    ),
    "maze": BehaviourView(
        title="Curves",
        note="Each point is the mean of those who got as far as that episode.",
        draw=draw_groups,
        charts=("curves", "moves", "return"),
    ),
}

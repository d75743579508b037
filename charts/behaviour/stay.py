"""The two-step tasks' stay probabilities."""

from collections.abc import Sequence

from reward_lab.charts.behaviour.view import BehaviourView
from reward_lab.charts.chart import Axis, BarGroup, Bars


def _stay(
    title: str, groups: Sequence[BarGroup], pairs: Sequence[str], after: str, note: str
) -> BehaviourView:
    y = Axis("probability of staying", (0, 1))
    return BehaviourView(
        "Stay", note, lambda series, *_: Bars(series, groups, pairs, title, y, after, "stay")
    )


TWO_STEP = _stay(
    "P(same planet again), by last reward",
    [
        BarGroup(f"stay_{port}_{last}", last)
        for port in ("same", "different")
        for last in ("low", "high")
    ],
    ("same port", "other port"),
    "the last trial's reward, and where this one starts",
    "Planning makes the step from low to high the same from either port.",
)
DAW = _stay(
    "P(same ship again), by last trial",
    [
        BarGroup(f"stay_{last}_{way}", way)
        for last in ("reward", "none")
        for way in ("common", "rare")
    ],
    ("reward", "no reward"),
    "the last trial's flight and reward",
    "Model-free: reward alone matters. Planning: a rare flight reverses it.",
)

"""The S-curve from one arm's lead to the chance of taking it, read off the learner's own trace."""

import math
from typing import NamedTuple

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Point
from reward_lab.charts.names import ARM_THINGS
from reward_lab.charts.scales import holding
from reward_lab.charts.views.curves import CHANCE, compared
from reward_lab.charts.views.scene import Scene, part_of
from reward_lab.charts.views.tables import row_table
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.trace import Trace

WIDEST_LOG_ODDS = 6.0
NEAR = 500  # trials on either side of the cursor that the curve is read from


class _Contest(NamedTuple):
    """One arm against another, on every trial."""

    chances: Array  # of the first, given that it is one of the two
    leads: Array
    slope: float  # NaN unless the leads alone decide the chances


def _contest(trace: Trace, arm: int, rival: int) -> _Contest:
    policy, name = trace.policy(), row_table(trace)
    with np.errstate(all="ignore"):
        chances = policy[:, arm] / (policy[:, arm] + policy[:, rival])
        odds = np.log(policy[:, arm] / policy[:, rival])
    leads = trace.before(name)[:, arm] - trace.before(name)[:, rival] if name else odds * 0
    known = np.abs(odds) < 20  # beyond, the chances have too few digits left
    x, y = leads[known], odds[known]
    is_telling = len(np.unique(np.abs(x[np.abs(x) > 1e-6]).round(9))) > 1  # any slope fits one
    slope = float(x @ y / (x @ x)) if is_telling else math.nan
    if np.allclose(slope * x, y, atol=1e-6) and not math.isnan(slope):
        return _Contest(chances, leads, slope)
    return _Contest(chances, odds.clip(-WIDEST_LOG_ODDS, WIDEST_LOG_ODDS), math.nan)


def _pair(scene: Scene) -> tuple[int, int]:
    """With more than two arms: the one taken, and the likeliest of the rest."""
    if scene.trace.model.options == 2 or scene.row["missed"]:
        return 1, 0
    arm = int(scene.row["action"])
    chances = scene.policy()
    return arm, max((a for a in range(len(chances)) if a != arm), key=lambda a: chances[a])


def softmax_chart(scene: Scene, rows: int) -> Chart | None:
    """Where more than one table bears on the choice, the lead is in log odds."""
    arm, rival = _pair(scene)
    (name, style), other = ARM_THINGS[arm], ARM_THINGS[rival].name
    near = slice(max(scene.at - NEAR, 0), scene.at + NEAR)
    own, at = _contest(part_of(scene.trace, near), arm, rival), scene.at - near.start
    by_value = not math.isnan(own.slope)
    if not (by_value or "softmax" in scene.trace.learner.trial):
        return None
    span = scene.trace.data.scale.span if by_value else WIDEST_LOG_ODDS
    reach = max(map(abs, holding([own.leads], (-span, span))))
    x = np.linspace(-reach, reach, 81)

    def curves(trace: Trace) -> list[Curve]:
        slope = _contest(part_of(trace, near), arm, rival).slope if by_value else 1
        y = 0.5 + 0.5 * np.tanh(slope * x / 2)
        return [] if math.isnan(slope) else [Curve(x, y, style, key="softmax curve")]

    chance, marks = own.chances[at], []
    if scene.index is not None and not math.isnan(chance):
        marks = [Point(own.leads[at], chance, f"{chance:.0%}", key=f"policy_{arm}")]
    table = row_table(scene.trace)
    lead = f"{table}[{name}] − {table}[{other}]" if by_value else f"{name}'s lead, log odds"
    title = f"Chance of {name}" + f", not {other}" * (scene.trace.model.options > 2)
    return Chart(
        compared(scene, curves), Axis(lead, (-reach, reach)), CHANCE, title, marks, key="softmax"
    )

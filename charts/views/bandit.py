"""The view of the bandit task: each arm's value, the choices, and the softmax between the two."""

import math
from typing import NamedTuple

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve, Point, Strip, round_limits
from reward_lab.charts.names import ARM_LABELS, Label
from reward_lab.charts.text import Line, brief, dim, line
from reward_lab.charts.views.comparison import with_pins
from reward_lab.charts.views.curves import (
    PROBABILITY_AXIS,
    option_table,
    over_trials,
    phase_edge,
    phases_on_show,
    reward_strip,
    table_curves,
    taken_chart,
    true_mean_curve,
)
from reward_lab.charts.views.scene import Scene, TaskView, Update, update_of
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.trace import Trace

FEWEST_ROWS_UNDER_STRIPS = 10  # with fewer, the arms have no strips
ROWS_PER_TRUE_MEAN = 4  # with fewer rows for each arm, the true means would bury the values

SOFTMAX_POINTS = 81
SOFTMAX_TRIALS = 500  # on either side of the cursor, from which the S-curve is read
WIDEST_LOG_ODDS = 6.0  # on the S-curve's chart
LARGEST_EXACT_LOG_ODDS = 20  # beyond this, the chances have too few digits left


def _arms(scene: Scene) -> tuple[Label, ...]:
    return ARM_LABELS[: scene.trace.model.options]


def _strips(scene: Scene, rows: int) -> list[Strip]:
    """Return a strip of each arm's choices, if there are rows for them, and one of the rewards."""
    arms, strips = _arms(scene), []
    if rows - len(arms) >= FEWEST_ROWS_UNDER_STRIPS:
        for action, arm in enumerate(arms):
            taken = (scene.shown_rows["action"] == action).astype(float)
            strips.append(
                Strip(f"took {arm.name}", scene.trials, taken, arm.style, key=f"action_{action}")
            )
    return [*strips, reward_strip(scene)]


def _phases(scene: Scene) -> list[tuple[float, str]]:
    """Return the scenario's phases or, for a file, the blocks at which learning starts afresh."""
    if not scene.is_from_file:
        names = [phase.label for phase in scene.run.experiment.settings["phases"]]
        return phases_on_show(scene, names) if len(names) > 1 else []
    if not scene.rows["fresh"][1:].any():
        return []
    shown = scene.shown_rows
    firsts = sorted({0, *np.flatnonzero(shown["fresh"]).tolist()})
    return [
        (phase_edge(scene, scene.trials[first]), f"block {shown['block'][first]}")
        for first in firsts
    ]


def _values_chart(scene: Scene, rows: int) -> Chart | None:
    arms, true_means = _arms(scene), []
    if not scene.pins and rows >= ROWS_PER_TRUE_MEAN * len(arms):
        for action, arm in enumerate(arms):
            means = scene.shown_rows["chances"][:, action]
            if np.isfinite(means).any():
                true_means.append(true_mean_curve(scene, means, arm.style, f"expected_{action}"))
    table = option_table(scene.trace)
    return over_trials(
        scene,
        with_pins(scene, lambda trace: table_curves(scene, trace, option_table(trace), arms)),
        key="values",
        title="Each arm's value" if table == "Q" else f"Each arm's {table}",
        behind=true_means,
        strips=_strips(scene, rows),
        phases=_phases(scene),
    )


def _choice_chart(scene: Scene, rows: int) -> Chart | None:
    """Chart the chance of each arm. Of two arms only B is drawn, because A is its mirror."""
    arms = _arms(scene)
    actions = [1] if len(arms) == 2 else range(len(arms))

    def chances(trace: Trace) -> list[Curve]:
        x, policy = scene.trials, scene.on_show(trace).policy()
        return [
            Curve(x, policy[:, action], arms[action].style, arms[action].name, f"policy_{action}")
            for action in actions
        ]

    is_top_chart = scene.chart == "choice" or not option_table(scene.trace)
    return over_trials(
        scene,
        with_pins(scene, chances),
        key="choice",
        title="The chance of taking B" if len(arms) == 2 else "The chance of taking each arm",
        y=PROBABILITY_AXIS,
        strips=_strips(scene, rows) if is_top_chart else (),
        phases=_phases(scene) if is_top_chart else (),
    )


class _ArmAgainstRival(NamedTuple):
    """How one arm fares against another on each trial."""

    chances: Array  # of taking the arm, given that one of the two is taken
    leads: Array  # the difference in value if that decides the chances, or else the log odds
    slope: float  # the inverse temperature if the difference in value decides, or else NaN


def _arm_against_rival(trace: Trace, arm: int, rival: int) -> _ArmAgainstRival:
    """Find out from a trace whether the learner takes a softmax of one table of values.

    If it does, then log(P(arm) / P(rival)) = β × (Q[arm] − Q[rival]) on every trial. β is found by
    least squares through the origin, and kept only if the line fits exactly.
    """
    policy, table = trace.policy(), option_table(trace)
    with np.errstate(all="ignore"):
        chances = policy[:, arm] / (policy[:, arm] + policy[:, rival])
        log_odds = np.log(policy[:, arm] / policy[:, rival])
    if table:
        values = trace.before(table)
        leads = values[:, arm] - values[:, rival]
        is_exact = np.abs(log_odds) < LARGEST_EXACT_LOG_ODDS
        x, y = leads[is_exact], log_odds[is_exact]
        sizes = np.unique(np.abs(x[np.abs(x) > 1e-6]).round(9))
        if len(sizes) > 1:  # a line fits one size of lead, whatever the learner does
            slope = float(x @ y / (x @ x))
            if np.allclose(slope * x, y, atol=1e-6):
                return _ArmAgainstRival(chances, leads, slope)
    return _ArmAgainstRival(chances, log_odds.clip(-WIDEST_LOG_ODDS, WIDEST_LOG_ODDS), math.nan)


def _softmax_arms(scene: Scene) -> tuple[int, int]:
    """Return B and A or, with more than two arms, the one taken and the likeliest of the rest."""
    if scene.trace.model.options == 2 or scene.row["missed"]:
        return 1, 0
    taken, chances = int(scene.row["action"]), scene.policy()
    others = [arm for arm in range(len(chances)) if arm != taken]
    return taken, max(others, key=lambda arm: chances[arm])


def _softmax_chart(scene: Scene, rows: int) -> Chart | None:
    """Chart the S-curve from one arm's lead to the chance of taking it, with this trial on it.

    Where more than one table bears on the choice, the lead is in log odds.
    """
    arm, rival = _softmax_arms(scene)
    name, rival_name = ARM_LABELS[arm].name, ARM_LABELS[rival].name
    nearby = slice(max(scene.at - SOFTMAX_TRIALS, 0), scene.at + SOFTMAX_TRIALS)
    own = _arm_against_rival(scene.trace.part(nearby), arm, rival)
    values_decide = not math.isnan(own.slope)
    if values_decide:
        table = option_table(scene.trace)
        x_title = f"{table}[{name}] − {table}[{rival_name}]"
        span = scene.trace.data.scale.span
    elif "softmax" in scene.trace.learner.trial:
        x_title, span = f"{name}'s lead, log odds", WIDEST_LOG_ODDS
    else:
        return None
    reach = max(map(abs, round_limits([own.leads], (-span, span))))
    x = np.linspace(-reach, reach, SOFTMAX_POINTS)

    def s_curve(trace: Trace) -> list[Curve]:
        slope = _arm_against_rival(trace.part(nearby), arm, rival).slope if values_decide else 1
        if math.isnan(slope):
            return []
        y = 0.5 + 0.5 * np.tanh(slope * x / 2)  # this is 1 / (1 + exp(−βx)), but cannot overflow
        return [Curve(x, y, ARM_LABELS[arm].style, key="softmax curve")]

    trial, marks = scene.at - nearby.start, []
    chance = own.chances[trial]
    if scene.index is not None and not math.isnan(chance):
        marks.append(Point(own.leads[trial], chance, f"{chance:.0%}", key=f"policy_{arm}"))
    title = f"Chance of {name}"
    if scene.trace.model.options > 2:
        title += f", not {rival_name}"
    return Chart(
        with_pins(scene, s_curve),
        x=Axis(x_title, (-reach, reach)),
        y=PROBABILITY_AXIS,
        title=title,
        marks=marks,
        key="softmax",
    )


def _update(scene: Scene) -> Update | None:
    action = scene.row["action"]
    return update_of(scene, option_table(scene.trace), ARM_LABELS[action], cell=(action,))


def _event(scene: Scene) -> Line:
    arm = ARM_LABELS[scene.row["action"]]
    return line(dim("took "), arm.span(bold=True), f", paid {brief(scene.row['reward'])}")


VIEW = TaskView(
    about=(
        "On each trial one arm is taken, and only that arm's reward is seen. The strips above the "
        "chart show which arm was taken and what it paid. The lines are what the learner expects "
        "of each arm, and the dashes are the truth.",
        "The S-curve is the softmax: how far one arm leads another gives the chance of taking it. "
        "A larger β makes it steeper. ◆ is the trial at the cursor.",
        "In exports, arms A, B, … are actions 0, 1, ….",
    ),
    charts={
        "values": _values_chart,
        "taken": lambda scene, rows: taken_chart(scene, _arms(scene), "arm"),
        "choice": _choice_chart,
        "softmax": _softmax_chart,
    },
    update=_update,
    event=_event,
    cell_labels=lambda scene: {("action",): _arms(scene), ("",): _arms(scene)},
    options=lambda scene, move: _arms(scene),
    aside="softmax",
)

"""The charts that the two two-step tasks share."""

from collections.abc import Callable

import numpy as np

from reward_lab.charts.chart import Chart, Curve
from reward_lab.charts.names import PLANET_THINGS, SHIP_THINGS
from reward_lab.charts.views.curves import CHANCE, compared, over_trials, table_curves
from reward_lab.charts.views.scene import Scene
from reward_lab.charts.views.tables import shape_of
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.trace import Trace


def planet_chart(
    scene: Scene,
    title: str,
    learned: Callable[[Trace], list[Curve]],
    truth: tuple[str, Callable[[Array, int], Array]],
) -> Chart | None:
    """What each planet is thought to pay, over specks for what it does. Pins take their place."""
    label, pays = truth
    rows = scene.rows[scene.shown]
    behind = [
        Curve(scene.trials, pays(rows, state), thing.style, label, f"reward_{state}", "specks")
        for state, thing in enumerate(PLANET_THINGS)
        if not scene.pins
    ]
    return over_trials(scene, "planets", title, compared(scene, learned), behind=behind)


def model_based(scene: Scene, title: str) -> Chart | None:
    def curves(trace: Trace) -> list[Curve]:
        has_them = "Q_mb" in trace.assigned and shape_of(trace, "Q_mb") == (2,)
        return table_curves(scene, trace, "Q_mb" * has_them, SHIP_THINGS[0])

    return over_trials(scene, "model-based", title, compared(scene, curves))


def choice(scene: Scene, title: str, name: str, style: str) -> Chart | None:
    def curves(trace: Trace) -> list[Curve]:
        return [Curve(scene.trials, scene.on_show(trace).policy()[:, 1], style, name, "policy_1")]

    actions = scene.rows["action"][scene.shown]
    made = Curve(
        scene.trials, np.where(actions < 0, np.nan, actions), "dim", "chosen", "action", "specks"
    )
    return over_trials(scene, "choice", title, compared(scene, curves), CHANCE, [made])

"""The charts, and the pieces of a map, that the two two-step tasks share.

On a map, the path that the trial took is heavy, and a number is highlighted while the stage of
the arithmetic below works on it. Each number's key is its exported column.
"""

from collections.abc import Callable

import numpy as np

from reward_lab.charts.chart import Chart, Curve
from reward_lab.charts.names import PLANET_LABELS, SHIP_LABELS, Label
from reward_lab.charts.text import Line, Span, compact, dim, line
from reward_lab.charts.views.comparison import with_pins
from reward_lab.charts.views.curves import (
    PROBABILITY_AXIS,
    over_trials,
    shape_of,
    table_curves,
)
from reward_lab.charts.views.scene import Scene
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.trace import Trace

HIGHLIGHTED = "bold chosen"
MODEL_FREE = "model-free"


def planet_chart(
    scene: Scene,
    title: str,
    learned: Callable[[Trace], list[Curve]],
    payoffs: Callable[[Array, int], Array],
    payoffs_label: str,
) -> Chart | None:
    """Chart what each planet is thought to pay, over specks for what it does pay.

    `payoffs` is given the rows on show and a planet. Pins take the place of the specks.
    """
    specks = []
    if not scene.pins:
        for state, planet in enumerate(PLANET_LABELS):
            y, key = payoffs(scene.shown_rows, state), f"reward_{state}"
            specks.append(Curve(scene.trials, y, planet.style, payoffs_label, key, kind="specks"))
    return over_trials(scene, with_pins(scene, learned), key="planets", title=title, behind=specks)


def model_based_chart(scene: Scene, title: str) -> Chart | None:
    """Chart the two ships' model-based values, if the learner calls them Q_mb."""

    def curves(trace: Trace) -> list[Curve]:
        if "Q_mb" not in trace.assigned or shape_of(trace, "Q_mb") != (2,):
            return []
        return table_curves(scene, trace, "Q_mb", SHIP_LABELS[0])

    return over_trials(scene, with_pins(scene, curves), key="model-based", title=title)


def choice_chart(scene: Scene, title: str, label: Label) -> Chart | None:
    """Chart the chance of action 1, which `label` names, over specks for the choices made."""

    def curves(trace: Trace) -> list[Curve]:
        chances = scene.on_show(trace).policy()[:, 1]
        return [Curve(scene.trials, chances, label.style, label.name, key="policy_1")]

    actions = scene.shown_rows["action"]
    answered = np.where(actions < 0, np.nan, actions)
    made = Curve(scene.trials, answered, "dim", "chosen", key="action", kind="specks")
    return over_trials(
        scene,
        with_pins(scene, curves),
        key="choice",
        title=title,
        y=PROBABILITY_AXIS,
        behind=[made],
    )


def ship_table_name(scene: Scene, table: str) -> str:
    """Return what to call the table of the ships' own values on screen."""
    return MODEL_FREE if "Q_mf" in scene.trace.assigned else table[: len(MODEL_FREE)]


def _stage_sets(scene: Scene, name: str) -> bool:
    return any(line.step.name == name for line in scene.lit)


def _stage_reads(scene: Scene, *names: str) -> bool:
    return any(name in line.step.reads for line in scene.lit for name in names)


def remembered_value(
    scene: Scene, table: str, cell: tuple[int, ...], *, on_offer: bool, taken: bool
) -> Line:
    """Return a cell's value before the trial and, if it was taken or has changed, after it."""
    if not table:
        return []
    before, after = compact(scene.before(table)[cell]), compact(scene.after(table)[cell])
    key = f"{table}_{np.ravel_multi_index(cell, shape_of(scene.trace, table))}"
    # A stage before the choice reads every option, and a stage after it reads the one taken.
    is_after_choice = _stage_reads(scene, "action", "action2", "reward")
    is_used = taken if is_after_choice else on_offer
    is_set = _stage_sets(scene, table)
    if is_used and _stage_reads(scene, table) and not is_set:
        style = HIGHLIGHTED
    elif on_offer:
        style = ""
    else:
        style = "dim"
    spans = [Span(before, style, f"old {key}")]
    if taken or before != after:
        spans.append(Span("→", "dim", f"label {key}"))
        spans.append(Span(after, HIGHLIGHTED if is_set else "bold", key))
    return spans


def computed_value(scene: Scene, name: str, action: int) -> Line:
    """Return a ship's value under a name that is worked out on each trial, if there is one."""
    trace = scene.trace
    if name not in trace.assigned or name in trace.remembered or shape_of(trace, name) != (2,):
        return []
    value = scene.after(name)[action]
    if np.isnan(value):
        return []
    style = HIGHLIGHTED if _stage_sets(scene, name) else ""
    return [Span(compact(value), style, f"{name}_{action}")]


def chance_of(scene: Scene, option: int, move: int = 0) -> Line:
    """Return the chance of an option at the trial's first or second choice, after a space."""
    chance = scene.policy(move)[option]
    if np.isnan(chance):
        return []
    is_choosing = any(line.step.kind == "choose" and line.move == move for line in scene.lit)
    key = f"second_policy_{option}" if move else f"policy_{option}"
    return line(" ", Span(f"{chance:.0%}", HIGHLIGHTED if is_choosing else "", key))


def reward_paid(scene: Scene) -> Line:
    if scene.row["missed"]:
        return [dim("missed")]
    if "reward" in scene.omitted:
        return []
    style = HIGHLIGHTED if _stage_reads(scene, "reward") else "bold"
    reward = compact(scene.row["reward"]).removesuffix(".00")
    return labelled("paid", [Span(reward, style, "reward")])


def labelled(label: str, value: Line) -> Line:
    """Put a label before a value. Its key makes it vanish when a lesson leaves the value out."""
    if not value:
        return []
    return [Span(f"{label} ", "dim", f"label {value[0].key}"), *value]

"""The view of any task that is written as a file: values and choices, for each kind of trial."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from reward_lab.charts.chart import FROM_ZERO, Axis, Chart, Curve, Strip
from reward_lab.charts.names import Label, action_labels, nth_style
from reward_lab.charts.text import cells_in
from reward_lab.charts.views.comparison import with_pins
from reward_lab.charts.views.curves import (
    PROBABILITY_AXIS,
    history,
    over_trials,
    phase_edge,
    reward_strip,
    shape_of,
    taken_chart,
)
from reward_lab.charts.views.scene import (
    CellLabels,
    Diagram,
    Panel,
    Scene,
    TaskView,
    Update,
)
from reward_lab.charts.views.trial_card import draw_card, event
from reward_lab.charts.views.trial_kinds import (
    ValueTable,
    column,
    has_cues_of,
    labels_of,
    offered,
    panel_on_show,
    panels_of,
    value_table,
)
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.world import blocks_of, hidden_field
from reward_lab.engine.simulation.trace import Trace

ROWS_PER_STRIP = 3  # a chart has at most one strip for so many of its rows
MOST_PHASES = 100  # on show
MOST_PROBE_PHASES = 6  # probe trials that would make more get a strip instead
MOST_CELLS = 256  # of a table whose cells get labels
MOST_NAMED_RESTARTS = 3  # of more, only the first is named


def _actions(scene: Scene) -> Sequence[Label]:
    return action_labels(scene.run.experiment.task)


# What goes above a chart.


def _strips(scene: Scene, panel: Panel, rows: int) -> list[Strip]:
    """Return as many of the choices, the rewards and the task's state as the rows allow."""
    trace, room = scene.on_show(scene.trace), max(rows // ROWS_PER_STRIP - 1, 1)
    has_cues, taken = has_cues_of(trace, panel.cues), trace.data.rows["action"]
    is_free = _free_choices(trace, panel)

    def choices(action: int) -> Strip:
        name, style = _actions(scene)[action]
        label = f"took {name}" if cells_in(name) == 1 else name
        heights = np.where(is_free[:, action], taken == action, np.nan)
        return Strip(label, scene.trials, heights, style, key=f"action_{action}", floor=True)

    strips = _probe_strips(scene)
    if len(panel.actions) == 2:  # one is the mirror of the other
        strips.append(choices(_leading_action(scene, panel)))
    elif len(panel.actions) <= room + 1:
        strips += map(choices, panel.actions)
    reward = reward_strip(scene)
    is_paid = has_cues & np.isin(taken, panel.actions) & ~trace.data.rows["probe"]
    others = [reward._replace(heights=np.where(is_paid, reward.heights, np.nan))]
    if not scene.panel:
        others += _hidden_strips(scene)
    return strips + others[: max(room - len(strips), 0)]


def _free_choices(trace: Trace, panel: Panel) -> Array:
    """Return where an action was offered among others after a panel's cues, as [trial, action]."""
    is_offered = offered(trace)
    is_free = has_cues_of(trace, panel.cues) & (is_offered.sum(axis=1) > 1)
    return np.asarray(is_offered & is_free[:, None])


def _leading_action(scene: Scene, panel: Panel) -> int:
    """Return which of two actions is charted: the first of a pair on offer, or else action 1."""
    return panel.actions[-1 if len(_actions(scene)) == 2 else 0]


def _hidden_strips(scene: Scene) -> list[Strip]:
    """Return the numbers that the task remembers and changes, which the learner does not see."""
    world = scene.run.experiment.task.world
    assert world
    start, trial = blocks_of(world)
    strips = []
    for name in start.assigned:
        if name in trial.assigned and hidden_field(name) in (scene.rows.dtype.names or ()):
            values = scene.rows[hidden_field(name)]
            if np.isfinite(values).all() and np.ptp(values):
                heights = (values[scene.shown] - values.min()) / np.ptp(values)
                strips.append(Strip(name, scene.trials, heights, "dim", key=name, floor=True))
    return strips


def _has_probe_phases(scene: Scene) -> bool:
    """Tell whether probe trials come in a few long runs, which can be named as phases."""
    probes = scene.rows["probe"]
    return bool(probes.any() and np.diff(probes).sum() < MOST_PROBE_PHASES)


def _probe_strips(scene: Scene) -> list[Strip]:
    if not scene.rows["probe"].any() or _has_probe_phases(scene):
        return []
    heights = scene.shown_rows["probe"].astype(float)
    return [Strip("probe", scene.trials, heights, "warn", key="shown_probe")]


def _phases(scene: Scene) -> list[tuple[float, str]]:
    """Return where the learner starts again, and where runs of probe trials begin and end."""
    rows = scene.shown_rows
    labels: Sequence[str] = ("", "")
    is_restart = rows["fresh"] & (scene.trials > scene.rows["trial"][0])
    is_first = is_restart.copy()
    if _has_probe_phases(scene):
        is_first |= np.append(True, np.diff(rows["probe"]))
        own = labels_of(scene.run.experiment.task, "probe")
        labels = own if len(own) == 2 else ("learning", "probe")
    restarts = np.flatnonzero(is_restart)
    named = restarts[:1] if len(restarts) > MOST_NAMED_RESTARTS else restarts
    return [
        (
            phase_edge(scene, rows["trial"][first]),
            "restart" if first in named else labels[int(rows["probe"][first])],
        )
        for first in np.flatnonzero(is_first)[:MOST_PHASES]
    ]


# The charts.


def _titled(scene: Scene, title: str, panel: Panel) -> str:
    """A grid names each of its panels. A panel that stands alone must name itself."""
    return f"{title}: {panel.title}" if panel.title and not scene.panel else title


def _cell(table: ValueTable, panel: Panel, action: int) -> tuple[int, ...] | None:
    """Return the cell of an action's value after a panel's cues, unless the table has others."""
    known = {**dict(panel.cues), "action": action}
    if not known.keys() >= set(table.indices):
        return None
    return tuple(known[index] for index in table.indices)


def _values_chart(scene: Scene, rows: int) -> Chart | None:
    own_table, panel = value_table(scene.trace), panel_on_show(scene)
    if own_table is None:
        return None

    def values(trace: Trace) -> list[Curve]:
        table = value_table(trace)
        if table is None:
            return []
        (x, cells), shape = history(scene, trace, table.name), shape_of(trace, table.name)
        curves = []
        for action in panel.actions:
            if cell := _cell(table, panel, action):
                place = np.ravel_multi_index(cell, shape, mode="clip")
                name, style = _actions(scene)[action]
                curves.append(Curve(x, cells[:, place], style, name, f"{table.name}_{place}"))
        return curves

    # Values that are not learned from the reward itself may be on any scale.
    limits = scene.trace.data.scale if own_table.target == "reward" else FROM_ZERO
    name = "value" if own_table.name == "Q" else own_table.name
    return over_trials(
        scene,
        with_pins(scene, values),
        key="values",
        title=_titled(scene, f"Each action's {name}", panel),
        y=Axis(name, limits),
        strips=_strips(scene, panel, rows),
        phases=_phases(scene),
    )


def _choice_chart(scene: Scene, rows: int) -> Chart | None:
    """Chart each action's chance on the trials on which it could be freely chosen."""
    panel = panel_on_show(scene)
    actions = [_leading_action(scene, panel)] if len(panel.actions) == 2 else panel.actions

    def chances(whole: Trace) -> list[Curve]:
        trace = scene.on_show(whole)
        is_free, policy = _free_choices(trace, panel), trace.policy()
        curves = []
        for action in actions:
            kept, (name, style) = is_free[:, action], _actions(scene)[action]
            x, y = scene.trials[kept], policy[kept, action]
            curves.append(Curve(x, y, style, name, f"policy_{action}"))
        return curves

    is_top_chart = scene.chart == "choice" or not value_table(scene.trace)
    return over_trials(
        scene,
        with_pins(scene, chances),
        key="choice",
        title=_titled(scene, "Each action's chance", panel),
        y=PROBABILITY_AXIS,
        strips=_strips(scene, panel, rows) if is_top_chart else (),
        phases=_phases(scene) if is_top_chart else (),
    )


def _taken_chart(scene: Scene, rows: int) -> Chart | None:
    if scene.panel or len(panels_of(scene)) > 1:
        return None
    return taken_chart(scene, _actions(scene), "action")


def _update(scene: Scene) -> Update | None:
    """Return the step of the chosen action's value towards its target. A probe makes no step."""
    trace, row, table = scene.trace, scene.row, value_table(scene.trace)
    if table is None or row["missed"] or row["probe"]:
        return None
    cell = _cell(table, panel_on_show(scene), row["action"])
    if cell is None or table.target not in (*trace.assigned, *trace.model.task.columns):
        return None
    [target] = column(trace.part(slice(scene.at, scene.at + 1)), table.target)
    if np.shape(target) == (trace.model.options,):
        target = target[row["action"]]
    if np.ndim(target) or not all(np.less(cell, shape_of(trace, table.name))):
        return None
    before, after = scene.before(table.name)[cell], scene.after(table.name)[cell]
    label = _actions(scene)[row["action"]]
    return Update(label, float(before), float(target), float(after), table.target)


def _cell_labels(scene: Scene) -> CellLabels:
    """Label the cells of each remembered table whose indices all have labels."""
    trace, task = scene.trace, scene.run.experiment.task
    found: dict[tuple[str, ...], Sequence[Label]] = {
        ("action",): _actions(scene),
        ("",): _actions(scene),
    }
    for name in trace.remembered:
        indices = trace.indexed_by(name)
        by_index = [labels_of(task, index or "action") for index in indices]
        is_labelled = any(indices) and tuple(map(len, by_index)) == shape_of(trace, name)
        if is_labelled and indices not in found and math.prod(map(len, by_index)) <= MOST_CELLS:
            cells = enumerate(itertools.product(*by_index))
            found[indices] = [Label(", ".join(cell), nth_style(place)) for place, cell in cells]
    return found


VIEW = TaskView(
    about=(
        "Above the charts is the trial at the cursor: what was shown, each action on offer with "
        "its chance, and what came of it. The action in [brackets] was taken.",
        "Each cue, or each set of actions that are offered together, has a panel. ▸ marks the "
        "panel of this trial. The lines are the learner's values. A strip in an action's colour "
        "shows how often it was taken.",
        "On a probe trial the choice counts, and nothing is learned. On a forced trial there is "
        "one action, so the choice does not count, and the learner still learns.",
        "The stages called task and outcome are the task's own equations. The learner sees only "
        "what the task shows. In exports, actions and labels count from 0.",
    ),
    charts={"values": _values_chart, "choice": _choice_chart, "taken": _taken_chart},
    update=_update,
    event=event,
    cell_labels=_cell_labels,
    options=lambda scene, move: _actions(scene),
    diagram=Diagram("trial", draw_card),
    panels=panels_of,
)

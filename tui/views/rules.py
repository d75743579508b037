"""The three rules: a reward strip, three curves, and each equation with its numbers."""

import numpy as np

from reward_lab.engine.export import harmless
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Range
from reward_lab.engine.runs import Run
from reward_lab.engine.schedules import phase_starts
from reward_lab.tui.drawing.bars import EIGHTHS
from reward_lab.tui.drawing.chart import Curve, axis, dotted, limits_of, plot
from reward_lab.tui.drawing.grid import GUTTER, cell_of
from reward_lab.tui.drawing.text import (
    Line,
    Lines,
    Span,
    bold,
    brief,
    dim,
    factor,
    fitted,
    line,
    number,
)
from reward_lab.tui.views.view import Learner, Scene, Stage, TaskDisplay, zoomed

LEARNERS, START = ("wm", "rl", "habit"), 0.5
NAMES = {"wm": "Working memory", "rl": "RL", "habit": "Habit"}
STYLES = {"wm": "blue", "rl": "orange", "habit": "green"}
SHORT = {"wm": "WM", "rl": "RL", "habit": "Habit"}


def _trials(scene: Scene, size: tuple[int, int]) -> Lines:
    window, (width, height) = zoomed(scene), size
    trials = scene.run.rows["trial"]

    def with_start(values: Array, start: float) -> Array:
        """The point before the first trial on show is drawn too."""
        return np.append(values[window.start - 1] if window.start else start, values[window])

    x = with_start(trials, trials[0] - 1).astype(float)
    limits, learners = (x[0], x[-1]), [name for name in LEARNERS if name not in scene.hidden]
    curves, expected = [], scene.run.rows["expected"][window]
    if (expected != scene.run.rows["reward"][window])[~scene.run.rows["missed"][window]].any():
        curves.append(Curve(x[1:], expected, "dim", "true mean", joined=False, mark="-"))
    if pinned := scene.pinned:
        dots = (width - GUTTER) // 2
        curves += [
            dotted(x, with_start(pinned.columns()[n], START), STYLES[n], dots=dots)
            for n in learners
        ]
    curves += [
        Curve(x, with_start(scene.run.columns()[name], START), STYLES[name], SHORT[name])
        for name in learners
    ]
    return [
        _phase_labels(scene.run, limits, width - GUTTER),
        _reward_strip(scene.run.rows[window], limits, width - GUTTER),
        *plot(
            curves, (width, height - 3), scene.pen, limits, limits_of(curves, (0, 1)), scene.cursor
        ),
        axis(limits, width, "trial", whole=True),
    ]


def _reward_strip(rows: Array, limits: Range, width: int) -> Line:
    """Each cell's mean reward, as a height."""
    edges = limits[0] + (np.arange(width + 1) - 0.5) * (limits[1] - limits[0]) / max(width - 1, 1)
    places = np.minimum(np.searchsorted(rows["trial"], edges[:-1]), len(rows) - 1)
    if len(rows) < width:  # several cells to a trial: each shows the nearest
        places = np.abs(rows["trial"] - (edges[:-1] + edges[1:])[:, None] / 2).argmin(axis=1)
        means = rows["reward"][places]
    else:
        known = np.add.reduceat(~rows["missed"], places, dtype=float)
        sums = np.add.reduceat(np.nan_to_num(rows["reward"]), places)
        means = sums / np.where(known, known, np.nan)
    heights = np.nan_to_num(1 + np.rint(7 * means)).astype(int)
    return [dim("reward".ljust(GUTTER)), Span("".join(EIGHTHS[height] for height in heights))]


def _phase_labels(run: Run, limits: Range, width: int) -> Line:
    if run.data.notes:  # the rewards came from a file, not from the phases
        return []
    phases = run.experiment.settings["phases"]
    starts = [run.rows["trial"][0] + start for start in phase_starts(phases)]
    columns = [cell_of(start, limits, width) if start <= limits[1] else width for start in starts]
    columns[0], spans = 0, line(" " * GUTTER)
    for phase, first, stop in zip(phases, columns, columns[1:], strict=False):
        label = (
            f"{'┊' * (first > 0)}{harmless(phase.label)}"
            if phase.label and stop - first > 3
            else ""
        )
        spans += fitted([dim(label)], stop - first) if stop > first else []
    return spans


def _arithmetic(run: Run, index: int) -> list[Stage]:
    row, term, values = run.rows[index], {n: v[index] for n, v in run.columns().items()}, run.values
    rewarded, r = term["rewarded"], brief(row["reward"])

    def filled(learner: str, rate: str, target: str) -> str:
        x = number(term[f"{learner}_before"])
        return f"{x} + {rate} × ({target} − {factor(x)})"

    def result(learner: str) -> Span:
        return Span(f" = {number(term[learner])}", f"{STYLES[learner]} bold")

    def name(learner: str) -> Span:
        return Span(SHORT[learner].ljust(6), f"{STYLES[learner]} bold")

    def biased(learner: str, target_symbol: str, target: str) -> Lines:
        rate = brief(values[f"{learner}.alpha"])
        bias = values[f"{learner}.bias"]
        is_plain = rewarded or (bias == 1 and learner == "rl")  # Rescorla–Wagner, nothing added
        symbols = "x + α(r − x)" if is_plain else f"x + α·bias·({target_symbol} − x)"
        rate += "" if is_plain else f" × {brief(bias)}"
        return [
            line(
                name(learner),
                dim(f"{symbols:<19} = "),
                filled(learner, rate, target),
                result(learner),
            )
        ]

    forgetting = f" + {brief(values['wm.phi'])} × (0.5 − {factor(number(term['wm_before']))})"
    kind = "rewarded" if rewarded else "not rewarded (an omission)"
    working_memory = [
        line(name("wm"), dim(f"x + α{'₊' if rewarded else '₋'}(r − x) + φ(0.5 − x)")),
        line(dim("      = "), filled("wm", brief(term["wm_rate"]), r), forgetting, result("wm")),
    ]
    return [
        Stage([line(bold(f"Trial {row['trial']}: {kind}, r = {r}"))]),
        Stage(working_memory, "wm"),
        Stage(biased("rl", "r", r), "rl"),
        Stage(biased("habit", "r0", brief(term["habit_target"])), "habit"),
    ]


VIEW = TaskDisplay(
    about=(
        "Three learners see the same rewards, shown in the strip above the chart. Each keeps one "
        "value, x, which starts at 0.5. A reward above 0.5 counts as rewarded, and anything else "
        "as an omission.",
        "RL moves x a share α of the way to each reward. Working memory (WM) does too, but also "
        "forgets, drifting back to 0.5. The habit treats an omission as if it were worth r0.",
        "The lines below the chart work through the trial at the cursor.",
    ),
    trials=_trials,
    arithmetic=_arithmetic,
    arithmetic_rows=5,
    learners={name: Learner(NAMES[name], STYLES[name]) for name in LEARNERS},
)

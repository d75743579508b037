"""The set-size task: both tables, the mixture's arithmetic, and the game."""

import numpy as np

from reward_lab.engine.numerics import Array
from reward_lab.engine.runs import Run
from reward_lab.engine.tasks.set_size.trials import ACTIONS
from reward_lab.tui.drawing.chart import Curve, axis, dotted, plot
from reward_lab.tui.drawing.grid import GUTTER
from reward_lab.tui.drawing.text import Line, Lines, Span, bold, brief, dim, line, number
from reward_lab.tui.views.view import Scene, Stage, TaskDisplay, stage

WM, SLOW = "blue", "green"


def _block(scene: Scene) -> slice:
    return scene.run.data.stretch("block", scene.index or 0)


def _tables(run: Run, index: int, most: int) -> Lines:
    row = run.rows[index]
    size, shown = int(row["set_size"]), int(row["stimulus"])

    def cells(name: str, stimulus: int, style: str) -> Line:
        return [
            Span(
                f" {value:.2f} ",
                f"{style} chosen" if (stimulus, a) == (shown, row["action"]) else style,
            )
            for a, value in enumerate(
                run.traces[0].before("WM" if "wm" in name else "S")[index][stimulus].tolist()
            )
        ]

    first = min(max(shown - most + 1, 0), max(size - most, 0))
    actions = "".join(f"  a{a}  " for a in range(ACTIONS))
    return [
        line(
            " " * 10,
            Span("Working memory".center(18), f"{WM} bold"),
            "   ",
            Span("Slow process".center(18), f"{SLOW} bold"),
        ),
        line(dim(f" stimulus {actions}   {actions}")),
        *(
            [
                Span(f"    ▸ {s}   ", "accent bold") if s == shown else dim(f"      {s}   "),
                *cells("wm_table", s, WM),
                Span("   "),
                *cells("slow_table", s, SLOW),
            ]
            for s in range(first, min(first + most, size))
        ),
    ]


def _trials(scene: Scene, size: tuple[int, int]) -> Lines:
    window, (width, height) = _block(scene), size
    index = window.stop - 1 if scene.index is None else scene.index
    x, limits = scene.run.rows["trial"][window].astype(float), scene.limits(window)

    def correct(run: Run) -> Array:
        answers, terms = (
            run.rows["correct_action"][window],
            {n: v[window] for n, v in run.columns().items()},
        )
        policies = [terms[f"policy_{action}"] for action in range(ACTIONS)]
        return np.where(answers >= 0, np.choose(np.maximum(answers, 0), policies), np.nan)

    tables = _tables(scene.run, index, most=max(height - 7, 1))
    curves = [dotted(x, correct(scene.pinned), dots=width)] if scene.pinned else []
    curves.append(Curve(x, correct(scene.run), ""))
    return [
        *tables,
        line(" " * GUTTER, dim("P(correct action) through this block")),
        *plot(curves, (width, height - len(tables) - 2), scene.pen, limits, (0, 1), scene.cursor),
        axis(limits, width, "trial", whole=True),
    ]


def _side(run: Run, index: int) -> Lines:
    row = run.rows[index]
    lines = [line(dim(f"block {row['block']}, set size {row['set_size']}"))]
    if not row["missed"]:
        verdict = Span("✓ pays 1", "good bold") if row["reward"] else Span("✗ pays 0", "bad bold")
        lines.append(line(f"chose a{row['action']}  ", verdict))
    if row["correct_action"] >= 0:
        lines.append(line(dim(f"the correct one is a{row['correct_action']}")))
    return lines


def _arithmetic(run: Run, index: int) -> list[Stage]:
    row, term = run.rows[index], {n: v[index] for n, v in run.columns().items()}
    given = {name: brief(value) for name, value in run.values.items()}
    action, weight = int(row["action"]), term["weight"]

    def policy(name: str, style: str) -> Span:
        return Span(" ".join(number(term[f"{name}_{a}"], 2) for a in range(ACTIONS)), style)

    def update(before: str, rate: str, target: str, after: str, style: str) -> list[str | Span]:
        x = number(term[before])
        return [
            f"{x} + {rate}×({target} − {x})",
            Span(f" = {number(term[after])}", f"{style} bold"),
        ]

    slow_rate = given["learning_rate"] + ("" if row["reward"] else f"×{given['slow_bias']}")
    wm_p, slow_p = (number(term[f"{name}_policy_{action}"]) for name in ("wm", "slow"))
    return [
        stage(
            "1 policy",
            [
                dim("softmax(25×row):  WM "),
                policy("wm_policy", WM),
                dim("   slow "),
                policy("slow_policy", SLOW),
            ],
        ),
        stage(
            "2 mix",
            [
                f"weight = {given['wm_weight']}×min(1, {given['capacity']}/{row['set_size']})",
                bold(f" = {number(weight)}"),
                dim("   P "),
                policy("policy", "bold"),
            ],
            [
                f"P(a{action}) = {given['lapse']}/3 + {brief(1 - run.values['lapse'])}×"
                f"({number(weight)}×{wm_p} + {number(1 - weight)}×{slow_p})",
                bold(f" = {number(term[f'policy_{action}'])}"),
            ],
        ),
        stage(
            "3 decay",
            [
                dim("WM   "),
                *update("wm_before", given["wm_decay"], "1/3", "wm_decayed", WM),
                dim("   as does every cell"),
            ],
        ),
        stage(
            "4 update",
            [
                dim("WM   "),
                *update("wm_decayed", brief(term["wm_rate"]), brief(row["reward"]), "wm_after", WM),
            ],
            [
                dim("slow "),
                *update("slow_before", slow_rate, brief(term["slow_target"]), "slow_after", SLOW),
            ],
        ),
    ]


VIEW = TaskDisplay(
    about=(
        "A block shows a set of stimuli in turn. For each, one of three actions pays 1. Two tables "
        "learn at once: working memory (WM) is quick but fades, and the slow process lasts. Both "
        "are shown as they stood when the choice was made.",
        "Each table's row for the stimulus gives a policy, with stickiness added to the last "
        "action. Working memory's weight in the mixture falls once the set outgrows its capacity.",
        "After an error the slow process moves towards r0: down at 0, as RL does, or up at 1, as a "
        "habit does. Repeated errors count, on each error, how often that same wrong action and "
        "the other wrong action had been picked before for that stimulus.",
    ),
    trials=_trials,
    arithmetic=_arithmetic,
    arithmetic_rows=6,
    window=_block,
    side=_side,
)

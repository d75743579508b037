"""The deterministic two-step task: charts, map, arithmetic, stay bars and game."""

import numpy as np

from reward_lab.engine.numerics import Array
from reward_lab.engine.runs import Run
from reward_lab.tui.drawing.text import Lines, Span, brief, dim, line
from reward_lab.tui.views import two_stage
from reward_lab.tui.views.two_stage import STATE_STYLES, path
from reward_lab.tui.views.view import Scene, Stage, TaskDisplay, stage


def _payouts(run: Run, state: int) -> Array:
    """What the state would have paid or, if the data do not say, what it did pay."""
    rows = run.rows
    return np.where(rows["s2"] == state, rows["reward"], rows[f"reward_{state}"])


def _trials(scene: Scene, size: tuple[int, int]) -> Lines:
    key = "lines: learned   dots: what the state pays"
    return two_stage.stacked_charts(
        scene, size, key, lambda run, s: run.columns()[f"q2_{s}"], _payouts
    )


def _arithmetic(run: Run, index: int) -> list[Stage]:
    row, term, values = run.rows[index], {n: v[index] for n, v in run.columns().items()}, run.values
    action, state = int(row["action"]), int(row["s2"])
    bonuses = {"choice_bonus": "π", "response_bonus": "ρ"}
    after = term[f"q_mf_{2 * row['s1'] + action}"], term[f"q2_{state}"]
    chosen = f", chose {action} → "
    return [
        stage("1 value", *(two_stage.value_row(term, values, a, bonuses) for a in (0, 1))),
        stage(
            "2 choose",
            [
                *two_stage.policy_sum(term, values),
                chosen,
                Span(f"state {state}", STATE_STYLES[state]),
                f", r = {brief(row['reward'])}",
            ],
        ),
        *two_stage.learning(3, row, term, values, term[f"mb_value_{action}"], after),
    ]


def _map(run: Run, index: int) -> Lines:
    row = run.rows[index]
    start, action = int(row["s1"]), int(row["action"])

    def lane(side: int, corners: tuple[str, str, str, str]) -> list[Span]:
        reached = f"{STATE_STYLES[1 - side]} bold" if action == side else "dim"
        return line(
            Span(f"start {side}", "bold" if start == side else "dim"),
            path(f"━{corners[0]}", f"─{corners[1]}", start == side),
            " ",
            path(f"{corners[2]}━{side}━▶", f"{corners[3]}─{side}─▸", action == side),
            Span(f" state {1 - side}", reached),
        )

    joint = "┗┏"[max(start, 0)] + "━" + "┛┓"[max(action, 0)]
    side = ("left", "right")[row["position"]]
    return [
        line(dim("         action")),
        lane(0, ("┓", "┐", "┏", "┌")),
        line(" " * 8, path(joint, "├─┤", action >= 0)),
        lane(1, ("┛", "┘", "┗", "└")),
        line(dim(f"pressed {side}, won {brief(row['reward'])}" if action >= 0 else "missed")),
    ]


VIEW = TaskDisplay(
    about=(
        "A trial begins in one of two starts. From either, action 0 leads to state 1 and action 1 "
        "to state 0. Each state pays a reward that drifts. The map lights the path taken.",
        "Q2 is what the learner expects a state to pay. An action has two values: MB (model-based) "
        "is the Q2 of the state it leads to, and MF (model-free) is learned for each start apart. "
        "w mixes them, π and ρ add bonuses for repeating, and σ(x) = 1 / (1 + exp(−x)) turns the "
        "gap into P(1), the chance of action 1.",
        "δ1 = Q2 − MF and δ2 = r − Q2 are the two prediction errors.",
    ),
    trials=_trials,
    arithmetic=_arithmetic,
    arithmetic_rows=6,
    side=_map,
)

"""The stochastic two-step task: charts, map, arithmetic, stay bars and game."""

import numpy as np

from reward_lab.engine.numerics import Array
from reward_lab.engine.runs import Run
from reward_lab.tui.drawing.text import Lines, Span, bold, brief, dim, factor, line, number
from reward_lab.tui.views import two_stage
from reward_lab.tui.views.two_stage import STATE_STYLES, path
from reward_lab.tui.views.view import Scene, Stage, TaskDisplay, stage


def _best_value(run: Run, state: int) -> Array:
    return np.asarray(
        np.maximum(run.columns()[f"q2_{2 * state}"], run.columns()[f"q2_{2 * state + 1}"])
    )


def _best_chance(run: Run, state: int) -> Array:
    """Or, if the data do not give the chances, what the state did pay."""
    rows = run.rows
    chance = np.maximum(rows[f"chance_{2 * state}"], rows[f"chance_{2 * state + 1}"])
    return np.where(np.isnan(chance) & (rows["s2"] == state), rows["reward"], chance)


def _trials(scene: Scene, size: tuple[int, int]) -> Lines:
    truth = "payouts" if np.isnan(scene.run.rows["chance_0"][0]) else "best true chance"
    key = f"lines: best learned   dots: {truth}"
    return two_stage.stacked_charts(scene, size, key, _best_value, _best_chance)


def _arithmetic(run: Run, index: int) -> list[Stage]:
    row, term, values = run.rows[index], {n: v[index] for n, v in run.columns().items()}, run.values
    action, state, second = int(row["action"]), int(row["s2"]), int(row["action2"])
    usual = values["transition_probability"]

    def planned(a: int) -> str:
        likely, other = (factor(number(term[f"best_{s}"], 2)) for s in (a, 1 - a))
        return f"MB({a}) = {brief(usual)}×{likely} + {brief(1 - usual)}×{other}"

    plans = [[*two_stage.value_row(term, values, a, {"choice_bonus": "π"})] for a in (0, 1)]
    after = term[f"q_mf_{action}"], term[f"q2_{2 * state + second}"]
    kind = "common" if term["common"] else "rare"
    first_choice = [
        *two_stage.policy_sum(term, values),
        f", chose {action} → ",
        Span(f"state {state}", STATE_STYLES[state]),
        f" ({kind})",
    ]
    gap = f"{number(term['second_value_1'])} − {factor(number(term['second_value_0']))}"
    second_choice: list[str | Span] = [
        f"P(1) = σ({brief(values['inv_temperature'])}×({gap}))",
        bold(f" = {number(term['second_policy_1'])}"),
        f", chose {second} → r = {brief(row['reward'])}",
    ]
    return [
        stage("1 value", [f"{planned(0)}   {planned(1)}"], *plans),
        stage("2 choose", first_choice),
        stage("3 again", second_choice),
        *two_stage.learning(4, row, term, values, term[f"second_value_{second}"], after),
    ]


def _map(run: Run, index: int) -> Lines:
    row = run.rows[index]
    action, state = int(row["action"]), int(row["s2"])
    rare = action != state

    def lane(side: int, heavy: str, light: str) -> list[Span]:
        here = state == side
        picks = [
            Span(f"[{a}]", "bold") if here and row["action2"] == a else dim(f" {a} ")
            for a in (0, 1)
        ]
        return line(
            path(f"{heavy}━{side}━", f"{light}─{side}─", action == side),
            path("━━", "──", action == side and not rare),
            path("━▶", "─▸", here),
            Span(f" state {side} ", f"{STATE_STYLES[side]} bold" if here else "dim"),
            *picks,
        )

    crossing = path("╲╱"[max(action, 0)] * 2 + " rare", "╳  rare", rare)
    return [
        line(dim("choice          choice 2")),
        lane(0, "┏", "┌"),
        line(path("┫", "┤", action >= 0), "   ", crossing),
        lane(1, "┗", "└"),
    ]


VIEW = TaskDisplay(
    about=(
        "A trial has two choices. The first action usually leads to the state with its number (a "
        "common transition), and sometimes to the other (rare). There a second choice pays 1 or 0, "
        "with a chance that drifts.",
        "Q2 is what the learner expects each second choice to pay. A first action has two values: "
        "MB (model-based) weighs each state's best Q2 by the chance of getting there, and MF "
        "(model-free) is learned from what followed it. w mixes them, π is a bonus for repeating, "
        "and σ(x) = 1 / (1 + exp(−x)) turns a gap into P(1), the chance of action 1.",
        "δ1 = Q2 − MF and δ2 = r − Q2 are the two prediction errors.",
    ),
    trials=_trials,
    arithmetic=_arithmetic,
    arithmetic_rows=8,
    side=_map,
)

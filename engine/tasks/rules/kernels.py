"""Working memory, RL and habit: Rescorla–Wagner, each with one addition (after Collins)."""

from reward_lab.engine.dataset import record
from reward_lab.engine.jit import Kernel, rule
from reward_lab.engine.numerics import Array, delta_rule

START = 0.5
LEARNERS = ("wm", "rl", "habit")
ROW = record(
    trial="i8", missed="?", fresh="?", reward="f8", expected="f8", wm="f8", rl="f8", habit="f8"
)  # fmt: skip
TERMS = record(
    rewarded="i1",
    **{f"wm_{term}": "f8" for term in ("before", "rate", "error", "learning", "forgetting")},
    **{f"rl_{term}": "f8" for term in ("before", "rate", "error", "change")},
    **{f"habit_{term}": "f8" for term in ("before", "rate", "target", "error", "change")},
)
MEASURES = tuple(
    f"{learner}_{measure}" for measure in ("final_value", "tracking_error") for learner in LEARNERS
)


@rule
def is_rewarded(reward: float) -> bool:
    return reward > 0.5


@rule
def wm_rate(reward: float, alpha_pos: float, alpha_neg: float) -> float:
    return alpha_pos if is_rewarded(reward) else alpha_neg


@rule
def biased_rate(reward: float, alpha: float, bias: float) -> float:
    return alpha if is_rewarded(reward) else alpha * bias


@rule
def habit_target(reward: float, r0: float) -> float:
    return reward if is_rewarded(reward) else r0


@Kernel
def loop(rows: Array, starts: Array, theta: Array, generate: bool, terms: Array) -> None:
    alpha_pos, alpha_neg, phi, rl_alpha, rl_bias, habit_alpha, habit_bias, r0 = theta
    for person in range(len(starts) - 1):
        wm = rl = habit = START
        for t in range(starts[person], starts[person + 1]):
            row, term = rows[t], terms[min(t, len(terms) - 1)]
            if not row["missed"]:
                reward = row["reward"]
                term["rewarded"] = is_rewarded(reward)

                rate = wm_rate(reward, alpha_pos, alpha_neg)
                learning, forgetting = rate * (reward - wm), phi * (START - wm)
                term["wm_before"], term["wm_rate"], term["wm_error"] = wm, rate, reward - wm
                term["wm_learning"], term["wm_forgetting"] = learning, forgetting
                wm = wm + learning + forgetting

                rate = biased_rate(reward, rl_alpha, rl_bias)
                term["rl_before"], term["rl_rate"], term["rl_error"] = rl, rate, reward - rl
                term["rl_change"] = rate * (reward - rl)
                rl = delta_rule(rl, rate, reward)

                rate, target = (
                    biased_rate(reward, habit_alpha, habit_bias),
                    habit_target(reward, r0),
                )
                term["habit_before"], term["habit_rate"], term["habit_target"] = habit, rate, target
                term["habit_error"], term["habit_change"] = target - habit, rate * (target - habit)
                habit = delta_rule(habit, rate, target)
            row["wm"], row["rl"], row["habit"] = wm, rl, habit


@Kernel
def tally(rows: Array, starts: Array, midpoint: float, sums: Array, counts: Array) -> None:
    for person in range(len(starts) - 1):
        values = (START, START, START)
        for t in range(starts[person], starts[person + 1]):
            row = rows[t]
            if not row["missed"]:
                for learner in range(3):
                    sums[person, 3 + learner] += abs(values[learner] - row["expected"])
                    counts[person, 3 + learner] += 1
            values = (row["wm"], row["rl"], row["habit"])
        for learner in range(3):
            sums[person, learner], counts[person, learner] = values[learner], 1

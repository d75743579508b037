"""Written tasks beside the built-in bandit and a NumPy loop. docs/performance.md gives the method.

python tests/benchmarks/task_speed.py
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import minimize

from reward_lab.engine.inference.people.fit import fit_one
from reward_lab.engine.inference.people.problem import problems
from reward_lab.engine.simulation.behaviour import summarise_agents
from reward_lab.engine.simulation.runs import behave, draw, run_all, run_one
from reward_lab.scenarios.loading import load

BANDIT = """
format = 1
actions = ["A", "B"]
start = "chances = [0.2, 0.8]"
trial = '''
act()
reward = chance(chances[action])
'''
[settings]
trials = 100
[measures]
win_stay = { value = "action == previous(action)", when = "previous(reward) > midpoint" }
lose_shift = { value = "action != previous(action)", when = "previous(reward) <= midpoint" }
best = { value = "action == 1" }
best_part = { value = "action == 1", by = ["t // 5"] }
reward_part = { value = "reward", by = ["t // 5"] }
"""
AGENTS, STARTS = 40_000, 10


def race(*contenders, rounds):
    """Return the median CPU seconds of each. They take turns, after a first run that compiles."""
    seconds = [[] for _ in contenders]
    for _ in range(1 + rounds):
        for contender, times in zip(contenders, seconds, strict=True):
            start = time.process_time()
            contender()
            times.append(time.process_time() - start)
    return [statistics.median(times[1:]) for times in seconds]


def bandit(folder):
    path = Path(folder, "bandit.toml")
    path.write_text(BANDIT)
    experiments = load(path).experiment, load("bandit").experiment
    thetas = np.random.default_rng(0).random((3, 4096))

    def likelihood(experiment):
        model, rows = experiment.model(), run_one(experiment).rows
        return lambda: [model.nll(rows, thetas) for _ in range(20)]

    def choices(experiment):
        return lambda: behave(experiment, draw(experiment, range(800)), compiled=True)

    def measures(experiment):
        return lambda: summarise_agents(experiment, AGENTS, jobs=1)

    for job, trials in (likelihood, 20 * 4096 * 100), (choices, 80_000), (measures, AGENTS * 100):
        written, builtin = (1e9 * s / trials for s in race(*map(job, experiments), rounds=11))
        ratio = written / builtin
        print(f"bandit, {job.__name__}: {written:.2f} ns, built in {builtin:.2f}: {ratio:.2f}×")


def pavlovian_nll(values, cues, actions, rewards):
    alpha, beta, go_bias, pavlov, lapse = values
    Q, V, nll = np.zeros((4, 2)), np.zeros(4), 0.0
    for cue, action, reward in zip(cues, actions, rewards, strict=True):
        logits = beta * Q[cue] + (go_bias + pavlov * beta * V[cue]) * np.array([0, 1])
        weights = np.exp(logits - logits.max())
        nll -= np.log((1 - lapse) * weights[action] / weights.sum() + lapse / 2 + 1e-300)
        Q[cue, action] += alpha * (reward - Q[cue, action])
        V[cue] += alpha * (reward - V[cue])
    return nll


def go_no_go():
    experiment = load("go-no-go").experiment
    [people] = (run.data for run in run_all(experiment, agents=4))
    [problem] = problems(experiment, people, [], {}, False)
    bounds = np.array([problem.bounds[name] for name in problem.names])
    everyone = [people.rows_of(person) for person in range(4)]

    def ours():
        return [fit_one(problem, "", rows).nll for rows in everyone]

    def theirs(starts):
        rng, found = np.random.default_rng(0), []
        for rows in everyone:
            columns = tuple(rows[name].tolist() for name in ("cue", "action", "reward"))
            points = [[0.3, 4, 0, 0, 0.1], *rng.uniform(*bounds.T, (starts - 1, len(bounds)))]
            fits = (minimize(pavlovian_nll, x, columns, "L-BFGS-B", bounds=bounds) for x in points)
            found.append(min(fit.fun for fit in fits))
        return found

    own, one, many = race(ours, lambda: theirs(1), lambda: theirs(STARTS), rounds=1)
    print(f"go/no-go, one person: {1e3 * own / 4:.1f} ms")
    for starts, seconds in (1, one), (STARTS, many):
        print(f"  NumPy and L-BFGS-B, starts {starts}: {seconds / 4:.2f} s: {seconds / own:.0f}×")
    print(f"  our nll minus theirs, at most: {np.subtract(ours(), theirs(STARTS)).max():.1e}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        bandit(scratch)
    go_no_go()

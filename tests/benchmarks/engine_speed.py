"""The engine beside its peers, in one run. docs/performance.md gives the method.

python tests/benchmarks/engine_speed.py FOLDER_WITH_THE_PUBLISHED_DATA [PART...]
"""

import os

for _library in "OPENBLAS", "OMP", "MKL", "NUMBA":
    os.environ[f"{_library}_NUM_THREADS"] = "1"

import math
import statistics
import sys
import time
import warnings
from pathlib import Path

import numba
import numpy as np
from cpm.applications.reinforcement_learning import HybridMBMF
from cpm.optimisation import FminBound, minimise
from scipy.optimize import minimize

from reward_lab.engine.core.export import to_frame
from reward_lab.engine.inference.people.fit import fit_all
from reward_lab.engine.inference.people.problem import problems
from reward_lab.engine.simulation import runs, sweep
from reward_lab.scenarios.loading import load

FOLDER = Path(sys.argv[1])
CORES = sorted(os.sched_getaffinity(0))


def race(*contenders, rounds):
    """Median seconds of each, taking turns so that a busy machine slows all alike."""
    seconds = [[] for _ in contenders]
    for _ in range(rounds):
        for contender, times in zip(contenders, seconds, strict=True):
            start = time.perf_counter()
            contender()
            times.append(time.perf_counter() - start)
    return map(statistics.median, seconds)


def opened(name, file):
    scenario = load(name).with_files([FOLDER / file])
    return scenario.experiment, scenario.read_data()


def for_cpm(experiment, data):
    table = to_frame(run.columns() for run in runs.run_all(experiment, data)).query("missed == 0")
    codes = ["s1", "stimuli_first", "action", "s2", "observed"]
    table = table[["participant", *codes, "reward", "reward_0", "reward_1"]]
    return table.astype(dict.fromkeys(codes, int)).reset_index(drop=True)


def one_adult():
    experiment, data = opened("two-step", "smid2022_adults.csv")
    return experiment, data.only(data.index("106"))  # no missed trials


def likelihood():
    experiment, person = one_adult()
    problem, table = problems(experiment, person, [], {}, False)[0], for_cpm(experiment, person)
    points = np.random.default_rng(0).random((6, 4096))
    thetas = problem.thetas(points)
    peer, sets, observed = HybridMBMF(table), thetas[:6, :200].T, table[["observed"]].to_numpy()

    def theirs(with_loss):
        for values in sets:
            peer.reset(parameters=values)
            peer.run()
            if with_loss:
                minimise.LogLikelihood.bernoulli(predicted=peer.dependent, observed=observed)

    def ours():
        for _ in range(10):
            problem.model.nll(person.rows, thetas)

    ours(), theirs(True)
    own, whole, bare = race(ours, lambda: theirs(True), lambda: theirs(False), rounds=31)
    own, whole, bare = (1e9 * s / 140 / n for s, n in ((own, 40960), (whole, 200), (bare, 200)))
    nll = problem.model.nll(person.rows, thetas)
    traced = [
        runs.run_one(experiment.with_values(problem.values_at(point)), person).nll()[0]
        for point in points.T
    ]
    print(f"likelihood: {own:.2f} ns a trial; cpm {whole:.0f} ns: {whole / own:.0f}×")
    print(f"  cpm's model alone, with no loss: {bare:.0f} ns: {bare / own:.0f}×")
    print(f"  largest difference from the traced loop: {np.abs(nll - traced).max():.1e}")


def simulation():
    experiment, person = one_adult()
    peer = HybridMBMF(for_cpm(experiment, person), generate=True)

    def theirs():
        for _ in range(200):
            peer.reset(parameters=[2, 0.5, 0.5, 0.5, 0, 0])  # its fastest way to a new agent
            peer.run()

    def ours():
        for block in runs.trials_for_agents(experiment, person, 4000):
            runs.behave(experiment, block, compiled=True)

    def with_trace():
        for _ in runs.run_all(experiment, person, 4000, generate=True, compiled=True):
            pass

    ours(), theirs()
    seconds = race(ours, with_trace, theirs, rounds=31)
    own, traced, other = (
        1e9 * s / 140 / n for s, n in zip(seconds, (4000, 4000, 200), strict=True)
    )
    print(f"simulation: {own:.1f} ns a trial; cpm {other:.0f} ns: {other / own:.1f}×")
    print(f"  recording every term as well: {traced:.1f} ns: {other / traced:.1f}×")


def fitting():
    experiment, data = opened("two-step", "smid2022_adults.csv")
    posed, table = problems(experiment, data, [], {}, False), for_cpm(experiment, data)
    model, found = HybridMBMF(table[:100]), {}
    model.run()
    fit_all(posed, data.only(0))
    # cpm always computes a Hessian. This stands in for it, so that none of that time counts.
    sys.modules[FminBound.__module__].numerical_hessian = lambda **_: np.zeros((6, 6))

    def theirs():
        np.random.seed(0)
        peer = FminBound(
            model,
            table.groupby("participant", sort=False),
            number_of_starts=10,
            minimisation=minimise.LogLikelihood.bernoulli,
            approx_grad=True,
        )
        peer.optimise()
        found["cpm"] = peer.export().set_index("participant").fun[list(data.people)].to_numpy()

    def ours():
        found["ours"] = np.array([fit.nll for fit in fit_all(posed, data, jobs=1)])

    def with_scipy():
        found["scipy"] = np.array([_scipy_fit(posed[0], data.rows_of(i)) for i in range(24)])

    own, other, scipy = race(ours, theirs, with_scipy, rounds=3)
    print(f"fitting 24 adults: {own:.2f} s; cpm {other:.1f} s: {other / own:.0f}×")
    print(f"  SciPy's L-BFGS-B on our likelihood, 32 starts: {scipy:.2f} s: {scipy / own:.0f}×")
    for name in "cpm", "scipy":
        worse = found["ours"] - found[name]
        print(f"  our nll minus {name}'s: from {worse.min():.1e} to {worse.max():.1e}")


def _scipy_fit(problem, rows):
    """As fast as SciPy can go: one call of the batch likelihood gives a value and its gradient."""

    def with_gradient(point):
        nudges = np.where(point < 0.5, 1e-7, -1e-7)
        values = problem.nll(rows, np.column_stack([point, point[:, None] + np.diag(nudges)]))
        return values[0], (values[1:] - values[0]) / nudges

    return min(
        minimize(with_gradient, start, jac=True, method="L-BFGS-B", bounds=[(0, 1)] * 6).fun
        for start in problem.candidates[0, :32]
    )


@numba.njit
def _scalar_set_size(free, capacity, block, size, stimulus, action, reward):
    """wm-habit, written the obvious way."""
    rate, sticky, wm_weight, decay, lapse, bias = free
    wm, slow, nll, last = np.empty((6, 3)), np.empty((6, 3)), 0.0, -1
    for t in range(len(block)):
        if t == 0 or block[t] != block[t - 1]:
            wm[:], slow[:], last = 1 / 3, 1 / 3, -1
        s, a, wm_total, slow_total = stimulus[t], action[t], 0.0, 0.0
        for other in range(3):
            bonus = sticky * ((other == last) - (a == last))
            if other != a:
                wm_total += math.exp(25 * (wm[s, other] - wm[s, a] + bonus))
                slow_total += math.exp(25 * (slow[s, other] - slow[s, a] + bonus))
        weight = wm_weight * min(1, capacity / size[t])
        mixture = weight / (1 + wm_total) + (1 - weight) / (1 + slow_total)
        nll -= math.log(lapse / 3 + (1 - lapse) * mixture)
        for i in range(size[t]):
            for j in range(3):
                wm[i, j] += decay * (1 / 3 - wm[i, j])
        wm[s, a] += (1 if reward[t] else bias) * (reward[t] - wm[s, a])
        slow[s, a] += rate * (1 if reward[t] else bias) * (1 - slow[s, a])
        last = a
    return nll


def set_size():
    experiment, data = opened("set-size", "collins_cf12.csv")
    posed, found = problems(experiment, data, [], {}, False), {}
    bounds = [(0, 1), (-1, 1), *[(0, 1)] * 4]
    starts = [(0.05, 0, 0.97, 0.14, 0.02, 0.44), (0.3, 0, 0.7, 0.3, 0.1, 0.8)]

    def baseline(people=range(79)):
        found["baseline"] = []
        for rows in map(data.rows_of, people):
            names = "block", "set_size", "stimulus", "action", "reward"
            columns = [rows[name][~rows["missed"]].astype(int) for name in names]
            fits = (
                minimize(_scalar_set_size, start, (k, *columns), "L-BFGS-B", bounds=bounds).fun
                for k in range(2, 6)
                for start in starts
            )
            found["baseline"].append(min(fits))

    def ours():
        found["ours"] = np.array([fit.nll for fit in fit_all(posed, data, jobs=1)])

    baseline([0]), fit_all(posed, data.only(0))
    own, other = race(ours, baseline, rounds=3)
    worse = found["ours"] - found["baseline"]
    print(f"set-size, 79 people: {own:.2f} s; baseline {other:.2f} s: {other / own:.1f}×")
    print(f"  better by over 0.05 for {(worse < -0.05).sum()}, worse for {(worse > 0.05).sum()}")


def cores():
    os.sched_setaffinity(0, CORES[:2])
    experiment = load("two-step").experiment
    axes = [
        sweep.axis(experiment, "w", 0, 1, 31),
        sweep.axis(experiment, "beta", 0, 5, 31),
    ]
    sweep.sweep(experiment, axes, agents=200)
    one, two = race(
        *(lambda j=j: sweep.sweep(experiment, axes, None, 4000, j) for j in (1, 2)), rounds=3
    )
    print(
        f"sweep of 961 cells × 4,000 agents: {one:.2f} s, two cores {two:.2f} s: {one / two:.2f}×"
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in likelihood, simulation, fitting, set_size, cores:
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            os.sched_setaffinity(0, CORES[:1])
            part()

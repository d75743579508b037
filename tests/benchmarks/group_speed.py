"""The group fit: its speed beside Stan, how its time grows, and whether it can be trusted.

python tests/benchmarks/group_speed.py FOLDER_WITH_THE_PUBLISHED_DATA [PART...]

docs/performance.md gives the method. The part `stan` needs CMDSTAN set to CmdStan's folder.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import statistics
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import stan_peer
from arviz_stats.base import array_stats

sys.path.append(str(Path(__file__).parent.parent))

from known_groups import drawn_group

from reward_lab.engine.inference.group.fit import fit_group
from reward_lab.engine.inference.people.evidence import log_evidence
from reward_lab.engine.inference.people.problem import problem_named
from reward_lab.engine.inference.people.search import best
from reward_lab.engine.inference.people.simulated import simulate
from reward_lab.scenarios.loading import load

FOLDER = Path(sys.argv[1])


def opened(name, file):
    scenario = load(name).with_files([FOLDER / file])
    return scenario.experiment, scenario.read_data()


def timed(experiment, data, seed=1):
    """The fit, its least effective sample size by ArviZ, and its CPU seconds, once compiled."""
    problem = problem_named(experiment, data, None, {})
    fit_group(problem, data.between(0, 2), minutes=0)
    start = time.process_time()
    fit = fit_group(problem, data, seed=seed, minutes=60, jobs=1)
    seconds = time.process_time() - start
    assert not fit.not_converged
    return fit, min(float(array_stats.ess(draws)) for draws in fit.draws.values()), seconds


def stan():
    experiment, data = opened("two-step", "smid2022_adults.csv")
    runs = [timed(experiment, data, seed)[1:] for seed in (1, 2, 3)]
    with TemporaryDirectory() as folder:
        draws, seconds = stan_peer.sample(data, Path(folder))
    runs += [timed(experiment, data, seed)[1:] for seed in (4, 5, 6)]
    least, (sizes, times) = array_stats.ess(draws, 0, 1).min(), zip(*runs, strict=True)
    ours = sum(sizes) / sum(times)
    print(f"Stan: {least:.0f} in {seconds:.0f} s: {least / seconds:.2f} a second")
    print(
        f"ours: {statistics.mean(sizes):.0f} in {statistics.mean(times):.1f} s: {ours:.0f} a second"
    )
    print(f"ratio: {ours / least * seconds:.0f}×")


def growth():
    """People drawn evenly from the plausible ranges; then people like the adults, with α near 1."""
    experiment, adults = opened("two-step", "smid2022_adults.csv")
    problem, rng = problem_named(experiment, None, None, {}), np.random.default_rng(0)
    usual = [
        {n: rng.uniform(*ends) for n, ends in problem.plausible_ranges.items()} for _ in range(240)
    ]
    draws = timed(experiment, adults)[0].people_draws
    alike = [{n: d[i % 8, i // 8, i % 24] for n, d in draws.items()} for i in range(240)]
    for name, values, trials in (
        ("plausible", usual[:24], 140),
        ("plausible", usual, 140),
        ("plausible", usual[:24], 1400),
        ("like the adults", alike, 140),
    ):
        data = simulate(experiment.with_settings({"trials": trials}), values)
        fit, size, seconds = timed(experiment, data)
        print(
            f"{len(values)} × {trials}, {name}: {size:.0f} in {seconds:.1f} s, {fit.sweeps} sweeps"
        )


def collins():
    _, size, seconds = timed(*opened("set-size", "collins_cf12.csv"))
    print(f"Collins' 79, wm-habit: {size:.0f} in {seconds:.0f} s")


def coverage():
    experiment, covered, unsettled = load("two-step").experiment, {}, 0
    for seed in range(100):
        problem, data, centres = drawn_group(experiment, {}, 12, seed)
        fit = fit_group(problem, data, seed=seed, minutes=1, jobs=1)
        unsettled += bool(fit.not_converged)
        for name, true in centres.items():
            covered.setdefault(name, []).append(fit.term(name).low <= true <= fit.term(name).high)
    print("of 100 groups, covered:", {name: int(sum(hits)) for name, hits in covered.items()})
    print(f"  {unsettled} did not converge within a minute")


def evidence():
    """Against the same sampler with twenty times the effective draws, and other luck."""
    for name, file in (
        ("two-step", "smid2022_adults"),
        ("two-step", "kool2016_deterministic"),
        ("daw", "kool2016_stochastic"),
        ("set-size", "collins_cf12"),
    ):
        experiment, data = opened(name, f"{file}.csv")
        problem, errors = problem_named(experiment, data, None, {}), []
        for person in range(len(data.people)):
            optimum = best(problem, data.rows_of(person))
            errors.append(abs(log_evidence(optimum) - log_evidence(optimum, 20_000)))
        usual = np.quantile(errors, 0.95)
        print(f"{file}: 95% of errors are under {usual:.3f}; the worst is {max(errors):.2f}")


for part in sys.argv[2:] or ("stan", "growth", "collins", "coverage", "evidence"):
    globals()[part]()

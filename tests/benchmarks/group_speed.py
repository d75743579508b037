"""The group fit: its speed beside NumPyro, how its time grows, and whether it can be trusted.

python tests/benchmarks/group_speed.py FOLDER_WITH_THE_PUBLISHED_DATA [PART...]

docs/performance.md gives the method. The part `numpyro` needs NUMPYRO_PYTHON, a Python that has
NumPyro and pandas.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import io
import json
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import processes
from arviz_stats.base import array_stats
from processes import COMMAND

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


def numpyro():
    """Whole commands against NumPyro's sampling. Its runs are slow, so they are kept in a file."""
    adults, seeds = str(FOLDER / "smid2022_adults.csv"), (1, 2, 3)
    kept = Path(os.environ.get("NUMPYRO_RUNS", "build/numpyro_runs.jsonl"))
    theirs = kept.read_text().splitlines() if kept.exists() else []
    with TemporaryDirectory() as folder:
        trials, peer = f"{folder}/trials.csv", Path(__file__).with_name("numpyro_peer.py")
        processes.timed([COMMAND, "run", "two-step", "--data", adults, "-o", trials])
        for seed in seeds[len(theirs) :]:
            run = processes.timed([os.environ["NUMPYRO_PYTHON"], peer, trials, str(seed)])
            theirs.append(run.output.strip())
            kept.parent.mkdir(exist_ok=True)
            kept.write_text("\n".join(theirs))
    their_rate = rate("NumPyro", [(run["ess"], run["seconds"]) for run in map(json.loads, theirs)])
    whole_fit("two-step", adults, "--minutes", "0")  # which compiles
    ours = [whole_fit("two-step", adults, "--seed", str(seed)) for seed in range(1, 7)]
    print(f"ratio: {rate('ours', ours) / their_rate:.0f}×")


def weak():
    """Whole commands on the data that are hardest to sample, and on about twice the children."""
    children, gershman = FOLDER / "smid2022_children_half.csv", FOLDER / "gershman2018_bandit.csv"
    stakes, kalman = ["--learner", "stakes"], ["--learner", "kalman", "--set", "restart=block"]
    table = pd.read_csv(children)
    # Child 24 has three optima. Among twice the others, all three have a fair share.
    others = table[table.ppt != table.ppt.unique()[24]]
    with TemporaryDirectory() as folder:
        doubled = f"{folder}/doubled.csv"
        pd.concat([table, others.assign(ppt=others.ppt + 1000)]).to_csv(doubled, index=False)
        for name, words in {
            "stakes, 42 children": ["two-step", children, *stakes],
            "stakes, 83 children": ["two-step", doubled, *stakes],
            "kalman, Gershman's 44": ["bandit", gershman, *kalman],
        }.items():
            whole_fit(*words, "--minutes", "0")
            rate(name, [whole_fit(*words, "--seed", str(seed)) for seed in (1, 2, 3)])


def whole_fit(scenario, file, *options):
    """Return the least effective sample size of `fit --group`, and the process's CPU seconds."""
    words = ["fit", scenario, "--data", file, "--group", "--jobs", "1", "--summary", *options]
    run = processes.timed([COMMAND, *words, "--format", "csv"])
    terms = pd.read_csv(io.StringIO(run.output))
    assert "--minutes" in options or terms.rhat.max() <= 1.01
    return terms.ess.min(), run.cpu


def rate(name, runs):
    each = ", ".join(f"{size:.0f} in {seconds:.1f} s" for size, seconds in runs)
    size, seconds = np.sum(runs, axis=0)
    print(f"{name}: {each}; {size / seconds:.1f} a second", flush=True)
    return size / seconds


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
        spreads = {}
        problem, data, centres = drawn_group(experiment, {}, 12, seed, spreads)
        fit = fit_group(problem, data, seed=seed, minutes=1, jobs=1)
        unsettled += bool(fit.not_converged)
        for kind, truths in ("centre", centres), ("spread", spreads):
            for name, true in truths.items():
                term = fit.term(name, kind)
                covered.setdefault(f"{name} {kind}", []).append(term.low <= true <= term.high)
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


processes.compile_bytecode()
for part in sys.argv[2:] or ("numpyro", "weak", "growth", "collins", "coverage", "evidence"):
    globals()[part]()

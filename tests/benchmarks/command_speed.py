"""Whole commands by the clock, from launch to exit. docs/performance.md gives the method.

python tests/benchmarks/command_speed.py FOLDER_WITH_THE_PUBLISHED_DATA

Set CPM_PYTHON to a Python that has cpm-toolbox, to run the same fit with it in turn. Set PEER to
another reward-lab command, to run every command with it in turn.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

COMMAND = str(Path(sys.executable).with_name("reward-lab"))
ROUNDS = 3
ADULTS = "two-step --data {folder}/smid2022_adults.csv"
FIT = f"fit {ADULTS} --format csv"
LINES = (
    "run step",
    "check two-step",
    f"run {ADULTS} --summary --format csv",
    FIT,
    f"fit {ADULTS}",
    f"fit {ADULTS} --variant all",
    f"fit {ADULTS} --group",
    "fit bandit --data {folder}/gershman2018_bandit.csv --set restart=block --group",
    "fit set-size --data {folder}/collins_cf12.csv",
    "recover two-step",
)

# The same people and learner. cpm always computes a Hessian, and none of that time counts here.
CPM_FIT = """
import sys, warnings
import numpy as np, pandas as pd
from cpm.applications.reinforcement_learning import HybridMBMF
from cpm.optimisation import FminBound, minimise

warnings.simplefilter("ignore")
sys.modules[FminBound.__module__].numerical_hessian = lambda **_: np.zeros((6, 6))
codes = ["s1", "stimuli_first", "action", "s2", "observed"]
table = pd.read_csv(sys.argv[1]).query("missed == 0").reset_index(drop=True)
table = table[["participant", *codes, "reward"]].astype(dict.fromkeys(codes, int))
model = HybridMBMF(table[:100])
model.run()
np.random.seed(0)
loss = minimise.LogLikelihood.bernoulli
people = table.groupby("participant")
fit = FminBound(model, people, number_of_starts=10, minimisation=loss, approx_grad=True)
fit.optimise()
print(fit.export().to_csv())
"""


def seconds(arguments):
    start = time.perf_counter()
    subprocess.run(arguments, capture_output=True, check=True)
    return time.perf_counter() - start


def race(contenders):
    """Return each one's median. They take turns, after a first run that fills the caches."""
    times = {name: [] for name in contenders}
    for _ in range(1 + ROUNDS):
        for name, arguments in contenders.items():
            times[name].append(seconds(arguments))
    return {name: statistics.median(own[1:]) for name, own in times.items()}


def main(folder, scratch):
    def words(line):
        return [word.format(folder=folder) for word in line.split()]

    trials = str(Path(scratch) / "trials.csv")
    seconds([COMMAND, *words(f"run {ADULTS}"), "-o", trials])
    for line in LINES:
        contenders = {"ours": [COMMAND, *words(line)]}
        if peer := os.environ.get("PEER"):
            contenders["peer"] = [peer, *words(line)]
        if line == FIT and (python := os.environ.get("CPM_PYTHON")):
            contenders["cpm"] = [python, "-c", CPM_FIT, trials]
        medians = race(contenders)
        ours = medians.pop("ours")
        others = [f"; {name} {own:.2f} s, {own / ours:.2f}×" for name, own in medians.items()]
        print(f"{line.replace('{folder}/', '')}: {ours:.2f} s{''.join(others)}", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1], scratch)

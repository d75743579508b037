"""Every command and API function as a whole process. docs/performance.md gives the method.

python tests/benchmarks/command_speed.py FOLDER_WITH_THE_PUBLISHED_DATA [PART...]

The part `peers` needs CPM_PYTHON, a Python that has cpm-toolbox. Set PEER to another reward-lab
command, to run every command with it in turn. The screens are timed by app_speed.py.
"""

import argparse
import os
import shlex
import statistics
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from processes import COMMAND, compile_bytecode, timed

ADULTS = "two-step --data {folder}/smid2022_adults.csv"
KOOL = "daw --data {folder}/kool2016_stochastic.csv"
SMALL = (
    "--help",
    "list",
    "show hybrid",
    "run step",
    "run two-step --agents 100 -o {scratch}/figure.png --force",
    f"run {ADULTS} --summary --format csv",
    "explain two-step --trial 5",
    "check two-step",
    f"check {ADULTS}",
    "check 4",
    "sweep two-step --vary w=0:1:5",
    "effects",
    "learn 4 --handout",
    "class {released}/game-1-two-step.csv {released}/report-1.csv",
    "fit iowa --data {folder}/hbayesdm_igt.txt",
    f"fit {ADULTS} --format csv",
    f"fit {ADULTS}",
    f"fit {ADULTS} --variant all",
    f"fit {ADULTS} --group",
    "fit bandit --data {folder}/gershman2018_bandit.csv --set restart=block --group",
    "recover two-step",
    "plan bandit-reversal --difference alpha=0.12",
)
LARGE = (
    "run two-step --agents 100000 --summary",
    "run set-size --data {folder}/collins_cf12.csv --format csv",
    "explain set-size --data {folder}/collins_cf12.csv --trial 500",
    "check set-size --data {folder}/collins_cf12.csv",
    "sweep daw --vary w=0:1:21 --vary alpha=0:1:21",
    f"fit {KOOL}",
    f"fit {KOOL} --variant all",
    f"fit {KOOL} --intervals --format csv",
    f"fit {KOOL} --group",
    "fit set-size --data {folder}/collins_cf12.csv",
    "recover daw --agents 300",
    "plan two-step --difference w=-0.1 --within",
)
# `scenario` and `data` name the input, and `fits` is what `fit` found for it.
CALLS = (
    "show('hybrid')",
    "run(scenario, data)",
    "summary(scenario, data)",
    "measures(scenario, data)",
    "plot_run(scenario, data)",
    "explain(scenario, data, trial=5)",
    "check(scenario, data)",
    "sweep(scenario, {'w': (0, 1, 11)}, agents=agents)",
    "plot_sweep(scenario, {'w': (0, 1, 11)}, agents=agents)",
    "effects()",
    "plot_effects()",
    "fit(scenario, data)",
    "compare(fits())",
    "check_fits(scenario, data, fits())",
    "plot_fit(scenario, data, fits())",
    "fit_group(scenario, data)",
    "recover(scenario, agents=agents // 50)",
    "plan(scenario, {'beta': 1})",
)
SCRIPT = """
from reward_lab import api
scenario, data, agents = {scenario!r}, {data!r}, {agents}
def fits():
    import pandas as pd
    return pd.read_csv({fits!r})
api.{call}
"""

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


class Bench:
    def __init__(self, options, scratch):
        self.options, self.scratch = options, Path(scratch)

    def words(self, line):
        released = Path(__file__).parents[1] / "scenarios" / "released"
        places = {"folder": self.options.folder, "scratch": self.scratch, "released": released}
        return [word.format(**places) for word in shlex.split(line)]

    def race(self, contenders, rounds, cold=False):
        """Return each one's median seconds. They take turns, after a run that fills the caches."""
        times = {name: [] for name in contenders}
        for _ in range(rounds + (not cold)):
            for name, arguments in contenders.items():
                timing = timed(arguments, cache=mkdtemp(dir=self.scratch) if cold else None)
                times[name].append(timing.cpu if self.options.cpu else timing.clock)
        return {name: statistics.median(own[-rounds:]) for name, own in times.items()}

    def report(self, title, contenders):
        if self.options.only not in title:
            return
        warm = self.race(contenders, self.options.rounds)
        cold = {} if self.options.warm else self.race(contenders, 1, cold=True)
        each = [
            f"{name} {warm[name]:.2f} s" + (f", cold {cold[name]:.2f} s" if cold else "")
            for name in contenders
        ]
        print(f"{title}: {'; '.join(each)}", flush=True)

    def commands(self, lines):
        programs = {"ours": COMMAND, "peer": os.environ.get("PEER")}
        for line in lines:
            contenders = {name: [one, *self.words(line)] for name, one in programs.items() if one}
            self.report(line.replace("{folder}/", "").replace("{released}/", ""), contenders)

    def calls(self, scenario, file, agents):
        data, fits = f"{self.options.folder}/{file}", str(self.scratch / f"{scenario}.csv")
        timed([COMMAND, "fit", scenario, "--data", data, "--variant", "all", "-o", fits])
        print(f"The API, on {file}:")
        for call in CALLS:
            script = SCRIPT.format(
                scenario=scenario, data=data, agents=agents, fits=fits, call=call
            )
            self.report(call, {"ours": [sys.executable, "-c", script]})

    def peers(self):
        rounds = self.options.rounds
        numpy = [sys.executable, "-c", "import numpy"]
        check = self.race({"ours": [COMMAND, "check", "two-step"], "numpy": numpy}, 5 * rounds)
        ratio = check["ours"] / check["numpy"]
        print(f"check two-step: {check['ours']:.2f} s, {ratio:.1f}× as long as importing numpy")

        trials = str(self.scratch / "trials.csv")
        timed([COMMAND, *self.words(f"run {ADULTS}"), "-o", trials])
        ours = [COMMAND, *self.words(f"fit {ADULTS} --format csv")]
        cpm = [os.environ["CPM_PYTHON"], "-c", CPM_FIT, trials]
        warm = self.race({"ours": ours, "cpm": cpm}, rounds)
        cold = self.race({"ours": ours}, rounds, cold=True)
        print(f"cpm's fit of the adults: {warm['cpm']:.2f} s")
        for name, seconds in ("ours", warm["ours"]), ("ours with an empty cache", cold["ours"]):
            print(f"{name}: {seconds:.2f} s, {warm['cpm'] / seconds:.1f}× as fast")


PARTS = {
    "peers": Bench.peers,
    "small": lambda bench: bench.commands(SMALL),
    "large": lambda bench: bench.commands(LARGE),
    "api_small": lambda bench: bench.calls("two-step", "smid2022_adults.csv", agents=1000),
    "api_large": lambda bench: bench.calls("daw", "kool2016_stochastic.csv", agents=10_000),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--only", default="", metavar="TEXT", help="only lines that hold this")
    parser.add_argument("--rounds", type=int, default=3, help="warm runs of each line")
    parser.add_argument("--warm", action="store_true", help="leave out the cold runs")
    parser.add_argument("--cpu", action="store_true", help="CPU seconds, for a busy machine")
    options = parser.parse_args()
    compile_bytecode()
    with TemporaryDirectory() as scratch:
        for part in options.parts or PARTS:
            PARTS[part](Bench(options, scratch))


if __name__ == "__main__":
    main()

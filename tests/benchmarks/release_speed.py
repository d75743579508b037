"""Generated code beside release 9b88a30's hand-written kernels, taking turns in one run.

python tests/benchmarks/release_speed.py FOLDER_WITH_THE_PUBLISHED_DATA
"""

import functools
import os
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

RELEASE = "9b88a30"
FILES = {
    "two-step": "smid2022_adults.csv",
    "daw": "kool2016_stochastic.csv",
    "set-size": "collins_cf12.csv",
}
JOBS = [
    *(f"{work} {name}" for work in ("likelihood", "fit") for name in FILES),
    *(f"agents {name}" for name in (*FILES, "step")),
]


@functools.cache
def prepared(job, folder):
    """The work as a function, in whichever release this process has."""
    import numpy as np

    from reward_lab.engine import behaviour
    from reward_lab.engine.fitting.problem import pose
    from reward_lab.engine.fitting.search import best
    from reward_lab.scenarios.loading import load

    work, name, *learner = job.split()
    scenario = load(name).with_learners(learner) if learner else load(name)
    is_old = hasattr(scenario, "setup")
    experiment = scenario.setup if is_old else scenario.experiment
    if work == "agents":
        return lambda: behaviour.of_agents(experiment, 1_000_000 // experiment.trials, 1)
    data = scenario.with_files([Path(folder, FILES[name])]).read_data()
    if name == "two-step":  # the same search for both
        experiment = replace(experiment, bounds={"inv_temperature": (0, 5)})
    variant = experiment.model.choices.variants[0] if is_old else experiment.variant()
    problem = pose(experiment, data.scale if is_old else data, variant, {}, False)
    if work == "fit":
        return lambda: [best(problem, data.rows_of(person)) for person in range(24)]
    points = np.random.default_rng(0).random((len(problem.free), 4096))
    return lambda: [problem.nll(data.rows_of(person), points) for person in range(8)]


def serve(folder):
    for job in sys.stdin:
        work = prepared(job.strip(), folder)
        start = time.process_time()
        work()
        print(time.process_time() - start, flush=True)


class Release:
    """A process with an empty compile cache, or with `cache`."""

    def __init__(self, imports, cache):
        threads = {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "OMP", "NUMBA")}
        self.process = subprocess.Popen(
            [sys.executable, __file__, sys.argv[1], "serve"],
            env={**os.environ, **threads, "PYTHONPATH": str(imports), "XDG_CACHE_HOME": str(cache)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def seconds(self, job):
        print(job, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())

    def compiling(self, job):
        return self.seconds(job) - self.seconds(job)


def main(scratch):
    root = Path(__file__).parents[2]
    archive = subprocess.run(
        ["git", "-C", root, "archive", RELEASE], capture_output=True, check=True
    )
    subprocess.run(["tar", "-x", "-C", scratch], input=archive.stdout, check=True)
    old, new = (Release(f / ".ci/imports", scratch / n) for f, n in ((scratch, "a"), (root, "b")))
    first = old.compiling("fit two-step"), new.compiling("fit two-step")
    print("a new user's first fit compiles for {1:.1f} s; before, {0:.1f} s".format(*first))
    typed = scratch / "typed.toml"
    text = (root / "scenarios/learners/builtin/hybrid.toml").read_text()
    typed.write_text(text.replace("reward - Q2[s2]", "1.0001 * reward - Q2[s2]"))
    print(f"a new learner's first fit: {new.compiling(f'fit two-step {typed}'):.1f} s")
    again = Release(root / ".ci/imports", scratch / "b").compiling(f"fit two-step {typed}")
    print(f"and in the next process, to load numba and the cache: {again:.1f} s")
    races = [(job, (old, job), (new, job)) for job in JOBS]
    races.append(
        ("typed / built-in", *((new, f"fit two-step {name}") for name in ("hybrid", typed)))
    )
    for label, *rivals in races:
        times = [[release.seconds(job) for release, job in rivals] for _ in range(12)][1:]
        before, now = (statistics.median(column) for column in zip(*times, strict=True))
        print(f"{label:<20} {1e3 * now:7.1f} ms against {1e3 * before:7.1f}: {now / before:.2f}×")


if __name__ == "__main__":
    if sys.argv[2:]:
        serve(sys.argv[1])
    else:
        with TemporaryDirectory() as folder:
            main(Path(folder))

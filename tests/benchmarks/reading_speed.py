"""Reading trials beside pandas.read_csv on the same file. docs/performance.md gives the method.

python tests/benchmarks/reading_speed.py
"""

import statistics
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from reward_lab import api
from reward_lab.scenarios.loading import load

ROUNDS = 5
COLUMNS = {
    "two-step": ["s1", "stimuli_first", "action", "s2", "reward"],
    "daw": ["action", "s2", "action2", "reward"],
    "set-size": ["block", "set_size", "stimulus", "action", "reward"],
    "bandit": ["action", "reward"],
}


def write_trials(task, rows, path):
    """Simulated agents, repeated under new IDs."""
    table = api.run(task, agents=100_000 // load(task).experiment.trials)
    table = table[["participant", "trial", *COLUMNS[task]]].astype({"participant": int})
    agents, copies = table.participant.max(), round(rows / len(table))
    for copy in range(copies):
        renamed = table.assign(participant=table.participant + copy * agents)
        renamed.to_csv(path, mode="a", header=not copy, index=False)
    return copies * len(table)


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


if __name__ == "__main__":
    for task, rows in (("two-step", 500_000), *((task, 5_000_000) for task in COLUMNS)):
        with TemporaryDirectory() as folder:
            path = Path(folder, "trials.csv")
            count = write_trials(task, rows, path)
            rivals = load(task).with_files([path]).read_data, partial(pd.read_csv, path)
            rounds = [[cpu_seconds(rival) for rival in rivals] for _ in range(ROUNDS)]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"{task}, {count:,} rows: {ours:.2f} s, pandas {theirs:.2f} s: {ours / theirs:.1f}×"
            )

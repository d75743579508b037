"""Stan on the two-step group model, through CmdStan's command line."""

import json
import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

CHAINS = 4


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def sample(data, folder):
    """Draws of μ and σ as [chain, draw, quantity], and the CPU seconds, without compiling."""
    program = folder / "two_step"
    shutil.copy(Path(__file__).with_name("two_step.stan"), folder)
    subprocess.run(["make", "-s", "-C", os.environ["CMDSTAN"], program], check=True)
    answered = ~data.rows["missed"]
    rows = data.rows[answered]
    fields = {"s1": "s1", "left": "stimuli_first", "a": "action", "s2": "s2", "r": "reward"}
    given = {name: rows[field].tolist() for name, field in fields.items()} | {
        "N": len(data.people),
        "T": len(rows),
        "starts": [0, *data.per_person(answered).cumsum().astype(int).tolist()],
        "x": [0] * len(data.people),
        "span": data.scale.span,
        "q0": data.scale.midpoint,
    }
    (folder / "data.json").write_text(json.dumps(given))
    before, chains = children_seconds(), []
    for chain in range(1, CHAINS + 1):
        words = f"sample adapt delta=0.9 id={chain} random seed=1 data file=data.json"
        command = [program, *words.split(), "output", f"file={chain}.csv"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        draws = pd.read_csv(folder / f"{chain}.csv", comment="#")
        chains.append(draws.filter(regex=r"^(mu|sigma)\.").to_numpy())
    return np.array(chains), children_seconds() - before

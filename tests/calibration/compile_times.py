"""Print how long learners at the limits of size take to compile, in CPU seconds.

    python tests/calibration/compile_times.py [NAME ...]

Each learner runs in a process of its own, with an empty cache and with numba already loaded.
"load" reads and checks its file. Each other column is the first use of one back end: a fit uses the
likelihood, a small run the plain trace, many agents the crowd, and a long run the compiled trace.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from reward_lab.engine.simulation.runs import behave, draw, run_on, run_one
from reward_lab.scenarios.loading import load

LARGE = "G = table(b, 400)\nG[0] = 2"
USES_LARGE = "choose(softmax([G[0], G[399]] / sum(G)))\n"


def nested(function, depth, inside):
    return f"{function}(" * depth + inside + ")" * depth


def packed(statements):
    """Return the statements on few enough lines."""
    return "\n".join(";".join(statements[n : n + 20]) for n in range(0, len(statements), 20))


# Each learner's `start` and `trial`.
LEARNERS = {
    "small": ("G = table(b, 400)", "choose(softmax([G[0], G[1]]))\nG[action] += b * reward"),
    "large table": (LARGE, USES_LARGE + "G = exp(-b * G) + logistic(G * reward)\n" * 6),
    "logistics": (
        f"G = {nested('logistic', 40, 'table(b, 400)')}",
        USES_LARGE + f"G = {nested('logistic', 46, 'G + reward')}",
    ),
    "powers": (LARGE, USES_LARGE + "G = log(2 + G ** b ** reward) ** b\n" * 9),
    "softmaxes": (LARGE, USES_LARGE + f"G = {nested('softmax', 9, 'G * reward')}"),
    "maxima": (LARGE, USES_LARGE + "G[action] = max(G) * b\n" * 47),
    "long text": (
        "x = b",
        "choose(softmax([x, 0]))\n" + f"x={nested('exp', 1, '-b*x')}{'*b**x' * 17}+b\n" * 195,
    ),
    "many tables": (
        packed([f"T{n}=table(b,5)" for n in range(390)]) + "\ni=0",
        "choose(softmax([T0[i],T0[1]]))\ni=T0[0]>reward\n"
        + packed([f"T{n}[i]+=b*T{n + 1}[1-i]-T{n}[action]" for n in range(389)]),
    ),
    "long chain": (
        packed([f"x{n}=0" for n in range(1500)]),
        "choose(softmax([x0,0]))\n"
        + packed([*(f"x{n}=x{n + 1}" for n in range(1499)), "x1499=b*reward"]),
    ),
    "indexed rows": (
        "M = table(b, 2, 200)\ni = 0",
        "choose(softmax([M[0, 0], M[1, 199]]))\ni = M[0, 0] > 0.6\n"
        + "M[i] = M[1 - i] * b + reward\n" * 32,
    ),
    "branches": (LARGE, USES_LARGE + "if G[1] > reward:\n    G = G * b\n" * 24),
    # This is about the largest that is still compiled, and not interpreted.
    "borderline": (
        "G = table(b, 24)\nG[0] = 2",
        "choose(softmax([G[0], G[23]] / sum(G)))\n"
        + "G = exp(-b * G) + logistic(G * reward)\n" * 6,
    ),
}


def timed(action):
    began = time.process_time()
    result = action()
    print(f"{time.process_time() - began:11.1f}", end="", flush=True)
    return result


def measure(name, folder):
    usual = load("bandit").experiment.with_settings({"trials": 10})
    person = run_one(usual)
    usual.model().nll(person.rows, usual.model().theta(person.values)[:, None])  # loads numba
    start, trial = LEARNERS[name]
    file = folder / "learner.toml"
    file.write_text(
        f'format = 1\ntask = "bandit"\nstart = """\n{start}\n"""\ntrial = """\n{trial}\n"""\n'
        "[parameters]\nb = 0.3\n"
    )
    print(f"{name:14}", end="")
    experiment = timed(lambda: load("bandit").with_learners([file]).experiment)
    model, thetas = experiment.model(), np.full((1, 128), 0.3)
    timed(lambda: model.nll(person.rows, thetas))
    timed(lambda: run_on(experiment, person.data, generate=False, compiled=False))
    timed(lambda: behave(experiment, draw(usual, range(8)), compiled=True))
    timed(lambda: run_on(experiment, person.data, generate=False, compiled=True))
    began = time.process_time()
    model.nll(person.rows, thetas)
    print(f"{(time.process_time() - began) / 1280 * 1e9:11,.0f}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        measure(sys.argv[2], Path(os.environ["XDG_CACHE_HOME"]))
    else:
        headings = "load", "likelihood", "plain", "crowd", "compiled", "ns a trial"
        print(" " * 14 + "".join(f"{heading:>11}" for heading in headings), flush=True)
        for learner in sys.argv[1:] or LEARNERS:
            with tempfile.TemporaryDirectory() as cache:
                env = os.environ | {"XDG_CACHE_HOME": cache}
                subprocess.run([sys.executable, __file__, "--one", learner], env=env)

"""Print how well a weight of any size is recovered when its file states no bounds and no prior.

Each row is a study of 12 people and 200 trials. In the first table a constant gain makes the
choices informative whatever the weight. In the second the weight multiplies the rewards themselves,
so some choices are random and some certain. The last lines count reported conflicts.
"""

import itertools
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

from reward_lab import api
from reward_lab.engine.inference.conflicts import conflicts
from reward_lab.engine.inference.people.problem import problems
from reward_lab.scenarios.loading import load

sys.path.insert(0, str(Path(__file__).parent.parent))
from known_weights import ENDLESS, learner_text, simulate

WEIGHTS = (0.001, -0.001, 1, -1, 50, -50, 1000, -1000)
PAYOUTS = (1, 400)
STUDIES = 20


def study(file: Path, weight: float, payout: float, gain: float, seed: int, w: str = ENDLESS):
    file.write_text(learner_text(gain, w))
    data, _ = simulate(weight, payout, gain, seed=seed)
    alone = api.fit("bandit", data, learner=file)
    group = api.fit_group("bandit", data, learner=file, minutes=0.2)
    centre = group.summary.set_index(["parameter", "term"]).loc["w", "centre"]
    remarks = [] if centre.low <= weight <= centre.high else ["MISSED"]
    remarks += list(group.warnings.title[group.warnings.level == "problem"])
    print(
        f"{weight:8g}{payout:7g}{np.median(alone.w):11.3g}{centre['mean']:10.3g} "
        f"({centre.low:.3g} to {centre.high:.3g})",
        "; ".join(remarks),
        flush=True,
    )


def count_conflicts(file: Path, prior_sd: float, people: int) -> int:
    prior = f'prior = {{ distribution = "normal", mean = 0, sd = {prior_sd} }}'
    file.write_text(learner_text(w=f"{{ default = 0.5, range = [-inf, inf], {prior} }}"))
    count = 0
    for seed in range(STUDIES):
        simulate(3, 1, people=people, seed=seed)[0].to_csv(file.with_suffix(".csv"), index=False)
        scenario = load("bandit").with_learners([file]).with_files([file.with_suffix(".csv")])
        data = scenario.read_data()
        (problem,) = problems(scenario.experiment, data, [], {}, prior=False)
        count += bool(conflicts(problem, data, [], compared=True))
    return count


def main(file: Path) -> None:
    cases = list(enumerate(itertools.product(WEIGHTS, PAYOUTS)))
    heading = "    true payout  median ML    group's centre (95%)"
    print("Informative choices", heading, sep="\n")
    for seed, (weight, payout) in cases:
        study(file, weight, payout, 3 / abs(weight) / payout, seed)
    print("A gain of 1", heading, sep="\n")
    for seed, (weight, payout) in cases:
        study(file, weight, payout, 1.0, seed)
    print("The range is left at 0 to 1", heading, sep="\n")
    for weight in 0.001, 50, -1:
        study(file, weight, 400, 3 / abs(weight) / 400, seed=0, w="0.5")
    for people, prior_sd in itertools.product((2, 30), (3, 0.3)):
        count = count_conflicts(file, prior_sd, people)
        print(f"w near 3, prior sd {prior_sd}, {people} people: a conflict in {count} of {STUDIES}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # each row gives its own
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "mine.toml")

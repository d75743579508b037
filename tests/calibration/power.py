"""Is `plan` right? This simulates whole studies, fits each, and counts the effects that are found.

Give the number of studies, 100 by default, and then any of the designs' names.
"""

import math
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent))

from known_studies import fitted, reversals

from reward_lab.api.planning import PlanRequest, plan
from reward_lab.api.request import Setup
from reward_lab.engine.inference.people.problem import problem_named
from reward_lab.scenarios.loading import load


class Study(NamedTuple):
    scenario: str
    parameter: str
    difference: float
    people: int
    within: bool = False
    spread: float | None = None


STUDIES = {
    "reversals-15": Study("reversals", "alpha", 0.12, 15),
    "reversals-40": Study("reversals", "alpha", 0.12, 40),
    "reversals-none": Study("reversals", "alpha", 0, 15),
    "reversals-within": Study("reversals", "beta", -1, 20, within=True, spread=1),
    "two-step": Study("two-step", "mb_weight", -0.3, 20),
    "two-step-within": Study("two-step", "inv_temperature", 1, 15, within=True),
    "go-no-go": Study("go-no-go", "pavlov", 0.25, 15),
    "go-no-go-within": Study("go-no-go", "pavlov", 0.12, 12, within=True),
}


def finds_it(experiment, study, seed):
    """Draw one study's people evenly from their ranges, and say if its interval excludes 0."""
    problem, rng = problem_named(experiment, None, None, {}), np.random.default_rng(seed)
    ranges = {**problem.plausible_ranges, **experiment.recovery_ranges}
    valid = next(one.valid for one in problem.free if one.name == study.parameter)

    def drawn():
        return {name: rng.uniform(*ranges[name]) for name in problem.names}

    def shifted(values, by):
        return values | {study.parameter: float(np.clip(values[study.parameter] + by, *valid))}

    rows = []
    for person in range(study.people):
        if study.within:
            own, change = drawn(), rng.normal(0, study.spread or 0)
            for condition, by in ("first", -change / 2), ("second", study.difference + change / 2):
                rows.append({"person": person, "condition": condition, "values": shifted(own, by)})
        else:
            rows.append({"group": "first", "values": drawn()})
            rows.append({"group": "second", "values": shifted(drawn(), study.difference)})
    fit = fitted(experiment, rows, seed, by=[] if study.within else ["group"])
    term = fit.term(study.parameter, "difference")
    return term.high < 0 if study.difference < 0 else term.low > 0


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    for name in sys.argv[2:] or STUDIES:
        study, began = STUDIES[name], time.process_time()
        experiment = (
            reversals() if study.scenario == "reversals" else load(study.scenario).experiment
        )
        difference = {study.parameter: study.difference}
        request = PlanRequest({name: Setup(experiment)}, difference, study.within, study.spread)
        planned = plan(request).curves[0].estimate.power(study.people)
        share = np.mean([finds_it(experiment, study, seed) for seed in range(count)])
        print(
            f"{name}: plan {planned:.3f}, brute force {share:.3f} ± "
            f"{math.sqrt(share * (1 - share) / count):.3f} in {count} studies, "
            f"{time.process_time() - began:.0f} s",
            flush=True,
        )

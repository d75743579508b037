"""This script counts how often the behavioural check accuses true models and false ones.

    python tests/calibration/behaviour_check.py [--converge] [--times N] [SCENARIO ...]

It takes about six CPU minutes. The people come from `known_people`, and their four populations
take turns. Any finding in a study counts as an accusation. Group fits stop after GROUP_SWEEPS
sweeps, unless --converge is given, which takes about ten times as long.
"""

import argparse
import math
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from known_people import LEARNERS, POPULATIONS, known_people

from reward_lab.engine.inference.behaviour_check import check_behaviour, check_each_group
from reward_lab.engine.inference.group import fit as group_fit
from reward_lab.engine.inference.group import posterior
from reward_lab.engine.inference.people.problem import problem_named
from reward_lab.engine.inference.people.search import best

GROUP_SWEEPS = 100
# The number of studies with each number of people, fitted one by one and then as a group.
STUDIES = {30: (32, 16), 100: (16, 8), 300: (8, 4)}
SET_SIZE_STUDIES = {30: (12, 8), 100: (8, 4), 300: (4, 4)}  # its people cost five times as much
FALSE_MODELS = [
    ("bandit-reversal", None, {"sticky": 0.3}),
    ("bandit-reversal", None, {"sticky": 0.6}),
    ("two-step", "model-free", {}),
    ("set-size", "wm-rl", {}),
]


def is_accused(scenario, people, seed, as_group, variant=None, **given):
    population = POPULATIONS[seed % len(POPULATIONS)]
    experiment, data = known_people(scenario, people, seed, population, **given)
    problem = problem_named(experiment, data, variant, {})
    if as_group:
        fit = group_fit.fit_group(problem, data, seed=seed, jobs=1)
        [check] = check_each_group(problem, data, fit)
    else:
        optima = [best(problem, data.rows_of(person)) for person in range(people)]
        check = check_behaviour(problem, data, [problem.values_at(one.point) for one in optima])
    return bool(check.findings())


def report(label, scenario, people, studies, as_group, variant=None, **given):
    first = 1000 * (2 * people + int(as_group))  # no two rows share their people
    seeds = range(first, first + studies)
    accused = [s for s in seeds if is_accused(scenario, people, s, as_group, variant, **given)]
    method = "as a group" if as_group else "one by one"
    print(f"{label}, {people} people, {method}: {len(accused)} of {studies} accused", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("scenarios", nargs="*", default=list(LEARNERS))
    parser.add_argument("--converge", action="store_true")
    parser.add_argument("--times", type=int, default=1, help="multiply the number of studies")
    options = parser.parse_args()
    if not options.converge:
        group_fit.FIRST_CHECK, posterior.MAX_RHAT, posterior.MIN_ESS = GROUP_SWEEPS, math.inf, 0
    for scenario in options.scenarios:
        plan = SET_SIZE_STUDIES if scenario == "set-size" else STUDIES
        for people, (alone, together) in plan.items():
            report(scenario, scenario, people, alone * options.times, as_group=False)
            report(scenario, scenario, people, together * options.times, as_group=True)
    for scenario, variant, given in FALSE_MODELS:
        if scenario in options.scenarios:
            label = f"{scenario}, false model ({variant or given})"
            for people, studies in (30, 8), (100, 4):
                report(label, scenario, people, studies * options.times, False, variant, **given)


if __name__ == "__main__":
    main()

"""A step's study simulates people whose true values are known, and analyses them as `fit` would.

It either estimates one parameter, person by person and in groups, or compares two learners.
"""

import functools
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, ParamSpec, TypeVar

import numpy as np

from reward_lab.api.request import Setup
from reward_lab.engine.core.dataset import Dataset, Origin
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.core.work import in_parallel
from reward_lab.engine.inference.comparison import Standing, score_people, standings
from reward_lab.engine.inference.group.posterior import Term, TermKey, summarised
from reward_lab.engine.inference.people.evidence import EFFECTIVE_DRAWS
from reward_lab.engine.inference.people.fit import refuse_if_too_many
from reward_lab.engine.inference.people.problem import pose
from reward_lab.engine.inference.people.simulated import simulate
from reward_lab.engine.inference.predictive import FEWEST_PEOPLE
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.lessons.lesson import SimulatedStudy

if TYPE_CHECKING:
    from reward_lab.engine.inference.study import VariantFit

GROUP_FIT_MINUTES = 2
KEPT_RESULTS = 8  # of each remembered function
COST_IN_FITS = 10  # a study takes about as long as fitting each person this many times
GROUP_COLUMN = "group"
RULE_NAMES = {"own": "the new rule", "rival": "the old rule"}  # by the key that a lesson uses

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def remembered(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Keep the function's last few results, as several steps of a lesson quote the same one.

    This is `lru_cache` for arguments that can be compared but not hashed. A step's words and its
    chart ask at the same time, from two threads, so the second waits for the first.
    """
    kept: deque[tuple[object, Result]] = deque(maxlen=KEPT_RESULTS)
    lock = threading.Lock()

    @functools.wraps(function)
    def recall(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with lock:
            for call, result in kept:
                if call == (arguments, keywords):
                    return result
            result = function(*arguments, **keywords)
            kept.append(((arguments, keywords), result))
            return result

    return recall


def _true_values(study: SimulatedStudy, experiment: Experiment) -> list[Values]:
    """Return each person's values. A group's people are spaced evenly over its `spread`."""
    sliders = experiment.all_values(experiment.scale())
    people: list[Values] = []
    for group in study.groups:
        for person in range(group.people):
            share = (person + 0.5) / group.people
            own = {name: low + share * (high - low) for name, (low, high) in group.spread.items()}
            people.append({**sliders, **group.values, **own})
    return people


def _simulated_data(study: SimulatedStudy, experiment: Experiment) -> Dataset:
    people = _true_values(study, experiment)
    refuse_if_too_many(len(people) * experiment.trials, len(people), COST_IN_FITS)
    return simulate(experiment, people)


def _fit_study(study: SimulatedStudy, experiment: Experiment, as_group: bool) -> "VariantFit":
    """If the study names its `free` parameters, all the others are held at the sliders' values."""
    from reward_lab.api.fitting import FitRequest, fit  # a lesson's screen does not wait for this

    data, held = _simulated_data(study, experiment), {}
    if study.free:
        sliders = experiment.all_values(data.scale)
        held = {name: value for name, value in sliders.items() if name not in study.free}
    origins = {
        person: Origin(person, file="", traits={GROUP_COLUMN: _label(group)})
        for person, group in zip(data.people, study.names, strict=True)
    }
    request = FitRequest(
        Setup(experiment, replace(data, origins=origins), held), compare=False, diagnose=False
    )
    if study.shows not in request.problems[0].names:
        raise InputError(f"{study.shows or 'the study'} is not estimated: see `shows` and `free`.")
    if as_group:
        by = (GROUP_COLUMN,) if len(study.groups) > 1 else ()
        request = replace(request, group=True, by=by, minutes=GROUP_FIT_MINUTES)
    return fit(request).study.variants[0]


def _label(group: str) -> str:
    """Return the group's name in the data, which a fit cannot take for a number."""
    return f"group {group}"


class IndividualEstimates(NamedTuple):
    """These are the shown parameter's estimates when each person is fitted alone."""

    true: Array
    fitted: Array
    at_bound: Array


@remembered
def fit_individually(study: SimulatedStudy, experiment: Experiment) -> IndividualEstimates:
    """Fit each person by maximum likelihood."""
    name, people = study.shows, _fit_study(study, experiment, as_group=False).fits
    return IndividualEstimates(
        true=np.array([values[name] for values in _true_values(study, experiment)]),
        fitted=np.array([person.values.get(name, np.nan) for person in people]),
        at_bound=np.array([name in person.at_bound for person in people]),
    )


class HierarchicalEstimates(NamedTuple):
    """These are the shown parameter's estimates from a group fit."""

    fitted: Array  # each person's posterior mean
    centres: dict[str, Term]  # by the group's name
    difference: Term | None  # the second group's centre minus the first's, if there are two


@remembered
def fit_hierarchically(study: SimulatedStudy, experiment: Experiment) -> HierarchicalEstimates:
    """Fit everyone at once, with a distribution for each of the study's groups."""
    name, posterior = study.shows, _fit_study(study, experiment, as_group=True).group
    if not posterior or name in posterior.not_converged or name not in posterior.centres:
        raise InputError(
            f"the group fit gave no estimate of {name} in {GROUP_FIT_MINUTES} minutes."
        )
    fitted = posterior.means[name]
    if len(study.groups) == 1:
        return HierarchicalEstimates(fitted, {study.groups[0].name: posterior.term(name)}, None)
    labels = {group.name: _label(group.name) for group in study.groups}
    centres = {group: posterior.term(name, "centre", label) for group, label in labels.items()}
    first, second, *_ = (posterior.draws[TermKey(each, name, "centre")] for each in labels.values())
    difference = summarised(TermKey("", name, "difference"), second - first)
    return HierarchicalEstimates(fitted, centres, difference)


@remembered
def compare_rules(study: SimulatedStudy, experiment: Experiment) -> dict[str, Standing]:
    """Compare the learner that made the data, under the key `own`, with the study's `rival`."""
    if study.rival is None:
        raise InputError("the study has no rival to compare with.")
    data = _simulated_data(study, experiment)
    rules = experiment, replace(study.rival, settings=experiment.settings)
    # The evidence is slow to compute, and it decides only among a few people.
    evidence_draws = EFFECTIVE_DRAWS if len(data.people) < FEWEST_PEOPLE else 0

    def score(rule: Experiment) -> Array:
        problem = pose(rule, data, rule.variant(), {}, prior=False)
        return score_people(problem, data, evidence_draws)

    scores = np.stack(list(in_parallel(score, rules, len(rules), None)), axis=1)
    results = standings(list(RULE_NAMES.values()), scores)
    if not results:
        raise InputError("nobody in the study could be fitted by both rules.")
    return dict(zip(RULE_NAMES, results, strict=True))


def count_wins(results: dict[str, Standing]) -> dict[str, int]:
    """Return for how many people each rule is clearly better, and for how many neither is."""
    own, rival = results["own"].leading, results["rival"].leading
    return {"own": own.wins, "rival": rival.wins, "neither": own.too_close}

"""A simulated study: people whose true values are known, fitted alone and as groups."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Range, Values
from reward_lab.engine.core.work import in_parallel
from reward_lab.engine.inference.comparison import Standing, score_people, standings
from reward_lab.engine.inference.group.by import By
from reward_lab.engine.inference.group.fit import fit_group
from reward_lab.engine.inference.group.posterior import Term, TermKey, summarised
from reward_lab.engine.inference.people.evidence import EFFECTIVE_DRAWS
from reward_lab.engine.inference.people.fit import fit_one, refuse_if_too_many
from reward_lab.engine.inference.people.problem import Problem, pose
from reward_lab.engine.inference.people.simulated import simulate
from reward_lab.engine.inference.predictive import FEWEST_PEOPLE
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.lessons.remembering import remembered

MINUTES = 2


class StudyGroup(NamedTuple):
    name: str
    people: int
    values: Values  # where they differ from the sliders
    spread: Mapping[str, Range]  # over which the people lie evenly


@dataclass(frozen=True)
class SimulatedStudy:
    groups: tuple[StudyGroup, ...]
    shows: str = ""  # the parameter that is drawn
    free: tuple[str, ...] = ()  # those that are fitted; with none named, all
    rival: Experiment | None = None  # if there is one, the study compares the two learners

    @property
    def names(self) -> Array:
        """Each person's group."""
        return np.array([group.name for group in self.groups for _ in range(group.people)])

    def among(self, name: str) -> Array:
        """Which people are in the group. With no name, everyone."""
        if name and name not in self.names:
            raise unknown("group", name, [group.name for group in self.groups])
        return np.asarray((self.names == name) | (not name))


class Alone(NamedTuple):
    true: Array
    fitted: Array
    at_bound: Array


class Together(NamedTuple):
    fitted: Array
    centres: dict[str, Term]  # by group
    difference: Term | None  # the second group's centre less the first's


def _people(study: SimulatedStudy, experiment: Experiment) -> list[Values]:
    values = experiment.resolved(experiment.scale())
    return [
        values | dict(group.values) | _spread(group, person)
        for group in study.groups
        for person in range(group.people)
    ]


def _spread(group: StudyGroup, person: int) -> dict[str, float]:
    share = (person + 0.5) / group.people
    return {name: low + share * (high - low) for name, (low, high) in group.spread.items()}


def _data(study: SimulatedStudy, experiment: Experiment) -> Dataset:
    refuse_if_too_many(len(study.names) * experiment.trials, len(study.names), 10)
    return simulate(experiment, _people(study, experiment))


def _problem(study: SimulatedStudy, experiment: Experiment, data: Dataset) -> Problem:
    values = experiment.resolved(data.scale)
    held = {name: value for name, value in values.items() if study.free and name not in study.free}
    return pose(experiment, data, experiment.variant(), held, prior=False)


@remembered
def alone(study: SimulatedStudy, experiment: Experiment) -> Alone:
    data, name = _data(study, experiment), study.shows
    problem, people = _problem(study, experiment, data), range(len(data.people))
    if name not in problem.names:
        raise InputError(f"{name or 'the study'} is not estimated: see `shows` and `free`.")
    fits = list(
        in_parallel(lambda at: fit_one(problem, "", data.rows_of(at)), people, len(people), None)
    )
    return Alone(
        np.array([values[name] for values in _people(study, experiment)]),
        np.array([fit.values.get(name, np.nan) for fit in fits]),
        np.array([name in fit.at_bound for fit in fits]),
    )


@remembered
def together(study: SimulatedStudy, experiment: Experiment) -> Together:
    data, name, is_split = _data(study, experiment), study.shows, len(study.groups) > 1
    by = By("group", study.names.tolist()) if is_split else None
    fit = fit_group(_problem(study, experiment, data), data, by, experiment.seed, MINUTES)
    if name in fit.unsettled or name not in fit.links:
        raise InputError(f"the group fit gave no estimate of {name} in {MINUTES} minutes.")
    centres = {g.name: fit.term(name, "centre", g.name if is_split else None) for g in study.groups}
    if not is_split:
        return Together(fit.means[name], centres, None)
    first, second = (fit.draws[TermKey(group.name, name, "centre")] for group in study.groups[:2])
    return Together(
        fit.means[name], centres, summarised(TermKey("", name, "difference"), second - first)
    )


@remembered
def compared(study: SimulatedStudy, experiment: Experiment) -> list[Standing]:
    """Compare the people's own learner with the rival, as `fit` would."""
    if study.rival is None:
        raise InputError("the study has no rival to compare with.")
    data = _data(study, experiment)
    rival = replace(study.rival, settings=experiment.settings)
    posed = [pose(one, data, one.variant(), {}, prior=False) for one in (experiment, rival)]
    evidence_draws = EFFECTIVE_DRAWS if len(data.people) < FEWEST_PEOPLE else 0
    tables = in_parallel(lambda one: score_people(one, data, evidence_draws), posed, 2, None)
    return standings(["the new rule", "the old rule"], np.stack(list(tables), axis=1))


def contest(study: SimulatedStudy, experiment: Experiment) -> dict[str, int]:
    """Count the people whom their own learner predicts clearly better, the rival, or neither."""
    own, rival = (standing.leading for standing in compared(study, experiment))
    return {"own": own.wins, "rival": rival.wins, "neither": own.too_close}

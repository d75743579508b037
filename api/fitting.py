"""Fitting people one by one, and comparing variants."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd

from reward_lab.api.figures import figure
from reward_lab.api.request import Data, Learners, Name, Parameters, Reading, Table, noted, prepare
from reward_lab.charts.fits import estimates_picture
from reward_lab.charts.studies import fit_picture
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, listed
from reward_lab.engine.core.frames import to_frame
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.inference.behaviour_check import (
    BehaviourCheck,
    behaviour_check_columns,
    check_behaviour,
)
from reward_lab.engine.inference.comparison import SCORES, Standing, standings, verdict
from reward_lab.engine.inference.estimates import Estimates
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.problem import problems
from reward_lab.engine.inference.run_plan import RunPlan
from reward_lab.engine.inference.study import one_by_one
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import NO_LEARNING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def fit(
    scenario: Name,
    data: Data,
    *,
    learner: Learners = None,
    variants: Sequence[str] = (),
    parameters: Parameters = None,
    prior: bool = False,
    intervals: bool = False,
    jobs: int | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """One row per person and variant. `parameters` are held fixed."""
    experiment, fixed, people = with_people(scenario, data, parameters, None, learner, reading)
    posed = problems(experiment, people, several(variants), fixed, prior)
    study = one_by_one(posed, people, intervals, jobs)
    return noted(to_frame([study.columns()]), experiment, people)


def compare(fits: pd.DataFrame) -> pd.DataFrame:
    """From the result of `fit`: one row for each variant. `attrs["verdict"]` is a sentence."""
    return comparison_frame(_standings(fits))


def comparison_frame(standings: Sequence[Standing]) -> pd.DataFrame:
    frame = pd.DataFrame(standings, columns=Standing._fields)
    frame.attrs["verdict"] = verdict(standings) if len(standings) != 1 else ""
    return frame


def _standings(fits: pd.DataFrame) -> list[Standing]:
    if absent := {"participant", "variant", *SCORES} - set(fits):
        raise InputError(f"the fits have no column {listed(sorted(absent))}. Pass what `fit` gave.")
    person = [name for name in ("participant", "file") if name in fits]
    if fits.duplicated([*person, "variant"]).any():
        raise InputError(
            "a person has two fits of one variant. Give each fit its own variant name."
        )
    scores = fits.pivot(index=person, columns="variant", values=list(SCORES))
    variants = list(fits["variant"].unique())
    by_variant = [scores.xs(name, axis=1, level="variant").to_numpy(float) for name in variants]
    return standings(variants, np.stack(by_variant, axis=1))


def measures(
    scenario: Name,
    data: Data,
    *,
    learner: Learners = None,
    parameters: Parameters = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """One row per person: their nll at the given values, and their behavioural measures."""
    experiment, _, people = with_people(scenario, data, parameters, None, learner, reading)
    experiment.task.require_choices()
    cast = RunPlan(experiment, people)
    return noted(to_frame([cast.scores() | cast.measures()]), experiment, people)


def check_fits(
    scenario: Name,
    data: Data,
    fits: Table,
    *,
    learner: Learners = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """People's measures beside those of each variant in `fits`, and whether it misses them."""
    experiment, _, people = with_people(scenario, data, None, None, learner, reading)
    return to_frame(
        [behaviour_check_columns(_behaviour_checks(experiment, people, Estimates.read(fits)))]
    )


def plot_fit(
    scenario: Name,
    data: Data,
    fits: pd.DataFrame,
    *,
    learner: Learners = None,
    **reading: Unpack[Reading],
) -> "Figure":
    """From the result of `fit`: any comparison, the estimates, and the model beside the people."""
    experiment, _, people = with_people(scenario, data, None, None, learner, reading)
    estimates = Estimates.read(fits)
    found = _standings(fits)
    ranked = sorted(found, key=lambda s: (s.variant == NO_LEARNING, s.delta_log_evidence))
    leader = estimates.posed(experiment, people, ranked[0].variant if ranked else None, {})
    intervals = estimates.intervals(leader)
    own = [
        Fit("", leader.name, 0, leader.names, values, intervals=intervals[row])
        for row, values in estimates.required(leader).items()
    ]
    dots, checks = estimates_picture(leader, own), _behaviour_checks(experiment, people, estimates)
    return figure(fit_picture(experiment.task, found, leader.name, dots, checks))


def _behaviour_checks(
    experiment: Experiment, people: Dataset, estimates: Estimates
) -> list[BehaviourCheck]:
    names = [name for name in estimates.variants if name != NO_LEARNING]
    posed = [estimates.posed(experiment, people, name, {}) for name in names or [""]]
    found = (
        check_behaviour(problem, people, estimates.of_people(problem, people)) for problem in posed
    )
    return [one for one in found if one]


def with_people(
    scenario: Name,
    data: Data,
    parameters: Parameters,
    seed: int | None,
    learner: Learners,
    reading: Reading,
) -> tuple[Experiment, Values, Dataset]:
    experiment, fixed, people = prepare(scenario, data, parameters, None, seed, learner, reading)
    if people is None:
        raise InputError("there is nothing to fit. Pass data.")
    return experiment, fixed, people


def several(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names

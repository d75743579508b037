"""Fitting people as a group."""

import functools
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from reward_lab.api.figures import figure
from reward_lab.api.fitting import comparison_frame, several, with_people
from reward_lab.api.request import Data, Learners, Name, Parameters, Reading, Table, noted
from reward_lab.charts.studies import study_picture
from reward_lab.engine.core.export import as_columns
from reward_lab.engine.core.files import write_bytes
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.frames import to_frame
from reward_lab.engine.inference.behaviour_check import BehaviourCheck, behaviour_check_columns
from reward_lab.engine.inference.group.fit import MINUTES
from reward_lab.engine.inference.group.netcdf import as_netcdf
from reward_lab.engine.inference.group.report import (
    draw_columns,
    findings,
    sentences,
    summary_columns,
)
from reward_lab.engine.inference.people.problem import problems
from reward_lab.engine.inference.study import StudyFit, as_group, relating

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Group:
    """What `fit --group` finds. The sentences, draws and dots are of the first variant."""

    def __init__(self, study: StudyFit) -> None:
        self._study, self._first = study, study.groups[0]
        experiment = study.variants[0].problem.experiment
        self.summary = to_frame([summary_columns(study.groups)])
        self.people = noted(to_frame([study.columns()]), experiment, study.data)
        self.comparison = comparison_frame(study.standings)
        self.sentences = sentences(self._first)
        self.converged = not any(group.unsettled for group in study.groups)
        rows = [(one.problem.name, *found) for one in study.learners for found in one.findings()]
        self.warnings = to_frame([as_columns(("variant", *Finding._fields), rows)])

    def __repr__(self) -> str:
        return "\n".join([*(f"{found.title}." for found in findings(self._first)), *self.sentences])

    @property
    def draws(self) -> pd.DataFrame:
        """One row for each chain, draw, group, parameter and term."""
        return to_frame(draw_columns(self._first))

    @functools.cached_property
    def _behaviour_checks(self) -> list[BehaviourCheck]:
        return self._study.behaviour_checks()

    @property
    def behaviour(self) -> pd.DataFrame:
        """As `check_fits` gives it."""
        return to_frame([behaviour_check_columns(self._behaviour_checks)])

    def figure(self) -> "Figure":
        return figure(study_picture(self._study, self._behaviour_checks))

    def save_draws(self, file: Name, overwrite: bool = False) -> None:
        """As netCDF, for `arviz.from_netcdf`."""
        write_bytes(Path(file), [as_netcdf(self._first)], overwrite)


def fit_group(
    scenario: Name,
    data: Data,
    *,
    learner: Learners = None,
    by: str | None = None,
    people: Table | None = None,
    variants: Sequence[str] = (),
    parameters: Parameters = None,
    seed: int | None = None,
    minutes: float = MINUTES,
    jobs: int | None = None,
    **reading: Unpack[Reading],
) -> Group:
    """`by` is "file", or a column of the data or of `people`, which has one row for each person."""
    experiment, fixed, trials = with_people(scenario, data, parameters, seed, learner, reading)
    posed = problems(experiment, trials, several(variants), fixed, prior=False)
    result = Group(as_group(posed, trials, relating(trials, by, people), minutes, jobs))
    if not result.converged:
        warnings.warn("The sampler did not converge: see the result's `warnings`.", stacklevel=2)
    return result

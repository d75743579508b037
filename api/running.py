"""Running, checking and sweeping."""

from collections.abc import Mapping
from typing import Unpack

import pandas as pd

from reward_lab.api.request import Data, Learners, Name, Parameters, Reading, Table, noted, prepare
from reward_lab.engine.checks import review
from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.frames import to_frame
from reward_lab.engine.inference.run_plan import RunPlan
from reward_lab.engine.simulation import behaviour, runs
from reward_lab.engine.simulation import sweep as sweeping
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.learners import showing


def run(
    scenario: Name,
    data: Data = None,
    *,
    learner: Learners = None,
    parameters: Parameters = None,
    preset: str | None = None,
    seed: int | None = None,
    agents: int = 1,
    generate: bool = False,
    fits: Table | None = None,
    variant: str | None = None,
    compiled: bool | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """One row per trial, with every term. With data, replay it, or `generate` on its payouts.

    With `fits`, each person has their own estimates, under its first variant or the one named.
    """
    experiment, fixed, people = prepare(
        scenario, data, parameters, preset, seed, learner, reading, generate
    )
    cast = RunPlan(experiment, people, agents, generate)
    cast = cast if fits is None else cast.with_fits(fits, variant, fixed)
    anonymous = runs.is_anonymous(experiment, people, agents)
    frame = to_frame(
        table for result in cast.runs(compiled) for table in result.exported(anonymous)
    )
    noted(frame, experiment, people).attrs["notes"] += cast.notes
    return frame


def summary(
    scenario: Name,
    data: Data = None,
    *,
    learner: Learners = None,
    parameters: Parameters = None,
    preset: str | None = None,
    seed: int | None = None,
    agents: int = 1000,
    jobs: int | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Stay probabilities, learning curves and outcomes: of the people in `data`, or of agents."""
    experiment, _, people = prepare(scenario, data, parameters, preset, seed, learner, reading)
    group = (
        behaviour.of_people(experiment, people)
        if people
        else behaviour.of_agents(experiment, agents, jobs)
    )
    return noted(to_frame([group.columns()]), experiment, people)


def check(
    scenario: Name,
    data: Data = None,
    *,
    learner: Learners = None,
    parameters: Parameters = None,
    preset: str | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Findings: level, title, reason and remedy."""
    experiment, _, people = prepare(scenario, data, parameters, preset, None, learner, reading)
    return noted(
        pd.DataFrame(review.check(experiment, people), columns=Finding._fields), experiment, people
    )


def sweep(
    scenario: Name,
    vary: Mapping[str, tuple[float, float, int]],
    data: Data = None,
    *,
    learner: Learners = None,
    parameters: Parameters = None,
    preset: str | None = None,
    seed: int | None = None,
    agents: int = sweeping.AGENTS,
    jobs: int | None = None,
    **reading: Unpack[Reading],
) -> pd.DataFrame:
    """Each outcome and its standard error, over one or two `name: (low, high, steps)`."""
    experiment, _, people = prepare(scenario, data, parameters, preset, seed, learner, reading)
    result = sweeping.sweep(experiment, varied(experiment, vary), people, agents, jobs)
    return noted(to_frame([result.columns()]), experiment, people)


def varied(
    experiment: Experiment, vary: Mapping[str, tuple[float, float, int]]
) -> list[sweeping.SweepAxis]:
    for name, span in vary.items():
        if not isinstance(span, tuple | list) or len(span) != 3:
            raise InputError(f"{name}: found {shown(span)}; allowed is (low, high, steps).")
    return [sweeping.axis(experiment, name, *span) for name, span in vary.items()]


def show(learner: Name, *, python: bool = False) -> str:
    """A learner's file, or with `python` a stand-alone NumPy likelihood."""
    return (showing.as_python if python else showing.as_file)(learner)

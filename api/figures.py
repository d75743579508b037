"""Figures of runs and sweeps. matplotlib is imported only when one is drawn."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Unpack

from reward_lab.api.request import Data, Learners, Name, Parameters, Reading, prepare
from reward_lab.api.running import varied
from reward_lab.charts.picture import Picture
from reward_lab.charts.runs import run_picture
from reward_lab.charts.sweeps import sweep_picture
from reward_lab.engine.simulation import behaviour, runs
from reward_lab.engine.simulation import sweep as sweeping

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def figure(picture: Picture) -> "Figure":
    from reward_lab.charts import figure as drawing

    return drawing.figure(picture)


def plot_run(
    scenario: Name,
    data: Data = None,
    *,
    learner: Learners = None,
    parameters: Parameters = None,
    preset: str | None = None,
    seed: int | None = None,
    agents: int = 1,
    jobs: int | None = None,
    **reading: Unpack[Reading],
) -> "Figure":
    """The first agent or person trial by trial and, with choices, how all of them behaved."""
    experiment, _, people = prepare(scenario, data, parameters, preset, seed, learner, reading)
    group = (
        behaviour.of_people(experiment, people)
        if people
        else behaviour.of_agents(experiment, agents, jobs)
    )
    first = runs.run_one(experiment, people and people.only(0))
    return figure(run_picture(first, group, people is not None))


def plot_sweep(
    scenario: Name,
    vary: Mapping[str, tuple[float, float, int]],
    data: Data = None,
    *,
    outcome: str | None = None,
    learner: Learners = None,
    parameters: Parameters = None,
    preset: str | None = None,
    seed: int | None = None,
    agents: int = sweeping.AGENTS,
    jobs: int | None = None,
    **reading: Unpack[Reading],
) -> "Figure":
    """One outcome of `sweep`: a line across one parameter, or a heat map across two."""
    experiment, _, people = prepare(scenario, data, parameters, preset, seed, learner, reading)
    result = sweeping.sweep(experiment, varied(experiment, vary), people, agents, jobs)
    name = sweeping.chosen_outcome(experiment, result.axes[0].parameter, bool(people), outcome)
    return figure(sweep_picture(result, name))

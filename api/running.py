"""The operations `run`, `explain`, `check` and `sweep` work at given parameter values.

Each takes a request, which refuses bad options as it is constructed, and returns a result that
holds no DataFrame and no text. Requests compare by value and can be sent to the app's worker.
"""

import functools
import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reward_lab.api.designs import joined, per_design
from reward_lab.api.request import Setup, Table, check_jobs, check_whole_number
from reward_lab.charts.picture import Note, Picture, Row, Stack
from reward_lab.engine.checks import review
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, counted, listed, located
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.jit import COMPILING_SECONDS
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE, Values
from reward_lab.engine.core.work import on_progress, refuse_if_too_large
from reward_lab.engine.simulation import behaviour
from reward_lab.engine.simulation import sweep as sweeping
from reward_lab.engine.simulation.behaviour import Summary
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.exports import lined_up
from reward_lab.engine.simulation.runs import (
    MAX_AGENTS,
    Run,
    draw,
    is_anonymous,
    run_all,
    run_one,
    tracing_seconds,
)
from reward_lab.engine.simulation.step_tables import require_time_steps, step_tables
from reward_lab.engine.simulation.sweep import Sweep, SweepAxis

MAX_TRIALS_IN_A_TABLE = 50_000_000
MAX_TRIALS_DRAWN_FOR_FITS = 5_000_000  # these are all held in memory at once


@dataclass(frozen=True)
class RunRequest:
    """A run simulates agents, replays people's trials, or lets agents choose in their place."""

    setup: Setup
    agents: int | None = None  # by default 1
    generate: bool = False  # whether agents choose in each person's place, on their payouts
    fits: Table | None = None  # a table that gives each person their own parameter values
    variant: str | None = None  # whose rows of `fits` are used; by default the first
    jobs: int | None = None
    compiled: bool | None = None  # by default, only a large run is compiled
    steps: bool = False  # whether its table has a row for each time step

    def __post_init__(self) -> None:
        check_whole_number("--agents", self.agents, (1, MAX_AGENTS))
        check_jobs(self.jobs)
        if self.steps:
            with located("--steps"):
                require_time_steps(self.setup.experiment)
        if not self.setup.data:
            agents, each = int(self.agents or 1), self.setup.experiment.steps
            refuse_if_too_large(agents * each, f"{agents:,} agents × {each:,} trials")
        if self.setup.data and not self.generate and self.agents not in (None, 1):
            raise InputError("--agents with --data needs --generate: a replay has one outcome.")
        if self.variant is not None and self.fits is None:
            raise InputError("--variant picks one variant's rows from --fits. Add --fits.")


@dataclass(frozen=True, eq=False)
class RunResult:
    """A run's result computes each of its parts on demand, as every trial may not fit in memory."""

    request: RunRequest
    experiment: Experiment
    data: Dataset | None
    generate: bool
    own_values: Sequence[Values] = ()  # each person's parameter values, if they came from fits
    notes: Sequence[str] = ()  # how the fits were used

    @property
    def agents(self) -> int:
        return int(self.request.agents or 1)

    @property
    def trial_count(self) -> int:
        each = len(self.data.rows) if self.data else self.experiment.trials
        return self.agents * each

    @property
    def is_replay(self) -> bool:
        """Return whether the choices are people's own, so that they have a likelihood."""
        return bool(self.data and self.experiment.task.choice_stages and not self.generate)

    @functools.cached_property
    def by_design(self) -> dict[str, "RunResult"]:
        """Return the result of each design, by its label. That of an only design is ""."""
        if self.data or not self.experiment.compared:
            return {"": self}
        experiments = self.experiment.one_per_design().items()
        return {label: replace(self, experiment=one) for label, one in experiments}

    def runs(self) -> Iterator[Run]:
        """Yield the traced trials, a block of agents or people at a time."""
        compiled = self.request.compiled
        if compiled is None and self.own_values:  # each person alone would seem too small
            compiled = (
                tracing_seconds(self.experiment, self.trial_count, self.data) > COMPILING_SECONDS
            )
        report, done = on_progress.get(), 0
        for experiment, data in self._parts():
            for block in run_all(experiment, data, self.agents, self.generate, compiled):
                done += len(block.rows)
                report(done, self.trial_count)
                yield block

    def trial_tables(self) -> Iterator[dict[str, Array]]:
        """Return tables with a row for every trial. Too many rows are refused at once."""
        rows = sum(one.trial_count for one in self.by_design.values())
        if self.request.steps:
            rows *= require_time_steps(self.experiment)
        refuse_if_too_large(rows, "a table of every trial (see --summary)", MAX_TRIALS_IN_A_TABLE)
        if self.data and self.data.file_rows and self.is_replay:
            return lined_up(self.data, self.runs())
        return joined({label: one._tables(label) for label, one in self.by_design.items()})

    def _tables(self, design: str) -> Iterator[dict[str, Array]]:
        anonymous = is_anonymous(self.experiment, self.data, self.agents)
        for block in self.runs():
            if design:  # the designs may have different cues, so V_1 would not be one of them
                block = block.with_cue_names()
            yield from (
                step_tables(block, anonymous) if self.request.steps else block.exported(anonymous)
            )

    @property
    def firsts(self) -> dict[str, Run]:
        return {label: one.first for label, one in self.by_design.items()}

    def summary_tables(self) -> Iterator[dict[str, Array]]:
        return joined({label: [one.summary.columns()] for label, one in self.by_design.items()})

    @functools.cached_property
    def first(self) -> Run:
        """Return the block that begins with the first agent or person."""
        return next(self.runs())

    @functools.cached_property
    def summary(self) -> Summary:
        """Return everyone's behaviour. Agents with values of their own each count once."""
        if self.data is None:
            return behaviour.summarise_agents(self.experiment, self.agents, self.request.jobs)
        if not self.generate:
            return behaviour.summarise_people(self.experiment, self.data)
        summaries = (
            behaviour.summarise_agents_on_data(
                experiment, data, self.agents, pooled=not self.own_values
            )
            for experiment, data in self._parts()
            if data
        )
        return functools.reduce(operator.add, summaries)

    @functools.cached_property
    def likelihoods(self) -> dict[str, Array]:
        """Return each person's trials, misses and negative log-likelihood under each learner."""
        assert self.data
        missed = self.data.per_person(self.data.rows["missed"]).astype(int)
        counts = {"trials": np.diff(self.data.starts) - missed, "missed": missed}
        names = [f"{learner}_nll" for learner in self.experiment.prefixes] or ["nll"]
        by_block = [[block.nll(learner) for learner in range(len(names))] for block in self.runs()]
        return self.data.identities() | counts | dict(zip(names, np.hstack(by_block), strict=True))

    @functools.cached_property
    def measures(self) -> dict[str, Array]:
        """Return each person's behavioural measures, without those that no one has."""
        assert self.data
        columns = behaviour.measures_by_person(self.experiment, self.data)
        return {name: values for name, values in columns.items() if not np.isnan(values).all()}

    def picture(self, panel: str | None = None) -> Picture:
        """Return the run's figure. It holds the panel, if that is any chart over trials."""
        from reward_lab.charts.simulations import run_picture

        summaries = [one.summary for one in self.by_design.values()]
        return run_picture(self.firsts, summaries, self.is_replay, panel or "")

    def _parts(self) -> Iterator[tuple[Experiment, Dataset | None]]:
        """Yield each set of trials that shares its parameter values, with those values."""
        if self.data and self.own_values:
            for person, values in enumerate(self.own_values):
                yield replace(self.experiment, values=values), self.data.only(person)
        else:
            yield self.experiment, self.data


def run(request: RunRequest) -> RunResult:
    if request.fits is not None:
        return _run_with_fits(request)
    return RunResult(request, request.setup.experiment, request.setup.data, request.generate)


def _run_with_fits(request: RunRequest) -> RunResult:
    """Give each person their own estimates. With no data, they all do the scenario's task."""
    from reward_lab.engine.inference.estimates import Estimates  # other runs need no inference

    setup, data = request.setup, request.setup.data
    estimates = Estimates.read(request.fits)
    problem = estimates.posed(setup.experiment, data, request.variant, setup.fixed)
    source = estimates.roster.source
    notes = [f"Each person has their own {problem.name} estimates, from {source}."]
    if data is None:
        by_row = estimates.required(problem)
        names = [estimates.roster.ids[row] for row in by_row]
        if len(set(names)) < len(names):
            raise InputError(f"{source}: has more than one {problem.name} row for someone.")
        data, own_values = _drawn_for(problem.experiment, names), list(by_row.values())
    else:
        by_person = dict(enumerate(estimates.of_people(problem, data)))
        fitted = {person: values for person, values in by_person.items() if values}
        if not fitted:
            raise InputError(f"{source}: has estimates for no one in the data.")
        if left_out := [data.people[person] for person in by_person if person not in fitted]:
            notes.append(f"Left out, as they were not fitted: {listed(left_out)}.")
            data = data.picked(fitted)
        own_values = list(fitted.values())
    generate = request.generate or setup.data is None
    return RunResult(request, problem.experiment, data, generate, own_values, notes)


def _drawn_for(experiment: Experiment, people: Sequence[str]) -> Dataset:
    who = counted(len(people), "person", "people")
    refuse_if_too_large(len(people) * experiment.trials, who, MAX_TRIALS_DRAWN_FOR_FITS)
    return replace(draw(experiment, range(len(people))), people=people)


@dataclass(frozen=True)
class ExplainRequest:
    """An explanation is of one trial of the first person, or of the first agent."""

    setup: Setup
    trial: int | None = None  # by default the trial that the scenario opens on
    time: int | None = None  # of a learner with time steps. By default, where its error is largest

    def __post_init__(self) -> None:
        check_whole_number("--trial", self.trial, (-HUGE, HUGE))
        if self.time is not None:
            with located("--time"):
                steps = require_time_steps(self.setup.experiment)
            check_whole_number("--time", self.time, (0, steps - 1))


class Explanation(NamedTuple):
    """An explanation holds a traced run, and where the trial is in it."""

    run: Run
    row: int
    time: int | None = None

    def columns(self) -> dict[str, Array]:
        """Return the row of the table that `run` writes for the trial, or for its time step."""
        anonymous = is_anonymous(self.run.experiment, self.run.data, agents=1)
        if self.time is None:
            columns, row = self.run.columns(anonymous), self.row
        else:
            [columns] = step_tables(self.run, anonymous, range(self.row, self.row + 1))
            row = self.time
        return {name: values[row : row + 1] for name, values in columns.items()}


def explain(request: ExplainRequest) -> dict[str, Explanation]:
    """Return the explanation of the trial in each design, by the design's label."""
    explanations = {}
    for label, setup in per_design(request.setup).items():
        traced = run_one(setup.experiment, setup.data.only(0) if setup.data else None)
        row = traced.data.nearest_row(setup.trial)
        if request.trial is not None:
            with located("--trial"):
                row = traced.data.row_of_trial(request.trial)
        explanations[label] = Explanation(
            traced.with_cue_names() if label else traced, row, request.time
        )
    return explanations


def explained_rows(explanations: Mapping[str, Explanation]) -> Iterator[dict[str, Array]]:
    return joined({label: [one.columns()] for label, one in explanations.items()})


def check(setup: Setup) -> list[Finding]:
    """Return every finding about the settings and the data, the most serious first."""
    by_design = {
        label: review.check(one.experiment, one.data) for label, one in per_design(setup).items()
    }
    findings = []
    for label, own in by_design.items():
        for finding in own:
            if not all(finding in others for others in by_design.values()):
                findings.append(finding._replace(title=f"{label}: {finding.title}"))
            elif label == next(iter(by_design)):
                findings.append(finding)
    return review.ranked(findings)


class Varied(NamedTuple):
    """A sweep varies a parameter from `low` to `high` in even steps."""

    name: str
    low: float
    high: float
    steps: float


@dataclass(frozen=True)
class SweepRequest:
    """A sweep computes every outcome on a grid of one or two parameters."""

    setup: Setup
    vary: Sequence[Varied]
    outcome: str | None = None  # the one to draw; by default the first that bears on `vary`
    agents: int | None = None  # by default `sweeping.AGENTS`
    jobs: int | None = None

    def __post_init__(self) -> None:
        if not self.vary:
            raise InputError("say what to vary, as in --vary w=0:1:11.")
        check_whole_number("--agents", self.agents, (1, MAX_AGENTS))
        check_jobs(self.jobs)
        if self.setup.data and self.agents is not None:
            raise InputError("a sweep with --data uses the people's trials. Leave out --agents.")
        self.drawn_outcome()  # it refuses a bad parameter, range or outcome

    def axes(self) -> list[SweepAxis]:
        with located("--vary"):
            return [sweeping.axis(self.setup.experiment, *varied) for varied in self.vary]

    def drawn_outcome(self) -> str:
        first, has_data = self.axes()[0].parameter, self.setup.data is not None
        return sweeping.chosen_outcome(self.setup.experiment, first, has_data, self.outcome)


class SweepResult(NamedTuple):
    """A sweep's result holds every outcome on the grid, and the name of the one to draw."""

    grid: Sweep
    outcome: str

    def picture(self) -> Picture:
        from reward_lab.charts.simulations import sweep_picture

        return sweep_picture(self.grid, self.outcome)


def sweep(request: SweepRequest) -> SweepResult:
    setup, agents = request.setup, int(request.agents or sweeping.AGENTS)
    grid = sweeping.sweep(setup.experiment, request.axes(), setup.data, agents, request.jobs)
    return SweepResult(grid, request.drawn_outcome())


def sweep_each_design(request: SweepRequest) -> dict[str, SweepResult]:
    setups = per_design(request.setup).items()
    return {label: sweep(replace(request, setup=setup)) for label, setup in setups}


def sweep_tables(results: Mapping[str, SweepResult]) -> Iterator[dict[str, Array]]:
    return joined({label: [result.grid.columns()] for label, result in results.items()})


def sweeps_picture(results: Mapping[str, SweepResult]) -> Picture:
    if "" in results:
        return results[""].picture()
    return Row([Stack([Note(label, "bold"), one.picture()]) for label, one in results.items()])

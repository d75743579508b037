"""The operation `plan` finds the power of a study before any data are collected."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from reward_lab.api.request import (
    ModelKeywords,
    Name,
    Setup,
    Table,
    check_jobs,
    check_whole_number,
    load_design,
)
from reward_lab.engine.core.errors import InputError, listed, located, shown
from reward_lab.engine.core.parameters import ANY_NUMBER, HUGE, checked_number, typed_number
from reward_lab.engine.inference.estimates import Estimates
from reward_lab.engine.inference.people.problem import problem_named
from reward_lab.engine.inference.planning import plan as planning
from reward_lab.engine.inference.planning.plan import MOST_DESIGNS, MOST_TRIALS, Plan, PlannedDesign
from reward_lab.engine.inference.planning.power import FEWEST_PEOPLE, MOST_PEOPLE

MOST_SIZES = 100


@dataclass(frozen=True)
class PlanRequest:
    """A plan asks how many people each scenario needs, to find a difference in one parameter."""

    setups: Mapping[str, Setup]  # by the scenario's name; their data are not used
    difference: Mapping[str, object]  # one parameter's name, and the difference in its own units
    within: bool = False  # the same people do both conditions
    spread: float | None = None  # within people, the standard deviation of their differences
    people: Sequence[int] = ()  # the sizes of a group; by default, round ones up to what is needed
    trials: Sequence[int] = ()  # a curve for each; by default, each scenario's own length
    variant: str | None = None
    fits: Table | None = None  # real people's estimates, to take the true values from
    jobs: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.difference, Mapping) or len(self.difference) != 1:
            raise InputError(
                "a plan needs the difference to look for, in one parameter. "
                "Give it as in --difference alpha=0.1."
            )
        if not isinstance(self.within, bool):
            raise InputError(f"--within: found {shown(self.within)}; allowed is True or False.")
        if self.spread is not None:
            if not self.within:
                raise InputError("--spread is of each person's own change. Add --within.")
            with located("--spread"):
                checked_number(self.spread, (0, HUGE))
        for size in self.people:
            check_whole_number("--people", size, (FEWEST_PEOPLE, MOST_PEOPLE))
        for length in self.trials:
            check_whole_number("--trials", length, (1, MOST_TRIALS))
        if len(self.people) > MOST_SIZES:
            raise InputError(
                f"--people: found {len(self.people):,} sizes; the limit is {MOST_SIZES}."
            )
        curves = len(self.setups) * max(len(set(self.trials)), 1)
        if not 1 <= curves <= MOST_DESIGNS:
            raise InputError(
                f"the scenarios and lengths give {curves} curves; allowed are 1 to {MOST_DESIGNS}."
            )
        check_jobs(self.jobs)
        for setup in self.setups.values():
            setup.experiment.task.require_choices()
            if len(setup.experiment.learners) > 1 and not self.variant and self.fits is None:
                raise InputError(
                    f"a plan is for one model, and there are {listed(setup.experiment.variants)}. "
                    "Choose one with --variant."
                )


def load_designs(names: Sequence[Name], keywords: ModelKeywords) -> dict[str, Setup]:
    """Return each scenario by its name. That is its whole path, if two files have one name."""
    setups = [load_design(name, keywords) for name in names]
    stems = [Path(name).stem for name in names]
    labels = stems if len(set(stems)) == len(stems) else list(map(str, names))
    return dict(zip(labels, setups, strict=True))


def plan(request: PlanRequest) -> Plan:
    real = None if request.fits is None else Estimates.read(request.fits)
    designs = [one for name in request.setups for one in _designs(request, name, real)]
    ((name, given),) = request.difference.items()
    with located(f"--difference {name}"):
        difference = typed_number(given) if isinstance(given, str) else given
        difference = checked_number(difference, ANY_NUMBER)
    with located("--difference"):
        effects = [
            planning.checked_effect(
                one.problem, name, difference, request.within, request.spread or 0
            )
            for one in designs
        ]
    return planning.plan(designs, effects, [int(n) for n in request.people], real, request.jobs)


def _designs(request: PlanRequest, name: str, real: Estimates | None) -> list[PlannedDesign]:
    """Return one scenario at each of the lengths."""
    setup = request.setups[name]
    with located("--trials"):
        lengths = sorted(set(map(int, request.trials)))
        experiments = [planning.with_trials(setup.experiment, trials) for trials in lengths]
    pose = real.posed if real else problem_named
    return [
        PlannedDesign(name, pose(experiment, None, request.variant, setup.fixed))
        for experiment in experiments or [setup.experiment]
    ]

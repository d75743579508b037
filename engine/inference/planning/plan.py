"""A plan gives the power of one or more designs to find one effect, and says what it assumed."""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from reward_lab.engine.core.errors import InputError, counted, listed
from reward_lab.engine.core.export import as_columns
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import clipped, find
from reward_lab.engine.core.work import in_parallel
from reward_lab.engine.inference.estimates import Estimates
from reward_lab.engine.inference.group.hierarchy import links
from reward_lab.engine.inference.group.sentences import joined
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.planning.power import (
    FEWEST_PEOPLE,
    MOST_PEOPLE,
    WANTED_POWER,
    Measurement,
    PowerEstimate,
    people_needed,
    perfect_measurement,
)
from reward_lab.engine.inference.planning.sample import Effect, simulated_sample
from reward_lab.engine.inference.planning.scores import finite_z, scores_of
from reward_lab.engine.inference.true_values import origin
from reward_lab.engine.simulation.experiment import Experiment

SAMPLE_TRIALS = 250_000  # in one visit of everyone, if the sample's size can then be in its range
SAMPLE_SIZES = (400, 2_000)
MOST_TRIALS = 5_000  # of one visit
MOST_DESIGNS = 8
USUAL_SIZES = (5, 10, 15, 20, 30, 40, 60, 80, 100, 150, 200, 300, 400, 600, 800, 1000, 1500, 2500)
SIZES_LISTED = 8
POINTS_ON_A_LINE, SHORTEST_LINE = 40, 10
MANY_AT_AN_END = 0.05  # a larger share of people at the end of the range is worth a caution
NOISE_MATTERS = 1.5  # more trials are advised where noise needs this many times the people


class PlannedDesign(NamedTuple):
    """One scenario at one length, with the variant that is simulated and fitted."""

    scenario: str
    problem: Problem


@dataclass(frozen=True, eq=False)
class PowerCurve:
    """One design's power against the number of people in a group."""

    scenario: str
    variant: str
    trials: int  # of one visit
    effect: Effect
    origin: str  # where the people come from, in words
    share_at_an_end: float
    estimate: PowerEstimate
    perfect: Measurement  # if each person's true value could be seen
    needed: int | None  # people in a group, for WANTED_POWER
    needed_if_perfect: int | None


class PowerLines(NamedTuple):
    """Powers against the size of a group, for each design and for perfect measurement."""

    sizes: Array
    powers: dict[PowerCurve, Array]
    perfect: dict[PowerCurve, Array]


@dataclass(frozen=True, eq=False)
class Plan:
    """The power of each design."""

    curves: Sequence[PowerCurve]
    people: Sequence[int]  # the sizes of a group that are listed

    @property
    def effect(self) -> Effect:
        return self.curves[0].effect

    @property
    def unit(self) -> str:
        """What the numbers of people count."""
        return "people" if self.effect.within else "people a group"

    def label(self, curve: PowerCurve) -> str:
        """Return what tells a curve from the others."""
        trials = counted(curve.trials, "trial")
        return f"{curve.scenario}, {trials}" if self._has_several_scenarios else trials

    @property
    def _has_several_scenarios(self) -> bool:
        return len({one.scenario for one in self.curves}) > 1

    @functools.cached_property
    def lines(self) -> PowerLines:
        """The powers at enough sizes to draw. They reach as far as is listed, or is needed."""
        needs = [one.needed or 0 for one in self.curves if len(self.people) < 3]
        most = max(*self.people, *needs, SHORTEST_LINE)
        sizes = np.unique(np.geomspace(FEWEST_PEOPLE, most, POINTS_ON_A_LINE).round().astype(int))
        powers = {one: np.array(list(map(one.estimate.power, sizes))) for one in self.curves}
        perfect = {
            one: np.maximum(list(map(one.perfect.power, sizes)), powers[one])
            for one in self.best_of_each_population
            if self.effect.difference
        }
        return PowerLines(sizes, powers, perfect)

    def columns(self) -> dict[str, Array]:
        rows = [
            (one.scenario, one.trials, size, one.estimate.power(size), one.estimate.error(size))
            for one in self.curves
            for size in self.people
        ]
        return as_columns(("scenario", "trials", "people", "power", "power_se"), rows)

    def needed_columns(self) -> dict[str, Array]:
        """Return the people that each design needs. A NaN means more than MOST_PEOPLE."""
        rows = [
            (one.scenario, one.trials, one.needed or math.nan, one.needed_if_perfect or math.nan)
            for one in self.curves
        ]
        return as_columns(("scenario", "trials", "people", "people_if_perfect"), rows)

    def sentences(self) -> list[str]:
        return [*self.answers(), *self.advice()]

    def answers(self) -> list[str]:
        """Return how many people each design needs."""
        if not self.effect.difference:
            most = max(one.estimate.power(size) for one in self.curves for size in self.people)
            return [
                f"With no difference, up to {most:.1%} of studies would report a higher "
                f"{self.effect.parameter.symbol} by chance, and as many a lower one."
            ]
        said = []
        for scenario, of_scenario in itertools.groupby(self.curves, lambda one: one.scenario):
            first, *others = of_scenario
            needs = [self._people(first.needed)]
            if len(self.curves) > 1:
                needs[0] += f" with {first.trials:,} trials"
            needs += [f"{_about(one.needed)} with {one.trials:,}" for one in others]
            where = f"In {scenario}, " if self._has_several_scenarios else ""
            said.append(f"{where}{WANTED_POWER:.0%} power needs {joined(needs)}.")
        return said

    def _people(self, needed: int | None) -> str:
        return f"{_about(needed)} {self.unit}"

    @property
    def best_of_each_population(self) -> list[PowerCurve]:
        """For each way of drawing people, the design that needs the fewest."""
        worst_first = sorted(self.curves, key=lambda one: -(one.needed or math.inf))
        return list({one.origin: one for one in worst_first}.values())

    def advice(self) -> Iterator[str]:
        """Yield what perfect measurement would need, and so whether more trials would help."""
        best = self.best_of_each_population if self.effect.difference else []
        for one in best:
            whose = f" in {one.scenario}" if len(best) > 1 else ""
            perfect = one.needed_if_perfect
            if perfect == FEWEST_PEOPLE:
                need = f"only {perfect} {self.unit}"
            else:
                need = self._people(perfect)
            trials = "more trials" if len(self.curves) == 1 else f"more than {one.trials:,} trials"
            advice = f"{trials} would help little"
            if perfect and (one.needed or math.inf) >= NOISE_MATTERS * perfect:
                advice = f"{trials} would help"
            yield f"Perfect measurement{whose} would need {need}, so {advice}."

    def assumptions(self) -> list[str]:
        """Return what was looked for, in whom, and how."""
        effect = self.effect
        size = f"{abs(effect.difference):g} {'lower' if effect.difference < 0 else 'higher'}"
        if not effect.within:
            what = f"{effect.parameter.symbol} is {size} in the second of two groups."
        else:
            how = (
                f"with a standard deviation of {effect.spread:g}"
                if effect.spread
                else "for everyone"
            )
            what = (
                f"Each person does two conditions, with all the trials in each. "
                f"{effect.parameter.symbol} is {size} "
                f"in the second, {how}. Nothing else changes."
            )
        best = self.best_of_each_population
        origins = [f"{one.scenario}: {one.origin}" if len(best) > 1 else one.origin for one in best]
        variants = listed(dict.fromkeys(one.variant for one in self.curves))
        return [
            what,
            *origins,
            f"Power is the chance that a group fit of {variants} gives a 95% interval that "
            "excludes 0, on the right side.",
        ]

    def findings(self) -> list[Finding]:
        """Return the reasons to doubt the plan."""
        found, effect = [], self.effect
        share = max(one.share_at_an_end for one in self.curves)
        if share > MANY_AT_AN_END:
            found.append(
                Finding(
                    "caution",
                    f"The difference takes {share:.0%} of the people to the end of the range of "
                    f"{effect.parameter.symbol}",
                    "They stop there, so the mean difference is smaller than you gave.",
                    "Give a narrower range under [recover] in a scenario, or use --fits.",
                )
            )
        if effect.within and effect.difference and not effect.spread:
            found.append(
                Finding(
                    "note",
                    "Everyone is assumed to change by the same amount",
                    "Real people also vary from one day to the next, which lowers the power.",
                    "Give the standard deviation of their changes with --spread.",
                )
            )
        return found


def _about(needed: int | None) -> str:
    """Put a number of people into words. The simulation does not settle a third digit."""
    if needed is None:
        return f"more than {MOST_PEOPLE:,}"
    return f"about {round(needed, 1 - math.floor(math.log10(needed))):,}"


def can_change_length(experiment: Experiment) -> bool:
    return "trials" in experiment.task.settings or experiment.task.scheduled


def with_trials(experiment: Experiment, trials: int) -> Experiment:
    """Return the experiment at another length. Phases are repeated, or cut short, to reach it."""
    if not can_change_length(experiment):
        settings = listed(experiment.task.settings)
        raise InputError(f"this task's length comes from {settings}. Use --set, or more scenarios.")
    if "trials" in experiment.task.settings:
        return experiment.with_settings({"trials": trials})
    phases, left = [], trials
    for phase in itertools.cycle(experiment.settings["phases"]):
        if not left:
            break
        phases.append(replace(phase, trials=min(phase.trials, left)))
        left -= phases[-1].trials
    return replace(experiment, settings={**experiment.settings, "phases": tuple(phases)})


def checked_effect(
    problem: Problem, name: str, difference: float, within: bool, spread: float
) -> Effect:
    """Return the effect, or refuse one that a group fit of this variant could not report."""
    parameter = find(problem.model.parameters, name)
    leader = problem.variant.tied.get(parameter.name, parameter.name)
    if leader not in problem.names:
        why = "has no effect" if leader in problem.inert else "is held fixed"
        raise InputError(
            f"{parameter.name} {why} in {problem.name}. Its free parameters are: "
            f"{listed(problem.names, 24) or 'none'}."
        )
    if parameter.integer and within:
        raise InputError(f"{parameter.name} is a whole number, which --within holds the same.")
    if parameter.integer and difference % 1:
        raise InputError(f"{parameter.name} is a whole number, so its difference must be one too.")
    return Effect(find(problem.free, leader), difference, within, spread)


def plan(
    designs: Sequence[PlannedDesign],
    effects: Sequence[Effect],
    people: Sequence[int] = (),
    real: Estimates | None = None,
    jobs: int | None = None,
) -> Plan:
    """Return the power of each design to find its effect. People come from `real`, if given."""
    for design in designs:
        if design.problem.experiment.trials > MOST_TRIALS:
            raise InputError(
                f"{design.scenario} has {design.problem.experiment.trials:,} trials; "
                f"a plan's limit is {MOST_TRIALS:,}."
            )
    pairs = list(zip(designs, effects, strict=True))
    curves = list(in_parallel(lambda pair: _curve(*pair, real), pairs, len(pairs), jobs))
    result = Plan(curves, sorted(set(people)) or _usual_sizes(curves))
    _ = result.lines  # found here, so that drawing them takes no time
    return result


def _curve(design: PlannedDesign, effect: Effect, real: Estimates | None) -> PowerCurve:
    problem, experiment = design.problem, design.problem.experiment
    size = int(clipped(SAMPLE_TRIALS // experiment.trials, SAMPLE_SIZES))
    sample = simulated_sample(problem, effect, size, real)
    problem = problem.sized_to(sample.data)  # assumed priors follow the data, as they do in `fit`
    direction = math.copysign(1, effect.difference)
    scores = scores_of(problem, effect, sample, np.random.default_rng(experiment.seed))
    estimate = PowerEstimate(scores, direction)
    # With no noise, one could test the values themselves, or on the link's scale as a fit does.
    values = sample.values[effect.parameter.name]
    link = next(link for link in links(problem) if link.name == effect.parameter.name)
    perfect = max(
        (
            perfect_measurement(one, effect.within, direction)
            for one in (values, finite_z(link, values))
        ),
        key=lambda one: one.effect / one.deviation if one.deviation else math.inf,
    )
    needed = people_needed(estimate.power)
    # By the error of simulation, very many trials could seem to do better than that.
    if_perfect = min(filter(None, [people_needed(perfect.power), needed]), default=None)
    return PowerCurve(
        scenario=design.scenario,
        variant=problem.name,
        trials=experiment.trials,
        effect=effect,
        origin=origin(problem, real),
        share_at_an_end=sample.share_at_an_end,
        estimate=estimate,
        perfect=perfect,
        needed=needed,
        needed_if_perfect=if_perfect,
    )


def _usual_sizes(curves: Sequence[PowerCurve]) -> list[int]:
    """Return round sizes that reach a little past what the designs need."""
    most = max((one.needed for one in curves if one.needed), default=100)
    count = max(np.searchsorted(USUAL_SIZES, 1.25 * most).item() + 1, 4)
    sizes = USUAL_SIZES[:count]
    return list(sizes[::-1][:: math.ceil(len(sizes) / SIZES_LISTED)][::-1])

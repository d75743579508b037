"""This module works out a lesson's expressions, with the numbers that the engine gives.

`Quantities` gives one scenario's numbers by name, and computes each only if a lesson asks for it.
`evaluate` interprets an expression's tree. No expression is ever executed as Python.
"""

import ast
import copy
import functools
import itertools
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from reward_lab.api.request import Setup
from reward_lab.charts.views.scene import Scene
from reward_lab.engine.checks.long_run import long_run_forms
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, located, shown, unknown
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import checked_number, find, lookup
from reward_lab.engine.inference.comparison import Placing
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.simulation.behaviour import Summary, matched_to_data, summarise_live_group
from reward_lab.engine.simulation.runs import Run, run_one
from reward_lab.scenarios.document import opening_no_file
from reward_lab.scenarios.lessons.expressions import (
    EFFECT_FUNCTIONS,
    FUNCTIONS,
    GOAL_FUNCTIONS,
    NAME_FUNCTIONS,
    NUMBER_FUNCTIONS,
    OPERATORS,
    RANGE_FUNCTIONS,
    SLOT,
    STUDY_FUNCTIONS,
    parse,
)
from reward_lab.scenarios.lessons.lesson import SimulatedStudy
from reward_lab.scenarios.loading import load
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.view import View
from reward_lab.tui.course.lessons import task_quantities
from reward_lab.tui.course.lessons.study import (
    compare_rules,
    count_wins,
    fit_hierarchically,
    fit_individually,
    remembered,
)

KEPT_TRIALS = 200_000  # over all the runs that one step's expressions ask for
TRIAL_NUMBERS = (-1e15, 1e15)  # a float holds every whole number in this range
MOST_REPEATS = 2000  # of an expression inside mean() or peak(), even where those are nested
_CURSOR_KEYWORDS = ("trial", "time", "episode")  # of `at`. They change no run

_live_group = remembered(summarise_live_group)


@dataclass
class _PersonAndRun:
    person: Dataset | None  # the person whose trials are replayed, if there is one
    run: Run

    @functools.cached_property
    def columns(self) -> dict[str, Array]:
        return self.run.columns(anonymous=True)


class Quantities:
    """These are the engine's numbers for one scenario, and for the step's study if it has one."""

    def __init__(self, scenario: Scenario, study: SimulatedStudy | None = None) -> None:
        self.scenario = scenario
        self.study = study
        self._at_first = scenario  # the step's own, from which gained and lost effects are counted
        self._followed: int | None = None  # which of several learners `at` has picked
        self._variations: dict[str, Quantities] = {}
        # All variations share one store of runs, so that its size can be limited.
        self._runs: dict[object, _PersonAndRun] = {}
        self._key = object()  # with `self` as the key, a cycle would keep the runs in memory

    def of(self, scenario: Scenario) -> "Quantities":
        """Return the numbers for another scenario, in the same step."""
        other = Quantities(scenario, self.study)
        other._runs, other._at_first = self._runs, self._at_first
        return other

    def changed(self, changes: Mapping[str, object]) -> "Quantities":
        """Return the numbers for the scenario with these changes, as `at(…)` gives them."""
        key = repr(changes)
        if key not in self._variations:
            self._variations[key] = self._variation(dict(changes))
        return self._variations[key]

    def _variation(self, changes: dict[str, object]) -> "Quantities":
        """Another cursor, or another of the learners on screen, shares the run that there is."""
        experiment = self.scenario.experiment
        keywords = set(_CURSOR_KEYWORDS) - set(experiment.defaults)  # a parameter keeps its name
        cursor = {name: changes.pop(name) for name in keywords & changes.keys()}
        names, followed = experiment.prefixes, self._followed
        if changes.get("learner") in names:
            followed = names.index(str(changes.pop("learner")))
        elif {"learner", "scenario"} & changes.keys():
            followed = None
        other = self.of(_with_changes(self.scenario, changes)) if changes else copy.copy(self)
        other._variations, other._followed = {}, followed
        if "episode" in cursor:
            scene = Scene(other.run, learner=other._learner_name)
            cursor["trial"] = task_quantities.last_trial_of(scene, cursor.pop("episode"))
        for name, number in cursor.items():
            with located(name):
                whole = int(checked_number(number, TRIAL_NUMBERS, integer=True))
            other.scenario = other.scenario.with_view(**{name: whole})
        return other

    def _person_and_run(self) -> _PersonAndRun:
        if self._key not in self._runs:
            while sum(len(kept.run.rows) for kept in self._runs.values()) > KEPT_TRIALS:
                oldest = next(iter(self._runs))
                del self._runs[oldest]
            data = self.scenario.read_data()
            person = self.scenario.person(data) if data else None
            self._runs[self._key] = _PersonAndRun(person, run_one(self.scenario.experiment, person))
        return self._runs[self._key]

    @property
    def person(self) -> Dataset | None:
        source = self.scenario.source
        has_person = source.files or source.simulated is not None
        return self._person_and_run().person if has_person else None

    @property
    def run(self) -> Run:
        return self._person_and_run().run

    @property
    def _learner_name(self) -> str:
        return self.scenario.experiment.learners[self._followed or 0].name

    @property
    def scene(self) -> Scene:
        """This is the run, with the cursor on the step's trial and time."""
        view, data = self.scenario.view, self.run.data
        row = data.nearest_row(None) if view.trial is None else data.row_of_trial(view.trial)
        return Scene(self.run, row, learner=self._learner_name, time=view.time)

    @property
    def agents(self) -> Summary:
        """This is the behaviour of the same simulated agents that the app shows."""
        return _live_group(matched_to_data(self.scenario.experiment, self.person))

    @functools.cached_property
    def person_fit(self) -> Fit:
        # The rest of the view is dropped, so that steps which differ only in it share one fit.
        return _fit(replace(self.scenario, view=View(variant=self.scenario.view.variant)))

    def named(self, name: str) -> float:
        """Return the value of a bare name in an expression."""
        experiment = self.scenario.experiment
        values = experiment.all_values(experiment.scale(self.person))
        closed_forms = {"trials": experiment.trials, **long_run_forms(experiment, values)}
        if name in closed_forms:
            return float(closed_forms[name])
        measure, parameter_name = self._own(name, "_"), self._own(name, ".")
        if measure in experiment.outcomes:
            return self.agents.outcome(measure).mean
        if measure in experiment.measures:
            return self.agents.means[measure]
        if parameter := lookup(experiment.parameters, parameter_name):
            return values[parameter.name]
        if name == "total_nll" and experiment.task.choice_stages:
            return float(self.run.nll(self._followed or 0)[0])
        if name in task_quantities.SCORECARD_NAMES and experiment.task.step_names:
            learner = self._followed or 0
            return task_quantities.count_effects(name, self.scenario, self._at_first, learner)
        known = [*values, *closed_forms, *experiment.outcomes, *experiment.measures]
        return self._at_cursor(name, known)

    def _own(self, name: str, joint: str) -> str:
        """Return the picked learner's name for a measure or a parameter, if it has such a one."""
        experiment, own = self.scenario.experiment, f"{self._learner_name}{joint}{name}"
        names = (*experiment.outcomes, *experiment.measures, *experiment.defaults)
        return own if self._followed is not None and own in names else name

    def _at_cursor(self, name: str, other_names: list[str]) -> float:
        """Return a number of the cursor's time step, trial or episode."""
        scene = self.scene
        of_maze = task_quantities.MAZE_NAMES if self.scenario.task.kind == "maze" else {}
        if name in of_maze:
            return float(of_maze[name](scene))
        if name in (in_time := task_quantities.within_trial(scene)):
            return float(in_time[name])
        if self._followed is None:
            columns = self._person_and_run().columns
        else:
            columns = replace(self.run, traces=(scene.trace,)).columns(anonymous=True)
        if name not in columns:
            raise unknown("name", name, [*other_names, *columns, *of_maze, *in_time])
        return float(columns[name][scene.at])

    def function_of_effect(self, function: str, name: str) -> float:
        """Return the value of `function(name)`, for one of EFFECT_FUNCTIONS."""
        learner = self._followed or 0
        return task_quantities.function_of_effect(function, name, self.scenario, learner)

    def function_of_name(self, function: str, name: str) -> float:
        """Return the value of `function(name)`, for one of NAME_FUNCTIONS."""
        experiment = self.scenario.experiment
        if function == "error":
            name = self._own(name, "_")
            if name not in experiment.outcomes:
                raise unknown("outcome", name, experiment.outcomes)
            return self.agents.outcome(name).error
        if function == "people":
            if name not in experiment.task.human_means:
                raise unknown("human figure", name, experiment.task.human_means)
            return experiment.task.human_means[name]
        name = find(experiment.parameters, name).name
        if function == "true":
            truth = self.scenario.truth or {}
            return truth[name] if name in truth else self.named(name)
        if name not in self.person_fit.intervals:
            raise InputError(f"{name} is not estimated in this fit.")
        low, high = self.person_fit.intervals[name]
        return {"fitted": self.person_fit.values[name], "low": low, "high": high}[function]

    def function_of_study(self, function: str, name: str) -> float:
        """Return the value of `function(name)`, for one of STUDY_FUNCTIONS."""
        study, experiment = self.study, self.scenario.experiment
        if study is None:
            raise InputError(f"{function}() needs a [steps.study].")
        if function == "wins":
            wins = count_wins(compare_rules(study, experiment))
            if name not in wins:
                raise unknown("winner", name, wins)
            return wins[name]
        if function == "enough":
            results = compare_rules(study, experiment)
            if name not in results:
                raise unknown("rule", name, results)
            return float(results[name].outcome == Placing.ENOUGH)
        members = study.among(name)
        if function.startswith("difference"):
            term = fit_hierarchically(study, experiment).difference
            if term is None:
                raise InputError(f"{function}() needs two groups.")
            ends = {"difference_low": term.low, "difference_high": term.high}
            return ends.get(function, term.mean)
        if function == "centre":
            group = str(study.names[members][0])
            return fit_hierarchically(study, experiment).centres[group].mean
        individual = fit_individually(study, experiment)
        if function == "piled":
            return float(individual.at_bound[members].sum())
        if function == "median":
            return float(np.median(individual.fitted[members]))
        if function == "miss_alone":
            estimates = individual.fitted
        else:
            estimates = fit_hierarchically(study, experiment).fitted
        return float(np.abs(estimates - individual.true)[members].mean())


def _with_changes(scenario: Scenario, changes: Mapping[str, object]) -> Scenario:
    """Apply the keywords of `at(…)`. Any that has no meaning of its own is as with `--set`."""
    settings = dict(changes)
    if "scenario" in settings:
        scenario = load(str(settings.pop("scenario")))
    if "learner" in settings:
        with opening_no_file():  # the lesson may have come from someone else, in a live class
            scenario = scenario.with_learners([str(settings.pop("learner"))])
    if "design" in settings:
        scenario = scenario.with_design_lines([settings.pop("design")])
    if "seed" in settings:
        scenario = replace(scenario, experiment=scenario.experiment.with_seed(settings.pop("seed")))
    preset = str(settings.pop("preset", ""))
    scenario, _ = scenario.adjusted(preset, settings, None)
    return scenario


@remembered
def _fit(scenario: Scenario) -> Fit:
    """Return the maximum-likelihood fit of the trials that the scenario replays or generates."""
    from reward_lab.api.fitting import FitRequest, fit  # a lesson's screen does not wait for this

    setup = Setup(scenario.experiment, Quantities(scenario).run.data)
    variants = [scenario.view.variant] if scenario.view.variant else []
    result = fit(FitRequest(setup, variants, compare=False, diagnose=False, intervals=True))
    return result.study.variants[0].fits[0]


def fill(template: str, quantities: Quantities) -> str:
    """Return the text with a number in place of each {expression}, by default to two decimals."""

    def number(slot: re.Match[str]) -> str:
        text = format(evaluate(slot["expression"], quantities), slot["format"] or ".2f")
        rounds_to_zero = not text.strip("-0.%")
        return text.replace("-", "" if rounds_to_zero else "−")

    return SLOT.sub(number, template)


def evaluate(expression: str, quantities: Quantities) -> float:
    """Return the expression's value. True is 1 and false is 0."""
    try:
        return _value(parse(expression), quantities)
    except (ArithmeticError, TypeError) as error:
        raise InputError(f"{shown(expression)} cannot be worked out: {error}.") from None


def _value(node: ast.expr, quantities: Quantities, repeats: int = 1) -> float:
    """Return a part's value. `repeats` says how often the functions around it ask for it."""

    def value(part: ast.expr) -> float:
        return _value(part, quantities, repeats)

    match node:
        case ast.Constant(value=int() | float() as number):
            return float(number)
        case ast.Name() | ast.Attribute():
            return quantities.named(ast.unparse(node))
        case ast.BinOp(left, sign, right):
            return float(OPERATORS[type(sign)](value(left), value(right)))
        case ast.UnaryOp(sign, operand):
            return float(OPERATORS[type(sign)](value(operand)))
        case ast.BoolOp(ast.And(), parts):
            return float(all(map(value, parts)))
        case ast.BoolOp(ast.Or(), parts):
            return float(any(map(value, parts)))
        case ast.Compare(first, signs, rest):
            pairs = itertools.pairwise([value(part) for part in (first, *rest)])
            comparisons = zip(signs, pairs, strict=True)
            return float(all(OPERATORS[type(sign)](*pair) for sign, pair in comparisons))
        case ast.Call(ast.Name("at"), [inner], keywords):
            changes: dict[str, object] = {}
            for keyword in keywords:
                if isinstance(keyword.value, ast.Constant):  # it may be a text, such as a preset
                    changes[str(keyword.arg)] = keyword.value.value
                else:
                    changes[str(keyword.arg)] = value(keyword.value)
            return _value(inner, quantities.changed(changes), repeats)
        case ast.Call(ast.Name(function), [inner, name, first, last], []) if (
            function in RANGE_FUNCTIONS
        ):
            numbers = _whole_numbers(value(first), value(last), MOST_REPEATS // repeats)
            each = (quantities.changed({ast.unparse(name): number}) for number in numbers)
            found = [_value(inner, one, repeats * len(numbers)) for one in each]
            return float(np.mean(found) if function == "mean" else numbers[int(np.argmax(found))])
        case ast.Call(ast.Name("value"), [cell], []):
            return task_quantities.value_of_cell(value(cell), quantities.scene)
        case ast.Call(ast.Name(function), [ast.Name(goal)], []) if function in GOAL_FUNCTIONS:
            return task_quantities.function_of_goal(function, goal, quantities.scene)
        case ast.Call(ast.Name(function), [name], []) if function in EFFECT_FUNCTIONS:
            effect = str(name.value) if isinstance(name, ast.Constant) else ast.unparse(name)
            return quantities.function_of_effect(function, effect.replace(" - ", "-"))
        case ast.Call(ast.Name(function), [name], []) if function in NAME_FUNCTIONS:
            return quantities.function_of_name(function, ast.unparse(name))
        case ast.Call(ast.Name(function), [name], []) if function in STUDY_FUNCTIONS:
            return quantities.function_of_study(function, ast.unparse(name))
        case ast.Call(ast.Name(function), arguments, []) if function in NUMBER_FUNCTIONS:
            return NUMBER_FUNCTIONS[function](*map(value, arguments))
        case ast.Call(ast.Name(function)) if function not in FUNCTIONS:
            raise unknown("function", function, FUNCTIONS)
    raise InputError(f"{shown(ast.unparse(node))} is not a number, or has the wrong arguments.")


def _whole_numbers(first: float, last: float, most: int) -> range:
    start, end = (int(checked_number(x, TRIAL_NUMBERS, integer=True)) for x in (first, last))
    if not 0 <= end - start < most:
        raise InputError(
            f"found the range {start} to {end}; allowed are 1 to {most} rising values."
        )
    return range(start, end + 1)

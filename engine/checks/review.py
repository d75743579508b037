"""What `check` reports: findings in plain words about settings, simulated agents and data."""

import math
import re
from dataclasses import replace

import numpy as np

from reward_lab.engine.checks import assumptions, long_run, simulated
from reward_lab.engine.checks.probing import inert_parameters, unused_parameters
from reward_lab.engine.core.dataset import Dataset, Scale, blank_rows
from reward_lab.engine.core.errors import counted, listed, shown
from reward_lab.engine.core.export import harmless
from reward_lab.engine.core.findings import LEVELS, Finding, Level
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.engine.equations.expressions import Expressions
from reward_lab.engine.equations.parse import EquationError, parse_expression
from reward_lab.engine.equations.scope import Scope
from reward_lab.engine.equations.tables import numbers
from reward_lab.engine.simulation.behaviour import matched_to_data, summarise_live_group
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.model import Model
from reward_lab.engine.tasks.written import MEAN_REWARD

MANY_MISSES = 0.2  # as a share of a person's trials
FEWEST_TO_VARY = 6  # answers, before it is odd that they are all the same
FEW_TRIALS = 30
# For each free parameter, fewer choices than the first are a problem, and than the second a
# caution. The second is the usual rule of thumb for logistic regression.
FEWEST_CHOICES_EACH, ENOUGH_CHOICES_EACH = 5, 10
EDGE_OF_SCALE = 0.1  # as a share of the rewards' range
NOTICEABLE_EARNINGS = 0.005  # a trial, as a share of the rewards' range
_PLACEHOLDER = re.compile(r"\{(?P<expression>[^{}:]+)(?::(?P<format>\.\d[fg%]))?\}")  # {w:.2f}


def check(experiment: Experiment, data: Dataset | None = None) -> list[Finding]:
    """Return every finding, the most serious first."""
    found = of_settings(experiment, data) + of_agents(experiment, data)
    if data:
        found += of_data(experiment, data)
    return ranked(found)


def notices(experiment: Experiment, data: Dataset | None) -> list[str]:
    """Return what goes with every result: how data were read, what was assumed, and problems."""
    if not data:
        return experiment.notes(data)
    problems = [f for f in _of_recorded_trials(experiment, data) if f.level == "problem"]
    warnings = [f"Problem: {f.title}. {f.reason} {f.remedy}" for f in problems]
    return [*data.notes, *experiment.notes(data), *warnings]


def ranked(findings: list[Finding]) -> list[Finding]:
    """Return the findings with the most serious first."""
    return sorted(findings, key=lambda finding: LEVELS.index(finding.level))


# The settings.


def of_settings(experiment: Experiment, data: Dataset | None = None) -> list[Finding]:
    """Return the findings that are quick enough to follow a slider."""
    scale = experiment.scale(data)
    experiment, found = _with_defaults_rescaled(experiment, data)
    values = experiment.all_values(scale)
    for model in experiment.models(data):
        declared = declared_findings(experiment, model, values)
        found += _naming_learner(experiment, model, declared)
        found += _unless_explained(long_run.findings(experiment, model, values), declared)
    found += _off_scale(experiment, scale) + _without_effect(experiment, values)
    if not data:
        found += _short_design(experiment)
    return ranked(found + assumptions.as_note(assumptions.before_a_fit(experiment, data)))


def declared_findings(
    experiment: Experiment, model: Model, values: Values, every: bool = False
) -> list[Finding]:
    """Return those of the learner's own [[checks]] whose condition holds.

    With `every` they are all returned, which shows that all of their texts can be worked out.
    """
    row = blank_rows(1, model.task.row)[0]
    for name, known in model.task.names.items():
        if known.largest:  # a count such as set_size stands for the largest in the design
            row[name] = max(experiment.settings[f"{name}s"])
    given = model.given(values)
    scope = Scope(model.task, model.equations, model.options, given, lambda n: row[n].tolist())

    def evaluated(text: str) -> float:
        block, expression = parse_expression("checks", text.strip())
        expressions = Expressions(scope, replace(block, section="start"))
        try:
            return float(numbers(expressions.value(expression)).flat[0])
        except EquationError as error:
            problem = f"in {shown(text)}, {error.problem}"
            raise EquationError("checks", 1, error.column, problem) from None

    def filled_in(text: str) -> str:
        return _PLACEHOLDER.sub(
            lambda found: format(evaluated(found["expression"]), found["format"] or "g"), text
        )

    return [
        Finding(one.level, filled_in(one.title), filled_in(one.reason), filled_in(one.remedy))
        for one in model.learner.checks
        if evaluated(one.when) or every
    ]


def _with_defaults_rescaled(
    experiment: Experiment, data: Dataset | None
) -> tuple[Experiment, list[Finding]]:
    """Move defaults that have a unit to the data's reward scale, and say so.

    A default suits rewards of 0 to 1. Nobody chose it, so data are not failed for it.
    """
    scale = experiment.scale(data)
    if not data or scale.span == 1:
        return experiment, []
    moved, notes = {}, []
    for parameter in experiment.parameters:
        name, default = parameter.name, parameter.default
        is_untouched = name not in experiment.set_by_user and experiment.values.get(name) == default
        if default and parameter.reward_power and is_untouched:
            moved[name] = value = default * scale.span**parameter.reward_power
            notes.append(
                Finding(
                    "note",
                    f"{name} is at its default, which suits rewards of 0 to 1",
                    f"These rewards run from {scale}, so it was checked as {value:.3g}.",
                    f"A fit finds its own value. To replay the data, use --set {name}={value:.3g}.",
                )
            )
    if moved:
        experiment = replace(experiment, values={**experiment.values, **moved})
    return experiment, notes


def _has_problem(findings: list[Finding]) -> bool:
    return any(finding.level == "problem" for finding in findings)


def _unless_explained(general: list[Finding], exact: list[Finding]) -> list[Finding]:
    """Drop general problems where a more exact check has found one. A fault is always kept."""
    if not _has_problem(exact):
        return general
    return [f for f in general if f.level != "problem" or f.title == simulated.FAILS]


def _naming_learner(experiment: Experiment, model: Model, found: list[Finding]) -> list[Finding]:
    """Among several learners, begin each title with that of the learner whom it is about."""
    if len(experiment.learners) == 1:
        return found
    learner = model.learner.title
    return [
        f if f.title.startswith(learner) else f._replace(title=f"{learner}: {f.title}")
        for f in found
    ]


def _off_scale(experiment: Experiment, scale: Scale) -> list[Finding]:
    """Find starting values that someone set outside the reward scale, or at its edge."""
    found = []
    for parameter in experiment.parameters:
        if parameter.default is not None or parameter.name not in experiment.values:
            continue
        name, value = parameter.name, experiment.values[parameter.name]
        advice = f"{name} unset, or set it near {scale.midpoint:g}."
        from_edge = min(value - scale.low, scale.high - value)
        if from_edge < 0:
            title = f"{name} = {value:g} is off the reward scale of {scale}"
            reason = "Early choices will reflect the starting value and not the rewards."
            found.append(Finding("problem", title, reason, f"Leave {advice}"))
        elif scale.span > 1 and from_edge < EDGE_OF_SCALE * scale.span and value != scale.midpoint:
            title = f"{name} = {value:g} is at the edge of the reward scale of {scale}"
            reason = "Almost every early reward falls on one side of it, which biases exploration."
            found.append(Finding("caution", title, reason, f"Unless you mean that, leave {advice}"))
    return found


def _without_effect(experiment: Experiment, values: Values) -> list[Finding]:
    """Find parameters that nothing depends on, always or at another's present value."""
    outcome = "choice" if experiment.task.choice_stages else "value"
    reported = unused_parameters(experiment)
    names_by_reason = {f"No {outcome} depends on it.": set(reported)}
    for parameter in experiment.parameters:
        value = values[parameter.name]
        is_setting = parameter in experiment.task.sliders.values()
        if value in (0, 1) and not is_setting:  # as a rule, only these switch a parameter off
            switched_off = inert_parameters(experiment, {parameter.name: value}) - reported
            reason = f"While {parameter.full_name} is {value:g}, no {outcome} depends on it."
            names_by_reason[reason] = switched_off
            reported |= switched_off
    found, remedy = [], "Leave it out of a fit, and read nothing into its value."
    for reason, names in names_by_reason.items():
        if fitted := [p.name for p in experiment.parameters if p.fitted and p.name in names]:
            title = f"{listed(fitted)} {'has' if len(fitted) == 1 else 'have'} no effect"
            found.append(Finding("caution", title, reason, remedy))
    return found


# Too few trials, in a design or in data.


def _trials_needed(experiment: Experiment) -> tuple[str, dict[Level, int]]:
    """Return the largest number of free parameters in words, and the trials that they need.

    Fewer trials than the number at a level give a finding of that level.
    """
    free = max(len(assumptions.usually_free(experiment, model)) for model in experiment.models())
    if not free:
        return "", {}
    choices_per_trial = len(experiment.task.choice_stages)
    return counted(free, "free parameter"), {
        "problem": math.ceil(FEWEST_CHOICES_EACH * free / choices_per_trial),
        "caution": max(math.ceil(ENOUGH_CHOICES_EACH * free / choices_per_trial), FEW_TRIALS),
    }


def _short_design(experiment: Experiment) -> list[Finding]:
    parameters, needed = _trials_needed(experiment)
    for level, fewest in needed.items():
        if experiment.trials < fewest:
            verdict = "too few" if level == "problem" else "few"
            title = (
                f"The task has {counted(experiment.trials, 'trial')}: {verdict} for {parameters}"
            )
            remedy = f"Use at least {needed['caution']} trials, and see what `recover` can recover."
            return [Finding(level, title, "A fit's estimates would be mostly noise.", remedy)]
    return []


def _short_records(experiment: Experiment, data: Dataset) -> list[Finding]:
    parameters, needed = _trials_needed(experiment)
    answers, found = data.per_person(~data.rows["missed"]), []
    reported = np.zeros(len(answers), bool)
    for level, fewest in needed.items():
        if people := _names(data, (answers < fewest) & ~reported):
            verdict = "too few" if level == "problem" else "few"
            found.append(
                Finding(
                    level,
                    f"{_count_of(people)} answered fewer than {fewest} trials",
                    f"{listed(people)}. That is {verdict} for {parameters}, so their estimates "
                    "will be mostly noise.",
                    "Hold some parameters with --set, or fit with --group or --prior and look at "
                    "the intervals.",
                )
            )
        reported |= answers < fewest
    return found


# Simulated agents.


def of_agents(experiment: Experiment, data: Dataset | None = None) -> list[Finding]:
    """Return the findings that need a simulation."""
    scale, found = experiment.scale(data), experiment.task.design_findings(experiment.settings)
    experiment = matched_to_data(_with_defaults_rescaled(experiment, data)[0], data)
    values = experiment.all_values(scale)
    for alone, model in zip(experiment.one_per_learner(), experiment.models(), strict=True):
        exact = declared_findings(experiment, model, values)
        exact += long_run.findings(experiment, model, values)
        model = replace(model, has_offers=bool(data and data.has_offers))
        general = simulated.findings(experiment, model, data, suggest=not _has_problem(exact))
        if experiment.task.choice_stages and not any(f.title == simulated.FAILS for f in general):
            general.append(_earnings(alone, scale))
        if data and _defaults_may_not_suit(experiment, model):
            general = [_as_about_defaults(finding) for finding in general]
        found += _naming_learner(experiment, model, _unless_explained(general, exact))
    return found


def _defaults_may_not_suit(experiment: Experiment, model: Model) -> bool:
    """A wide parameter with no unit cannot be moved to the data's scale, as a built-in β is."""
    wide = [p for p in model.parameters if p.is_wide and p.default is not None]
    if any(p.reward_power or p.name in experiment.set_by_user for p in wide):
        return False
    return bool(wide) and model.scale.span != 1


def _as_about_defaults(finding: Finding) -> Finding:
    """Nobody chose the defaults for these rewards, so the choices that they give fail no data."""
    if not finding.title.startswith(simulated.CHOICES_ARE_NEAR):
        return finding
    reason = f"{finding.reason} This is at the file's defaults; a fit finds its own values."
    return finding._replace(level="caution", reason=reason)


def _earnings(experiment: Experiment, scale: Scale) -> Finding:
    agents = summarise_live_group(experiment)
    if "reward_above_chance" in agents.outcomes:
        mean, error = agents.outcome("reward_above_chance")
    else:  # what chance would earn can depend on the choices, so it is simulated too
        baseline = experiment.baseline()
        unbiased = {**baseline.values, **baseline.variant().fixed}
        guessers = summarise_live_group(replace(baseline, values=unbiased))
        earned, by_chance = agents.outcome(MEAN_REWARD), guessers.outcome(MEAN_REWARD)
        mean, error = earned.mean - by_chance.mean, math.hypot(earned.error, by_chance.error)
    figure = (
        f"{agents.size:,} simulated agents earn {mean:+.3f} ± {error:.3f} a trial against chance."
    )
    if mean > max(2 * error, NOTICEABLE_EARNINGS * scale.span):
        return Finding("note", "Agents earn more than chance", figure)
    remedy = "Raise the learning rate, or make choices follow the values more closely."
    return Finding("caution", "Agents earn no more than chance", figure, remedy)


# The data.


def of_data(experiment: Experiment, data: Dataset) -> list[Finding]:
    """Return how the data were read, and what is wrong with them or too short to fit."""
    found = _of_recorded_trials(experiment, data) + _short_records(experiment, data)
    return [account_note(data), *found]


def account_note(data: Dataset) -> Finding:
    """Return the account of how the data were read, as a note."""
    return Finding("note", "How the data were read", "\n".join(map(harmless, data.notes)))


def _of_recorded_trials(experiment: Experiment, data: Dataset) -> list[Finding]:
    """Return what is wrong with the data, whatever is to be done with them."""
    found, answered = list(data.findings), ~data.rows["missed"]
    if answered.any():
        found += experiment.task.data_findings(
            experiment.all_values(data.scale), data.rows[answered]
        )
    found += _many_misses(data)
    for column in experiment.task.responses:
        found += _only_one_response(data, column)
    return found


def _many_misses(data: Dataset) -> list[Finding]:
    shares = data.per_person(data.rows["missed"]) / np.diff(data.starts)
    pairs = zip(data.people, shares, strict=True)
    people = [f"{name} ({share:.0%})" for name, share in pairs if share > MANY_MISSES]
    if not people:
        return []
    title = f"{_count_of(people)} missed more than {MANY_MISSES:.0%} of trials"
    reason = f"{listed(people)}. The trials that remain may not be typical of them."
    return [Finding("problem", title, reason, "Decide on an exclusion rule before fitting.")]


def _only_one_response(data: Dataset, column: str) -> list[Finding]:
    codes, answered, firsts = data.rows[column], ~data.rows["missed"], data.starts[:-1]
    highest = np.maximum.reduceat(np.where(answered, codes, codes.min()), firsts)
    lowest = np.minimum.reduceat(np.where(answered, codes, codes.max()), firsts)
    people = _names(data, (highest == lowest) & (data.per_person(answered) >= FEWEST_TO_VARY))
    if not people:
        return []
    title = f"{_count_of(people)} gave only one response ({column})"
    reason = f"{listed(people)}. Choices that never vary say nothing about learning."
    remedy = "Exclude them, or check that the column holds what it should."
    return [Finding("problem", title, reason, remedy)]


def _names(data: Dataset, picked: Array) -> list[str]:
    return [data.people[person] for person in np.flatnonzero(picked).tolist()]


def _count_of(people: list[str]) -> str:
    return counted(len(people), "person", "people")

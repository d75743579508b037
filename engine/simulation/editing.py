"""Changing a learner's equations or a parameter's range, as the editor does on every keystroke."""

from dataclasses import replace

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import (
    ANY_NUMBER,
    Parameter,
    Range,
    checked_number,
    clipped,
    find,
    round_step,
)
from reward_lab.engine.equations.parse import FUNCTIONS, parse
from reward_lab.engine.equations.scope import Equations
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import MAX_PARAMETERS, NO_LEARNING, Learner, Variant
from reward_lab.engine.simulation.model import hidden_by, parameters_of
from reward_lab.engine.tasks.task import CHOICE_NAMES, Task

NEW_PARAMETERS_DEFAULT = 0.1
MAX_RETIRED = 50  # parameters that are remembered after the equations stop using them


def available_names(task: Task) -> list[tuple[str, str]]:
    """Return each name and function that the task's learners can use, with its meaning."""
    entries = []
    for name, known in sorted(task.names.items(), key=lambda item: item[1].after):
        entries.append((name, f"{known.meaning} (below choose)" if known.after else known.meaning))
    entries += [(name, known.meaning) for name, known in task.step_names.items()]
    entries += [(p.aliases[0], p.help.rstrip(".")) for p in task.parameters if p.aliases]
    if task.choice_stages:
        entries.append(("choose(p)", "choose an action, by a table of probabilities"))
    for _, _, description in FUNCTIONS.values():
        usage, _, meaning = description.partition(": ")
        entries.append((usage, meaning))
    return entries


def edited(
    experiment: Experiment, start: str, trial: str, index: int = 0, step: str = ""
) -> Experiment:
    """Return the experiment in which the learner at `index` has these equations.

    A name that is used and never set becomes a parameter. One that is no longer used is retired,
    and comes back with its value if it is typed again. A mistake raises EquationError, with its
    place in `start`, `trial` or `step`.
    """
    old = experiment.learners[index]
    if (start, trial, step) == (old.start, old.trial, old.step):
        return experiment
    values = dict(old.retired_values)
    for own_name, name in _full_names(experiment, index).items():
        if name in experiment.values:
            values[own_name] = experiment.values[name]
    texts = Equations(start, trial, (), step=step)
    parameters = _parameters_used(experiment.task, old, texts)
    names = {parameter.name for parameter in parameters}
    retired = tuple(p for p in (*old.retired, *old.parameters) if p.name not in names)
    variants = tuple(variant for variant in old.variants if _still_applies(variant, names))
    learner = replace(
        old,
        title=f"{old.title.removesuffix(' (edited)')} (edited)",
        start=start,
        trial=trial,
        step=step,
        task=experiment.task.origin if _needs_task(experiment.task, texts) else old.task,
        parameters=parameters,
        # What was said of the old equations may not be true of these.
        variants=variants or (Variant(old.name),),
        about="",
        checks=(),
        columns={},
        shows=old.shows if old.shows in parse("start", start).assigned else "",
        builtin=False,
        source=("", ""),
        retired=retired[-MAX_RETIRED:],
        retired_values={name: value for name, value in values.items() if name not in names},
    )
    changed = experiment.with_learners(_learners_with(experiment, index, learner))
    kept = {name: values[own] for own, name in _full_names(changed, index).items() if own in values}
    model = changed.model(None, index)
    columns = {name: text for name, text in old.columns.items() if model.can_export(text)}
    return replace(
        changed,
        values={**changed.values, **kept},
        learners=_learners_with(changed, index, replace(learner, columns=columns)),
    )


def _needs_task(task: Task, equations: Equations) -> bool:
    """Return whether the equations read a name that is particular to this task."""
    used = {use.id for block in equations.all_blocks for use in block.names()} - equations.assigned
    return bool(equations.step or used & (task.names.keys() - CHOICE_NAMES.keys()))


def _full_names(experiment: Experiment, index: int) -> dict[str, str]:
    """Map each of a learner's parameters to its name in the experiment: `phi` to `wm.phi`."""
    in_experiment = experiment.model(None, index).parameters  # the task's come last
    pairs = zip(experiment.learners[index].parameters, in_experiment, strict=False)
    return {own.name: named.name for own, named in pairs}


def _learners_with(experiment: Experiment, index: int, learner: Learner) -> tuple[Learner, ...]:
    return (*experiment.learners[:index], learner, *experiment.learners[index + 1 :])


def _parameters_used(task: Task, old: Learner, texts: Equations) -> tuple[Parameter, ...]:
    """Return the parameters that the new equations need: the old ones first, in their order."""
    known = {p.name: p for p in (*old.parameters, *old.retired, *parameters_of(task, old))}
    names_and_aliases = tuple((name, *parameter.aliases) for name, parameter in known.items())
    equations = texts._replace(parameters=names_and_aliases, inputs=tuple(old.inputs))
    spellings, assigned = equations.spellings(), equations.assigned
    needed = set()
    for block in equations.all_blocks:
        for use in block.names():
            name = spellings.get(use.id, use.id)
            is_given = name in task.names and name not in hidden_by(task, old)
            is_given |= name in task.step_names and name not in known
            if not is_given and name not in (*assigned, *old.inputs):
                known.setdefault(name, _new_parameter(name, old))
                needed.add(name)
            if len(needed) > MAX_PARAMETERS:
                raise block.error(
                    use, f"this is one parameter too many; the limit is {MAX_PARAMETERS}."
                )
    # A declared parameter that is now assigned to stays, so that the mistake is named.
    needed |= {p.name for p in old.parameters if p.name in assigned and not p.new}
    return tuple(p for name, p in known.items() if name in needed and p not in task.parameters)


def _new_parameter(name: str, learner: Learner) -> Parameter:
    return Parameter(
        name,
        symbol=name,
        help="a parameter of your own.",
        default=NEW_PARAMETERS_DEFAULT,
        owner=learner.name,
        new=True,
        range_is_assumed=True,
    )


def _still_applies(variant: Variant, parameter_names: set[str]) -> bool:
    mentioned = {*variant.fixed, *variant.tied, *variant.tied.values()}
    return variant.name != NO_LEARNING and mentioned <= parameter_names


def with_range(experiment: Experiment, name: str, low: float, high: float) -> Experiment:
    """Return the experiment with these ends for a parameter's slider and fits.

    They must lie within its valid range, unless that range can change: then they replace it.
    """
    parameter = find(experiment.parameters, name)
    goes_beyond = low < parameter.valid[0] or high > parameter.valid[1]
    replaces_range = parameter.new or (goes_beyond and _range_can_change(experiment, parameter))
    allowed = ANY_NUMBER if replaces_range else parameter.valid
    low, high = (checked_number(end, allowed, parameter.integer) for end in (low, high))
    if not low < high:
        raise InputError(f"found {low:g} then {high:g}; the lower end comes first.")
    values = dict(experiment.values)
    if parameter.name in values:
        values[parameter.name] = clipped(values[parameter.name], (low, high))
    experiment = replace(experiment, values=values)
    if replaces_range:
        return _with_valid_range(experiment, parameter, (low, high))
    return replace(experiment, bounds={**experiment.bounds, parameter.name: (low, high)})


def _range_can_change(experiment: Experiment, parameter: Parameter) -> bool:
    """It can if the user wrote the learner, and declared nothing else that rests on the range."""
    is_users = any(x.name == parameter.owner and not x.builtin for x in experiment.learners)
    rests_on_range = (
        parameter.bounds
        or parameter.prior
        or parameter.reward_power
        or parameter.integer
        or parameter.default is None
    )
    return is_users and not rests_on_range


def _with_valid_range(experiment: Experiment, parameter: Parameter, valid: Range) -> Experiment:
    def changed(own: Parameter) -> Parameter:
        if (own.owner, own.name) != (parameter.owner, parameter.own_name):
            return own
        return replace(
            own,
            valid=valid,
            range_is_assumed=False,
            default=experiment.values[parameter.name],
            step=round_step(valid),
            plausible=None,
        )

    learners = tuple(
        replace(learner, parameters=tuple(map(changed, learner.parameters)))
        for learner in experiment.learners
    )
    bounds = {name: ends for name, ends in experiment.bounds.items() if name != parameter.name}
    return replace(experiment, learners=learners, bounds=bounds)

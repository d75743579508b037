"""Changing a learner's equations, as the editor does on every keystroke."""

from dataclasses import replace

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import (
    ASSUMED,
    HUGE,
    Parameter,
    checked_number,
    find,
    round_step,
)
from reward_lab.engine.equations.parse import FUNCTIONS, parse
from reward_lab.engine.equations.scope import Equations
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import MAX_PARAMETERS, NO_LEARNING, Learner, Variant
from reward_lab.engine.simulation.model import parameters_of
from reward_lab.engine.tasks.task import Task


def offered(task: Task) -> list[tuple[str, str]]:
    """Each name and function that the task's learners can use, and its meaning."""
    entries = [
        (name, known.meaning + " (below choose)" * bool(known.after))
        for name, known in sorted(task.names.items(), key=lambda item: item[1].after)
    ]
    entries += [(parameter.aliases[0], parameter.help.rstrip(".")) for parameter in task.parameters]
    if task.moves:
        entries.append(("choose(p)", "choose an action, by a table of probabilities"))
    usages = (usage.partition(": ") for _, _, usage in FUNCTIONS.values())
    return entries + [(usage, meaning) for usage, _, meaning in usages]


def edited(experiment: Experiment, start: str, trial: str, index: int = 0) -> Experiment:
    """A name that is used and never set becomes a parameter. One no longer used stops being one.

    Raises EquationError, with a place in `start` or `trial`.
    """
    old = experiment.learners[index]
    if (start, trial) == (old.start, old.trial):
        return experiment
    model = experiment.model(None, index)
    values = dict(old.retired_values) | {
        own.name: experiment.values[named.name]
        for own, named in zip(old.parameters, model.parameters, strict=False)
        if named.name in experiment.values
    }
    parameters = _parameters(experiment.task, old, start, trial)
    names = {parameter.name for parameter in parameters}
    learner = replace(
        old,
        title=f"{old.title.removesuffix(' (edited)')} (edited)",
        start=start,
        trial=trial,
        parameters=parameters,
        # What was said of the old equations may not be true of these.
        variants=tuple(v for v in old.variants if _still_holds(v, names)) or (Variant(old.name),),
        about="",
        checks=(),
        columns={},
        shows=old.shows if old.shows in parse("start", start).assigned else "",
        builtin=False,
        source=("", ""),
        retired=tuple(p for p in (*old.retired, *old.parameters) if p.name not in names)[-50:],
        retired_values={name: value for name, value in values.items() if name not in names},
    )
    changed = _replaced(experiment, index, learner)
    returned = zip(parameters, changed.model(None, index).parameters, strict=False)
    kept = {named.name: values[own.name] for own, named in returned if own.name in values}
    return _with_columns(replace(changed, values={**changed.values, **kept}), index, old)


def _parameters(task: Task, old: Learner, start: str, trial: str) -> tuple[Parameter, ...]:
    known = {p.name: p for p in (*old.retired, *parameters_of(task, old))}
    known = {p.name: p for p in old.parameters} | known
    spelt = tuple((name, *parameter.aliases) for name, parameter in known.items())
    equations = Equations(start, trial, spelt, tuple(old.inputs))
    spellings, used = equations.spellings(), set()
    assigned = equations.assigned
    for block in equations.blocks:
        for use in block.names():
            name = spellings.get(use.id, use.id)
            if name not in (*assigned, *task.names, *old.inputs):
                about = "a parameter of your own."
                new = Parameter(name, name, about, 0.1, owner=old.name, new=True, unstated=ASSUMED)
                known.setdefault(name, new)
                used.add(name)
            if len(used) > MAX_PARAMETERS:
                raise block.error(
                    use, f"this is one parameter too many; the limit is {MAX_PARAMETERS}."
                )
    # One that is now assigned to and was not just made up stays, so that the mistake is named.
    stays = used | {
        name
        for name in assigned & known.keys()
        if known[name] in old.parameters and not known[name].new
    }
    return tuple(p for name, p in known.items() if name in stays and p not in task.parameters)


def _still_holds(variant: Variant, names: set[str]) -> bool:
    return (
        variant.name != NO_LEARNING
        and {*variant.fixed, *variant.tied, *variant.tied.values()} <= names
    )


def _with_columns(experiment: Experiment, index: int, old: Learner) -> Experiment:
    """With those of the old [columns] that can still be worked out."""
    learner, model = experiment.learners[index], experiment.model(None, index)
    kept = {name: text for name, text in old.columns.items() if model.can_export(text)}
    learners = list(experiment.learners)
    learners[index] = replace(learner, columns=kept)
    return replace(experiment, learners=tuple(learners))


def _replaced(experiment: Experiment, index: int, learner: Learner) -> Experiment:
    learners = experiment.learners
    return experiment.with_learners((*learners[:index], learner, *learners[index + 1 :]))


def with_range(experiment: Experiment, name: str, low: float, high: float) -> Experiment:
    """The ends of a parameter's slider and fits. For a new one, they are all that is valid."""
    named = find(experiment.parameters, name)
    is_beyond = low < named.valid[0] or high > named.valid[1]
    is_free = named.new or (is_beyond and _is_bare(experiment, named))
    valid = (-HUGE, HUGE) if is_free else named.valid
    ends = checked_number(low, valid, named.integer), checked_number(high, valid, named.integer)
    if not low < high:
        raise InputError(f"found {low:g} then {high:g}; the lower end comes first.")
    values = dict(experiment.values)
    if named.name in values:
        values[named.name] = min(max(values[named.name], ends[0]), ends[1])
    if not is_free:
        return replace(experiment, values=values, bounds={**experiment.bounds, named.name: ends})

    def ranged(p: Parameter) -> Parameter:
        if (p.owner, p.name) != (named.owner, named.name.removeprefix(f"{named.prefix}.")):
            return p
        default = values[named.name]
        return replace(p, valid=ends, default=default, step=round_step(ends), plausible=None)

    learners = (
        replace(x, parameters=tuple(map(ranged, x.parameters))) for x in experiment.learners
    )
    bounds = {key: own for key, own in experiment.bounds.items() if key != named.name}
    return replace(experiment, learners=tuple(learners), values=values, bounds=bounds)


def _is_bare(experiment: Experiment, p: Parameter) -> bool:
    """Someone's own, with nothing declared that rests on its range: as a new one is once saved."""
    is_own = any(x.name == p.owner and not x.builtin for x in experiment.learners)
    is_declared = p.bounds or p.integer or p.unstated != ASSUMED or p.default is None
    return is_own and not is_declared

"""Changing a scenario's learners while what was on screen stays there to compare with."""

from collections.abc import Sequence
from dataclasses import replace

from reward_lab.engine.simulation.editing import edited
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.learner import Learner
from reward_lab.scenarios.drafts import Texts
from reward_lab.scenarios.learners.loading import with_learners
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.view import MAX_PINS, Pin


def texts_of(learner: Learner) -> Texts:
    return Texts(learner.start, learner.trial)


def switched(scenario: Scenario, learners: Sequence[Learner]) -> Scenario:
    """Pins keep the learners that they were made with. Those of a rule as it was go."""
    pins = tuple(pin for pin in scenario.view.pins if not pin.follows)
    return _with(scenario.with_view(pins=pins), with_learners(scenario.experiment, learners))


def revised(
    scenario: Scenario, index: int, texts: Texts, unedited: tuple[Learner, ...]
) -> Scenario:
    """With one learner's new equations, and a pin of the `unedited` rules.

    The result owes nothing to what was typed on the way. Raises EquationError.
    """
    experiment, first = scenario.experiment, unedited[index]
    if texts == texts_of(first):
        changed = experiment.with_learners(_swapped(experiment, index, first))
    else:
        seed = replace(
            experiment.learners[index],
            variants=first.variants,
            columns=first.columns,
            shows=first.shows,
        )
        changed = edited(
            replace(experiment, learners=_swapped(experiment, index, seed)), *texts, index
        )
    pins, differs = list(scenario.view.pins), _code(changed.learners) != _code(unedited)
    if not differs:
        pins = [pin for pin in pins if not (pin.follows and pin.learners == unedited)]
    elif not any(pin.follows for pin in pins) and not _has_pinned(scenario, unedited):
        pins = [*pins, Pin({}, learners=unedited, follows=True)][-MAX_PINS:]
    return _with(scenario.with_view(pins=tuple(pins)), changed)


def _swapped(experiment: Experiment, index: int, learner: Learner) -> tuple[Learner, ...]:
    return (*experiment.learners[:index], learner, *experiment.learners[index + 1 :])


def _code(learners: Sequence[Learner]) -> list[list[str]]:
    """Without comments and empty lines."""
    texts = (text.splitlines() for learner in learners for text in texts_of(learner))
    return [[code for row in rows if (code := row.partition("#")[0].rstrip())] for rows in texts]


def _has_pinned(scenario: Scenario, unedited: tuple[Learner, ...]) -> bool:
    """Whether the user's own pin already shows the rule as it was, at the sliders' values."""
    experiment = scenario.experiment
    before = Pin({}, learners=unedited, follows=True).applied(experiment)
    runs = (pin.applied(experiment) for pin in scenario.view.pins)
    return any(
        _code(run.learners) == _code(unedited)
        and run.resolved(run.scale()) == before.resolved(run.scale())
        for run in runs
    )


def _with(scenario: Scenario, changed: Experiment) -> Scenario:
    old, names = scenario.experiment, {p.name for p in changed.parameters}

    def kept(pin: Pin) -> Pin:
        run = pin.applied(old)
        if pin.follows:  # it cannot follow a slider that is no longer there
            gone = {name: value for name, value in run.values.items() if name not in names}
            return replace(pin, values=gone)
        return replace(pin, learners=() if run.learners == changed.learners else run.learners)

    pins = tuple(map(kept, scenario.view.pins))
    plain = scenario.with_view(pins=()).with_experiment(changed)
    usable = (p for p in pins if all({*x.inputs} <= {*changed.inputs} for x in p.learners))
    return plain.with_view(pins=tuple(usable))

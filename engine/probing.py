"""What a learner does, found by running it."""

from reward_lab.engine.experiment import Experiment
from reward_lab.engine.parameters import Values


def idle(experiment: Experiment, held: Values) -> set[str]:
    """The parameters that have no effect while these are held, whatever the rest may be."""
    return set(experiment.task.inert(held)) - set(held)


def long_run_forms(experiment: Experiment, values: Values) -> dict[str, float]:
    """Levels and half-lives, for lessons to quote."""
    return experiment.task.closed_forms(values)

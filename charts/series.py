"""Each kind of group whose behaviour is compared has its own colour, fill and key everywhere."""

from collections.abc import Sequence

import numpy as np

from reward_lab.charts.chart import Band, Curve, Series
from reward_lab.charts.names import learner_label, pin_style
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.behaviour import Summary
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks.task import Task

# These are the keys by which charts and lessons tell the groups apart.
AGENTS = "agents"
PERSON = "person"
FIT = "fit"
PEOPLE = "people"

_LEARNER_FILLS = "█▓░▒"


def curve_of(group: Series, measures: Sequence[str], x: Array) -> Curve:
    """Return a curve through a group's means of these measures, with their band if it has one."""
    y = np.array([group.mean(measure) for measure in measures])
    band = None
    if group.errors:
        band = Band.around(y, np.array([group.error(measure) for measure in measures]))
    return Curve(x, y, group.style, short_label(group), key=group.key, pin=group.pin, band=band)


def short_label(group: Series) -> str:
    """Return a group's label without what follows a comma, such as the year of a paper."""
    return group.label.partition(", ")[0]


def agents(group: Summary, style: str = "blue") -> Series:
    """Return the series of agents that have the sliders' values."""
    return Series(counted(group.size, "agent"), group.means, style, "█", key=AGENTS)


def of_learners(experiment: Experiment, group: Summary) -> list[Series]:
    """Return the agents' series or, where there are several learners, one for each learner."""
    if len(experiment.learners) == 1:
        return [agents(group, learner_label(experiment, experiment.learners[0].name).style)]
    return [
        Series(
            label=learner_label(experiment, learner.name).name,
            means={
                name: group.means[f"{learner.name}_{name}"] for name in experiment.task.measures
            },
            style=learner_label(experiment, learner.name).style,
            fill=_LEARNER_FILLS[index % len(_LEARNER_FILLS)],
            key=learner.name,
        )
        for index, learner in enumerate(experiment.learners)
    ]


def pinned(experiment: Experiment, label: str, pin: int, group: Summary) -> Series:
    """Return the series of agents that have a pin's values. Pins are numbered from 1."""
    style, fill = pin_style(experiment, pin), "░" if pin % 2 else "▓"
    return Series(label, group.means, style, fill, key=f"{AGENTS}@{pin}", pin=pin)


def person(group: Summary, label: str = "this person") -> Series:
    """Return the series of the one person on screen."""
    return Series(label, group.means, "warn", "▓", key=PERSON)


def fitted(group: Summary) -> Series:
    """Return the series of agents that have that person's best-fitting values."""
    return Series("their fit", group.means, "purple", "░", key=FIT)


def people(group: Summary) -> Series:
    """Return the series of everyone in the data."""
    return Series(counted(group.size, "person", "people"), group.means, "dim", "▒", key=PEOPLE)


def published(task: Task) -> list[Series]:
    """Return the series of the task's published people, if it has any."""
    return (
        [Series(task.credit, task.human_means, "dim", "▒", key=PEOPLE)] if task.human_means else []
    )

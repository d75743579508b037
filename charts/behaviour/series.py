"""Groups whose behaviour is compared, each with its own colour and fill everywhere."""

from reward_lab.charts.chart import Series
from reward_lab.charts.names import STYLES
from reward_lab.engine.core.errors import counted
from reward_lab.engine.simulation.behaviour import Summary
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks.task import Task

_PIN_STYLES = ("green", "orange", "", "purple")


def agents(group: Summary) -> Series:
    return Series(counted(group.size, "agent"), group.means, "accent", "█", "agents")


def of_learners(experiment: Experiment, group: Summary) -> list[Series]:
    """The agents, or where there are several learners, those of each."""
    if len(experiment.learners) == 1:
        return [agents(group)]
    return [
        Series(
            learner.name,
            {name: group.means[f"{learner.name}_{name}"] for name in experiment.task.measures},
            STYLES[place % len(STYLES)],
            "█▓░▒"[place % 4],
            learner.name,
        )
        for place, learner in enumerate(experiment.learners)
    ]


def pinned(group: Summary, label: str, pin: int) -> Series:
    return Series(
        label, group.means, _PIN_STYLES[pin - 1], "░▓"[pin % 2 == 0], f"agents@{pin}", pin=pin
    )


def person(group: Summary, label: str = "this person") -> Series:
    return Series(label, group.means, "warn", "▓", "person")


def fitted(group: Summary) -> Series:
    return Series("their fit", group.means, "purple", "░", "fit")


def people(group: Summary) -> Series:
    return Series(counted(group.size, "person", "people"), group.means, "dim", "▒", "people")


def published(task: Task) -> list[Series]:
    """The task's published people, if it has any."""
    return [Series(task.credit, task.humans, "dim", "▒", "people")] if task.humans else []

"""The list of built-in scenarios, for a menu. Loading them all would take ten times as long."""

from typing import NamedTuple

from reward_lab.engine.tasks import TASKS
from reward_lab.scenarios.document import read_document
from reward_lab.scenarios.loading import builtin_names, default_name, locate
from reward_lab.scenarios.tasks.loading import task_names

ALSO_LEADING = ("classic-effects", "dopamine")  # each has a screen that no default scenario shows


class ScenarioSummary(NamedTuple):
    """What a menu shows of a scenario before it is loaded."""

    name: str
    title: str
    has_choices: bool  # and so a person can play it


def catalogue() -> list[ScenarioSummary]:
    """Return each task's default scenario, and then the other scenarios by task."""
    places = {task: place for place, task in enumerate(task_names())}
    ranked = []
    for name in builtin_names():
        document = read_document(locate(name))
        task = str(document.content["model"])
        has_choices = task not in TASKS or bool(TASKS[task].choice_stages)
        rank = (
            name != default_name(task) and name not in ALSO_LEADING,
            places.get(task, len(places)),
        )
        ranked.append(
            (
                (*rank, name in ALSO_LEADING),
                ScenarioSummary(name, document.text("title", name), has_choices),
            )
        )
    return [summary for _, summary in sorted(ranked)]

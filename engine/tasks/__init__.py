"""The registry. A new model is one package here and one entry below."""

from reward_lab.engine.errors import unknown
from reward_lab.engine.task import Task
from reward_lab.engine.tasks import daw, rules, set_size, two_step

TASKS = {task.name: task for task in (rules.TASK, two_step.TASK, daw.TASK, set_size.TASK)}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise unknown("model", name, TASKS)
    return TASKS[name]

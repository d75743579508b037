"""How each model looks. A model's view is the module here that has its name."""

import importlib

from reward_lab.engine.task import Task
from reward_lab.tui.views.view import TaskDisplay


def view_of(task: Task) -> TaskDisplay:
    view: TaskDisplay = importlib.import_module(f"{__name__}.{task.name.replace('-', '_')}").VIEW
    return view

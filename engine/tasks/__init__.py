"""This package holds the tasks that are built in, and makes others from their files."""

from reward_lab.engine.tasks import bandit, conditioning, daw, maze, rules, set_size, two_step
from reward_lab.engine.tasks.task import Task

_ALL = rules, conditioning, bandit, two_step, daw, set_size, maze
TASKS: dict[str, Task] = {module.TASK.name: module.TASK for module in _ALL}

"""This package holds the tasks. A new one is a module or a package here, and an entry below."""

from reward_lab.engine.tasks import bandit, conditioning, daw, rules, set_size, two_step

_ALL = rules.TASK, conditioning.TASK, bandit.TASK, two_step.TASK, daw.TASK, set_size.TASK
TASKS = {task.name: task for task in _ALL}

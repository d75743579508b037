"""The registry. A new task is one package here and one entry below."""

from reward_lab.engine.tasks import bandit, conditioning, daw, rules, set_size, two_step

_ALL = rules.TASK, conditioning.TASK, bandit.TASK, two_step.TASK, daw.TASK, set_size.TASK
TASKS = {task.name: task for task in _ALL}

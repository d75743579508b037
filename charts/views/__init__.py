"""How each task looks, trial by trial."""

from reward_lab.charts.views import bandit, conditioning, daw, rules, set_size, two_step
from reward_lab.charts.views.view import TaskView

VIEWS: dict[str, TaskView] = {
    "rules": rules.VIEW,
    "conditioning": conditioning.VIEW,
    "bandit": bandit.VIEW,
    "two-step": two_step.VIEW,
    "daw": daw.VIEW,
    "set-size": set_size.VIEW,
}

"""Each task has a view, which says how one learner's run looks, trial by trial.

A view is given a `scene.Scene`, and returns charts, a map and words. `layout` fits those into the
room that there is, and `stages` divides up the arithmetic below them.
"""

from reward_lab.charts.views import (
    bandit,
    conditioning,
    daw,
    maze,
    rules,
    set_size,
    two_step,
    written,
)
from reward_lab.charts.views.scene import TaskView

VIEWS: dict[str, TaskView] = {
    "rules": rules.VIEW,
    "conditioning": conditioning.VIEW,
    "bandit": bandit.VIEW,
    "two-step": two_step.VIEW,
    "daw": daw.VIEW,
    "set-size": set_size.VIEW,
    "maze": maze.VIEW,
    "written": written.VIEW,
}

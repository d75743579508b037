"""What groups of people and agents do, as each task's papers draw it."""

from collections.abc import Sequence

from reward_lab.charts.behaviour import bandit, set_size, stay
from reward_lab.charts.chart import Series
from reward_lab.charts.picture import Picture
from reward_lab.engine.tasks.task import Task

BEHAVIOUR_VIEWS = {
    "bandit": bandit.BEHAVIOUR_VIEW,
    "two-step": stay.TWO_STEP,
    "daw": stay.DAW,
    "set-size": set_size.BEHAVIOUR_VIEW,
}
ROOMY = (110, 34)  # cells enough for everything, as in a figure


def behaviour_picture(
    task: Task, series: Sequence[Series], size: tuple[int, int] = ROOMY, chart: str = ""
) -> Picture:
    return BEHAVIOUR_VIEWS[task.name].draw(series, size, chart)

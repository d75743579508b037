"""What `run` shows: the first agent or person trial by trial, and then how all of them behaved."""

from reward_lab.charts.behaviour import behaviour_picture, series
from reward_lab.charts.picture import Picture, Stack
from reward_lab.charts.views import VIEWS
from reward_lab.charts.views.layout import whole_picture
from reward_lab.charts.views.scene import Scene
from reward_lab.engine.behaviour import Summary
from reward_lab.engine.runs import Run

TRIALS_ROOM = (80, 20)  # cells enough for two charts


def first_trials(run: Run, size: tuple[int, int] = TRIALS_ROOM) -> Picture:
    return whole_picture(VIEWS[run.experiment.task.name], Scene(run.only_first()), size)


def group_behaviour(run: Run, summary: Summary, are_people: bool) -> Picture:
    task = run.experiment.task
    if not task.moves:
        return []
    own = series.of_learners(run.experiment, summary)
    own = [series.people(summary)._replace(style="warn", fill="▓")] if are_people else own
    return behaviour_picture(task, [*own, *series.published(task)])


def run_picture(run: Run, summary: Summary, are_people: bool) -> Picture:
    return Stack([first_trials(run), group_behaviour(run, summary, are_people)])

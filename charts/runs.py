"""What `run` shows: the first agent or person trial by trial, and then how all of them behaved."""

from reward_lab.charts.behaviour import behaviour_picture, series
from reward_lab.charts.picture import Note, Picture, Stack
from reward_lab.charts.views import VIEWS
from reward_lab.charts.views.layout import trials_picture
from reward_lab.charts.views.scene import Scene
from reward_lab.engine.simulation.behaviour import Summary
from reward_lab.engine.simulation.runs import Run

TRIALS_ROOM = (70, 19)  # cells enough for one chart with all its strips


def first_trials(run: Run) -> Picture:
    return trials_picture(VIEWS[run.experiment.task.name], Scene(run.only_first()), TRIALS_ROOM)


def group_behaviour(run: Run, summary: Summary, are_people: bool) -> Picture:
    task = run.experiment.task
    if not task.moves:
        return []
    own = series.of_learners(run.experiment, summary)
    own = [series.people(summary)._replace(style="warn", fill="▓")] if are_people else own
    return behaviour_picture(task, [*own, *series.published(task)])


def run_picture(run: Run, summary: Summary, are_people: bool) -> Picture:
    who = f"{'participant' if are_people else 'agent'} {run.data.people[0]}"
    whose = f"The trials are those of {who}. " * (summary.size > 1 or are_people)
    values = ", ".join(f"{name} = {value:g}" for name, value in run.values.items())
    caption = Note(f"{whose}{values}{'; ' * bool(values)}seed {run.experiment.seed}.")
    return Stack([first_trials(run), group_behaviour(run, summary, are_people), caption])

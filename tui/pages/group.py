"""Many agents at the sliders' values, beside people."""

from reward_lab.engine.behaviour import Summary, like_data, of_live_group, of_people
from reward_lab.engine.errors import counted
from reward_lab.engine.task import Task
from reward_lab.tui.drawing.bars import Series
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.text import Lines, dim, line, number, wrapped
from reward_lab.tui.jobs import Job, Jobs
from reward_lab.tui.pages.page import Page
from reward_lab.tui.pages.waiting import waiting
from reward_lab.tui.state.state import State


def agents(group: Summary) -> Series:
    return Series(counted(group.size, "agent"), group.means, "accent", "█")


def people(group: Summary) -> Series:
    return Series(counted(group.size, "person", "people"), group.means, "dim", "▒")


def person(group: Summary, label: str) -> Series:
    return Series(label, group.means, "warn", "▓")


def published(task: Task) -> Series:
    return Series(task.credit, task.humans, "dim", "▒")


def live(state: State, jobs: Jobs) -> Job[Summary]:
    return jobs.ask("group", of_live_group, like_data(state.experiment, state.data))


def draw(state: State, jobs: Jobs, size: tuple[int, int], pen: Pen) -> Lines:
    ask, job = jobs.ask, live(state, jobs)
    if job.latest is None:
        return waiting(job, "Simulating a group", size[0])
    series, design = [agents(job.latest)], state.experiment.design
    for pin in state.pins[:1]:
        pinned = ask("pinned group", of_live_group, like_data(pin.experiment, state.data)).latest
        series += [Series("pinned", pinned.means, "purple", "░")] if pinned else []
    if state.person and (own := ask("person", of_people, design, state.person).latest):
        series.append(person(own, "this person"))
    if not state.data or len(state.data.people) == 1:
        series.append(published(state.task))
    elif everyone := ask("people", of_people, design, state.data).latest:
        series.append(people(everyone))
    return state.display.group(series, size, pen)


def caption(state: State, jobs: Jobs, width: int) -> Lines:
    group = live(state, jobs).latest
    if group is None or state.framing:
        return []
    mean, error = group.outcome("reward_above_chance")
    earned = [line(dim("Reward above chance")), line(f"{number(mean)} ± {number(error)} a trial")]
    return [*wrapped(state.display.group_note, width, "dim"), [], *earned]


PAGE = Page(
    "",
    draw,
    "Many simulated agents share the sliders' values. Their behaviour is shown beside people's, "
    "and moves as the sliders do.",
    (("Enter", "type", "enter"), ("t", "preset", "t"), ("p", "pin", "p")),
    side=caption,
)

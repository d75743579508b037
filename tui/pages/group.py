"""Many agents at the sliders' values, beside people."""

from reward_lab.engine.behaviour import Summary, like_data, of_live_group, of_people
from reward_lab.engine.errors import counted
from reward_lab.engine.task import Task
from reward_lab.tui.background import Job
from reward_lab.tui.bench import Bench
from reward_lab.tui.drawing.bars import Series
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.text import Lines, dim, line, number, wrapped
from reward_lab.tui.pages.waiting import waiting


def agents(group: Summary) -> Series:
    return Series(counted(group.size, "agent"), group.means, "accent", "█")


def people(group: Summary) -> Series:
    return Series(counted(group.size, "person", "people"), group.means, "dim", "▒")


def person(group: Summary, label: str) -> Series:
    return Series(label, group.means, "warn", "▓")


def published(task: Task) -> Series:
    return Series(task.credit, task.humans, "dim", "▒")


def live(bench: Bench) -> Job[Summary]:
    return bench.background.ask("group", of_live_group, like_data(bench.experiment, bench.data))


def draw(bench: Bench, size: tuple[int, int], pen: Pen) -> Lines:
    ask, job = bench.background.ask, live(bench)
    if job.latest is None:
        return waiting(job, "Simulating a group", size[0])
    series, design = [agents(job.latest)], bench.experiment.design
    if bench.pinned:
        pinned = ask("pinned group", of_live_group, like_data(bench.pinned, bench.data)).latest
        series += [Series("pinned", pinned.means, "purple", "░")] if pinned else []
    if bench.person and (own := ask("person", of_people, design, bench.person).latest):
        series.append(person(own, "this person"))
    if not bench.data or len(bench.data.people) == 1:
        series.append(published(bench.task))
    elif everyone := ask("people", of_people, design, bench.data).latest:
        series.append(people(everyone))
    return bench.view.group(series, size, pen)


def caption(bench: Bench, width: int) -> Lines:
    group = live(bench).latest
    if group is None:
        return []
    mean, error = group.outcome("reward_above_chance")
    earned = [line(dim("Reward above chance")), line(f"{number(mean)} ± {number(error)} a trial")]
    return [*wrapped(bench.view.group_note, width, "dim"), [], *earned]

"""`reward-lab list` names the built-in scenarios, learners and lessons."""

from argparse import Namespace
from typing import NamedTuple

from reward_lab.charts.text import Lines, Span, bold, dim, line
from reward_lab.engine.core.export import Columns, as_columns
from reward_lab.scenarios.learners.loading import builtin_learners
from reward_lab.scenarios.lessons.course import outline
from reward_lab.scenarios.loading import builtins
from reward_lab.scenarios.tasks.loading import builtin_tasks, task_names
from reward_lab.tui.app.drawing.text import wrapped
from reward_lab.tui.cli.output import Output

NAME_WIDTH = 22  # columns before each title
OWN_TASK = (
    "A task's file can stand for NAME too. `reward-lab show go-no-go` prints one to start from."
)


class ListedScenario(NamedTuple):
    name: str
    model: str
    title: str
    presets: list[str]


class ListedLearner(NamedTuple):
    name: str
    task: str
    title: str


class ListedLesson(NamedTuple):
    number: int
    name: str
    title: str


class Listing(NamedTuple):
    """A listing holds all that is built in. Its fields, and theirs, are the keys of the JSON."""

    scenarios: list[ListedScenario]
    learners: list[ListedLearner]
    lessons: list[ListedLesson]


def main(options: Namespace) -> None:
    output = Output(options)
    listing = Listing(
        scenarios=[
            ListedScenario(scenario.origin, scenario.task.name, scenario.title, [*scenario.presets])
            for scenario in builtins()
        ],
        learners=[
            ListedLearner(learner.name, task.name, learner.title)
            for task in builtin_tasks()
            for learner in builtin_learners(task)
        ],
        lessons=[
            ListedLesson(number, lesson.name, lesson.title)
            for number, lesson in enumerate(outline(), 1)
        ],
    )
    by_number = listing._replace(lessons=sorted(listing.lessons))  # text has the course's order
    if output.wants("csv"):
        output.write_csv([_table(by_number)])
    if output.wants("json"):
        output.write_json(by_number._asdict())
    if output.wants("text"):
        output.show(_text(listing, output.width))


def _table(listing: Listing) -> Columns:
    rows = [("scenario", one.name, one.title, " ".join(one.presets)) for one in listing.scenarios]
    rows += [("learner", one.name, one.title, "") for one in listing.learners]
    rows += [("lesson", one.name, one.title, "") for one in listing.lessons]
    return as_columns(("kind", "name", "title", "presets"), rows)


def _text(listing: Listing, width: int) -> Lines:
    lines = [line(bold("Scenarios"), dim("   reward-lab NAME"))]
    for scenario in listing.scenarios:
        lines.append(line(Span(f"  {scenario.name}".ljust(NAME_WIDTH), "accent"), scenario.title))
        lead = dim(" " * NAME_WIDTH + "presets: ")
        lines += wrapped(", ".join(scenario.presets), width, "dim", lead)
    lines += wrapped(OWN_TASK, width, "dim", dim("  "))
    lines += [[], line(bold("Learners"), dim("   reward-lab SCENARIO --learner NAME"))]
    for task in task_names():
        names = ", ".join(learner.name for learner in listing.learners if learner.task == task)
        lines += wrapped(names, width, "accent", dim(f"  {task}".ljust(NAME_WIDTH)))
    lines += [[], line(bold("Lessons"), dim("   reward-lab learn NAME"))]
    for lesson in listing.lessons:
        name = f"{lesson.number:>4} {lesson.name}".ljust(NAME_WIDTH)
        lines.append(line(Span(name, "accent"), lesson.title))
    return lines

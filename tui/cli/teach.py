"""`reward-lab teach` begins a live class on a lesson or a scenario, or goes on with one."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from reward_lab.api.request import load_scenario
from reward_lab.engine.core.errors import InputError, located, unknown
from reward_lab.engine.core.parameters import checked_number
from reward_lab.scenarios.document import is_file_name
from reward_lab.scenarios.lessons.course import builtin_lessons
from reward_lab.scenarios.lessons.lesson import Lesson
from reward_lab.scenarios.lessons.loading import is_lesson, load_lesson
from reward_lab.scenarios.loading import builtin_names
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.cli.app import launch, require_terminal
from reward_lab.tui.cli.arguments import only_one
from reward_lab.tui.cli.destination import check_writable
from reward_lab.tui.cli.output import notice
from reward_lab.tui.cli.play import with_game_settings
from reward_lab.tui.cli.request import keywords_from
from reward_lab.tui.course.games.design import GameDesign, design_of
from reward_lab.tui.course.live import documents
from reward_lab.tui.course.live.address import require_support
from reward_lab.tui.course.live.hosting import Host
from reward_lab.tui.course.live.meeting import meeting_on
from reward_lab.tui.course.live.wire import encoded

if TYPE_CHECKING:
    from reward_lab.tui.course.live.lecturer import LecturerApp, TaughtScreen

_SCENARIOS_OPTIONS = ("design", "learner", "edit", "set", "preset", "seed", "trials")


def main(options: Namespace) -> int:
    require_support()
    folder = _folder(options)
    game, words = None, ""
    subject: Lesson | Scenario
    if _names_a_lesson(options):
        subject = _lesson(options)
        name = f"lesson {subject.name}"
        if options.scenario in builtin_names():
            words = f"This is the lesson '{subject.name}'. For the scenario, add --scenario."
    else:
        subject, game = _scenario(options)
        origin = subject.origin
        name = f"scenario {origin if origin in builtin_names() else Path(origin).resolve()}"
    require_terminal(shlex.join(["reward-lab", "check", options.scenario]))
    meeting, notes = meeting_on(name, options.new)
    notes = list(filter(None, (words, *notes)))
    for note in notes:
        notice(note, options.ascii)
    host = Host(meeting, folder, options.names)

    def first_screen() -> "TaughtScreen":
        from reward_lab.tui.course.live.opening import opening_screen

        return opening_screen(host, subject, options.step, game, " ".join(notes))

    def make_app(*arguments: object) -> "LecturerApp":
        from reward_lab.tui.course.live.lecturer import LecturerApp

        return LecturerApp(host, *arguments)

    return launch(first_screen, options, make_app=make_app)


def _folder(options: Namespace) -> Path | None:
    """Return the folder for the class's answers, once it is known that they can be saved there."""
    name = only_one("-o", options.output)
    if name is None:
        return None
    folder = Path(name)
    if folder.suffix.lower() == ".csv" or folder.is_file():
        raise InputError(f"-o {name}: name a folder. It gets a file for each student.")
    check_writable(folder / "report.csv")
    return folder


def _names_a_lesson(options: Namespace) -> bool:
    name, known = options.scenario, [*builtin_lessons(), *builtin_names()]
    if not (name.lower() in known or name.isdecimal() or is_file_name(name, Path())):
        raise unknown("lesson or scenario", name, dict.fromkeys(known), most=60)
    wants_scenario = options.as_scenario or options.game
    if wants_scenario and name.lower() in builtin_names():
        return False
    if wants_scenario and is_lesson(name):
        flag = "--game" if options.game else "--scenario"
        raise InputError(f"{name} is a lesson, and there is no such scenario. Remove {flag}.")
    return is_lesson(name)


def _lesson(options: Namespace) -> Lesson:
    for option in _SCENARIOS_OPTIONS:
        if getattr(options, option) not in (None, []):
            has_twin = options.scenario in builtin_names()
            remedy = "Add --scenario to teach the scenario." if has_twin else "Remove it."
            raise InputError(f"--{option} is for a scenario, and this is a lesson. {remedy}")
    lesson = load_lesson(options.scenario)
    if options.step is not None:
        with located("--step"):
            checked_number(options.step, (1, len(lesson.steps)), integer=True)
    text = documents.lesson_text(lesson)
    with located(options.scenario):  # a fault must show here, and not on every student's screen
        encoded("lesson", text)
        documents.received_lesson(text, lesson.name)
    return lesson


def _scenario(options: Namespace) -> tuple[Scenario, GameDesign | None]:
    if options.step is not None:
        raise InputError(f"--step is for a lesson, and {options.scenario} is a scenario.")
    keywords = keywords_from(options)
    if options.game:  # a game applies --trials itself
        keywords["trials"] = None
    scenario, values_set = load_scenario(options.scenario, None, keywords)
    scenario = with_game_settings(scenario, [*values_set, *(keywords["parameters"] or {})])
    with located(options.scenario):
        encoded("stage", documents.scenario_text(scenario))
    scenario.read_data()  # a fault in them must show before the class is opened
    if not options.game:
        return scenario, None
    scenario.task.require_choices()
    return scenario, design_of(scenario, options.trials)

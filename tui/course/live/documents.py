"""A lesson, a scenario or a game travels as one text, which names no file.

The lecturer's side writes out in full whatever their own files hold. The student's side reads the
text with the same code as a file, and refuses it if that would open anything but a built-in.
"""

import ast
import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import tomli_w

from reward_lab.engine.core.errors import InputError, shown
from reward_lab.scenarios import loading as scenarios
from reward_lab.scenarios.document import (
    Section,
    is_file_name,
    opening_no_file,
    parse_document,
    read_document,
)
from reward_lab.scenarios.learners import loading as learners
from reward_lab.scenarios.learners.file_format import learner_table
from reward_lab.scenarios.lessons.course import builtin_lessons
from reward_lab.scenarios.lessons.expressions import SLOT, parse
from reward_lab.scenarios.lessons.lesson import Lesson, LessonStep
from reward_lab.scenarios.lessons.loading import read_lesson, read_step_scenario
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.source import DataSource
from reward_lab.scenarios.tasks.loading import task_names
from reward_lab.tui.course.games.design import GameDesign, read_design

NOWHERE = Path(os.devnull, "received")  # as a folder, this can hold no file
LONGEST_FILE_NAME = 80
_LEARNER_KEYS = ("learner", "rival")


# From the lecturer.


def lesson_text(lesson: Lesson) -> str:
    """Return a lesson's file, with the scenarios, tasks and learners of other files written in.

    Raises InputError if students could not follow it.
    """
    path = builtin_lessons().get(lesson.name, Path(lesson.name))
    _check_steps(lesson)
    document = read_document(path)
    steps = [_written_out(step, path.parent) for step in document.sections("steps")]
    return tomli_w.dumps(_without_paths(document.content | {"steps": steps}))


def _written_out(table: Section, folder: Path) -> dict[str, Any]:
    """Return a step's table, or one within it, with a table in place of each file's name."""
    content = dict(table.content)
    for key, value in table.content.items():
        if key == "scenario" and str(value).lower() not in scenarios.builtin_names():
            content[key] = _scenario_table(read_step_scenario(table, folder))
        elif key in _LEARNER_KEYS:
            content[key] = _learner_entry(value, folder)
        elif key in ("beside", "study", "pinned") and isinstance(value, dict):
            content[key] = _written_out(table.section(key), folder)
        elif key in ("beside", "pinned") and isinstance(value, list):
            content[key] = [_written_out(entry, folder) for entry in table.sections(key)]
    return content


def _learner_entry(entry: object, folder: Path) -> object:
    if isinstance(entry, list):
        return [_learner_entry(one, folder) for one in entry]
    is_named = isinstance(entry, str) and entry.lower() not in learners.builtin_names()
    if is_named and is_file_name(str(entry), folder):
        return learner_table(learners.load_learner(str(entry), None, folder))
    return entry


def scenario_text(scenario: Scenario) -> str:
    """Return a scenario without its data files, which stay with the lecturer."""
    return tomli_w.dumps(_without_paths(_scenario_table(scenario)))


def _scenario_table(scenario: Scenario) -> dict[str, Any]:
    source = DataSource(simulated=None if scenario.source.files else scenario.source.simulated)
    return tomllib.loads(scenarios.as_toml(replace(scenario, source=source), NOWHERE))


def game_text(design: GameDesign) -> str:
    return json.dumps(_without_paths(json.loads(design.as_json())))


def _without_paths(content: Any, key: str = "") -> Any:
    """Return a document without the path by which a learner names the task it was written for."""
    if isinstance(content, list):
        return [_without_paths(item, key) for item in content]
    if not isinstance(content, dict):
        return content
    return {
        name: _without_paths(value, name.lower())
        for name, value in content.items()
        if not (key in _LEARNER_KEYS and name.lower() == "task" and value not in task_names())
    }


def file_name(text: str) -> str:
    """Return the text as a name that stays inside its folder, and is not hidden."""
    return re.sub(r"[^\w.-]|^[.-]", "_", text[-LONGEST_FILE_NAME:]) or "_"


# At the other end.


def received_lesson(text: str, name: str) -> Lesson:
    """Return the lesson in a text. `name` is what the student's progress will know it by."""
    with opening_no_file():
        document = parse_document(text, "the lecturer's lesson")
        lesson = read_lesson(document, NOWHERE / Path(name).name, name)
    _check_steps(lesson)
    return lesson


def received_scenario(text: str) -> Scenario:
    with opening_no_file():
        scenario = scenarios.read_scenario(parse_document(text, "the lecturer's screen"), NOWHERE)
    _refuse_data(scenario)
    return scenario


def received_game(text: str) -> GameDesign:
    with opening_no_file():
        return read_design(text, NOWHERE)


def _refuse_data(scenario: Scenario) -> None:
    if scenario.source.files:
        raise InputError(
            "it replays a data file, and a live class sends nobody's data. Use `simulated` in its "
            "place, or let students take it with `reward-lab learn`."
        )


def _check_steps(lesson: Lesson) -> None:
    """Refuse what would open a file later on, when a step is shown or its numbers are filled in."""
    for number, step in enumerate(lesson.steps, 1):
        try:
            _refuse_data(step.scenario)
            for name in _scenarios_in_expressions(step):
                if name.lower() not in scenarios.builtin_names():
                    raise InputError(
                        f"at(…) names the scenario {shown(name)}. In a live class it can name "
                        "only a built-in."
                    )
        except InputError as error:
            raise error.at(f"{lesson.title}, step {number}") from None


def _scenarios_in_expressions(step: LessonStep) -> Iterator[str]:
    parts = [astuple(part) for part in (*step.marks, step.question, step.goal) if part]
    for text in _texts_in((step.text, step.claims, *parts)):
        for expression in text, *(slot["expression"] for slot in SLOT.finditer(text)):
            with suppress(InputError):  # it is only words
                for node in ast.walk(parse(expression)):
                    if isinstance(node, ast.keyword) and node.arg == "scenario":
                        value = node.value
                        yield str(value.value) if isinstance(value, ast.Constant) else "…"


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, tuple):
        for part in value:
            yield from _texts_in(part)

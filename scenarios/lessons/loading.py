"""Finding a lesson and reading it. Each step starts from the one before."""

import ast
from dataclasses import replace
from pathlib import Path

from reward_lab.engine.core.errors import InputError, shown, unknown
from reward_lab.engine.core.parameters import HUGE, find
from reward_lab.engine.simulation.experiment import SEEDS, Experiment
from reward_lab.scenarios import loading as scenarios
from reward_lab.scenarios.document import Section, read_document
from reward_lab.scenarios.learners.loading import read_learners
from reward_lab.scenarios.lessons.course import builtin_lessons
from reward_lab.scenarios.lessons.exercises import (
    read_goal,
    read_marks,
    read_prose,
    read_question,
    rewritten,
)
from reward_lab.scenarios.lessons.expressions import parse
from reward_lab.scenarios.lessons.lesson import (
    Lesson,
    Step,
)
from reward_lab.scenarios.lessons.study import SimulatedStudy
from reward_lab.scenarios.lessons.study_table import read_study
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.values import read_values
from reward_lab.scenarios.view import MAX_PINS, VIEW_KEYS, read_view

MAX_STEPS = 200
_STEP_KEYS = (
    "text", "scenario", "learner", "equations", "own_rule", "preset", "set", "task", "seed",
    "simulated", "study", "beside", "sliders", "arithmetic", "lines", "editor", "without", "marks",
    "heights", "claims", "question", "goal",
)  # fmt: skip


def is_lesson(name: str) -> bool:
    if name in builtin_lessons() or name.isdecimal():
        return True
    path = scenarios.locate(name)
    return path.parent != scenarios.BUILTIN and "steps" in read_document(path)


def load_lesson(name: str) -> Lesson:
    """By a built-in's name or number, or a file's path."""
    builtin = builtin_lessons()
    numbered = {str(int(path.stem.partition("-")[0])): known for known, path in builtin.items()}
    name = numbered.get(name, name)
    if name not in builtin and "." not in name and "/" not in name:
        raise unknown("lesson", name, builtin)
    path = builtin.get(name, Path(name))
    top = read_document(path)
    top.require("steps")
    top.allow("format", "title", "about", "corrects", "terms", "steps")
    tables = top.sections("steps")
    if not 1 <= len(tables) <= MAX_STEPS:
        with top.at("steps"):
            raise InputError(f"found {len(tables):,}; allowed are 1 to {MAX_STEPS}.")
    steps: list[Step] = []
    for table in tables:
        steps.append(_step(table, steps[-1] if steps else None, path.parent))
    name = name if name in builtin else str(path.resolve())
    terms = top.section("terms")
    return Lesson(
        name,
        top.text("title", path.stem),
        top.text("corrects"),
        tuple(steps),
        {term: " ".join(terms.text(term).split()) for term in terms.content},
    )


def _step(table: Section, before: Step | None, folder: Path) -> Step:
    table.allow(*_STEP_KEYS, *VIEW_KEYS)
    if before is None or "scenario" in table:
        table.require("scenario")
        scenario, sliders, without = _scenario(table, folder), None, tuple[str, ...]()
    else:
        scenario, sliders, without = before.scenario, before.sliders, before.without
    if "learner" in table or "equations" in table:
        sliders = None  # the old ones may be gone
    scenario = _overlaid(scenario, table, folder)
    if table.content.get("sliders") is False:
        sliders = ()
    elif "sliders" in table:
        names = table.texts("sliders")
        with table.at("sliders"):
            sliders = (
                tuple(find(scenario.experiment.parameters, name).name for name in names) or None
            )
    if "question" in table and "goal" in table:
        with table.at("goal"):
            raise InputError("a step has a question or a goal, not both.")
    with table.at("claims"):
        for claim in (claims := table.texts("claims")):
            if not isinstance(parse(claim), ast.Compare | ast.BoolOp | ast.UnaryOp):
                raise InputError(f"found {shown(claim)}; a claim compares things, as in wm < 0.7.")
    study = _study(
        table, scenario, folder, None if before is None or "scenario" in table else before.study
    )
    if study:  # it has no one trial, so it cannot stand on the page that steps through them
        scenario = scenario.with_view(page="sweep")
    return Step(
        scenario,
        read_prose(table, "text"),
        sliders,
        table.flag("arithmetic", True),
        claims,
        read_question(table.section("question")) if "question" in table else None,
        read_goal(table.section("goal"), scenario) if "goal" in table else None,
        read_marks(table),
        table.texts("lines"),
        table.texts("without") if "without" in table else without,
        _beside(table, scenario, folder),
        study,
        table.flag("own_rule", False),
        table.flag("editor", "equations" in table.section("goal")),
        _heights(table) if "heights" in table else (),
    )


def _scenario(table: Section, folder: Path) -> Scenario:
    """By name, or written out in place."""
    if isinstance(table.content["scenario"], dict):
        return scenarios.read_scenario(table.section("scenario"), folder / "lesson")
    name = table.text("scenario")
    with table.at("scenario"):
        return scenarios.load(name, folder)


def _overlaid(scenario: Scenario, table: Section, folder: Path) -> Scenario:
    if "learner" in table:
        learners = read_learners(table, scenario.task, folder)
        with table.at("learner"):
            scenario = scenario.with_learners(learners)
    if "equations" in table:
        title, scenario = scenario.experiment.learner.title, rewritten(scenario, table)
        first, *rest = scenario.experiment.learners  # the student has edited nothing yet
        renamed = (replace(first, title=title), *rest)
        scenario = replace(scenario, experiment=replace(scenario.experiment, learners=renamed))
    if preset := table.text("preset"):
        with table.at("preset"):
            scenario = scenario.with_values(scenario.preset(preset))
    experiment = scenarios.with_settings(scenario.experiment, table.section("task"))
    experiment = experiment.with_values(read_values(experiment, table.section("set")))
    experiment = experiment.with_seed(table.number("seed", SEEDS, experiment.seed, integer=True))
    if "simulated" in table:
        truth = read_values(experiment, table.section("simulated"))
        scenario = scenario.with_source(
            files=(), participant="", simulated={**experiment.values, **truth}
        )
    return replace(
        scenario, experiment=experiment, view=read_view(experiment, table, scenario.view)
    )


def _beside(table: Section, scenario: Scenario, folder: Path) -> tuple[tuple[str, Experiment], ...]:
    found = []
    for entry in table.sections("beside"):
        entry.allow("label", "scenario", "learner", "equations", "preset", "set", "task")
        entry.require("label")
        with entry.at("scenario"):
            other = (
                scenarios.load(entry.text("scenario"), folder) if "scenario" in entry else scenario
            )
            if other.task is not scenario.task:
                raise InputError(f"is not a scenario of the {scenario.task.title}.")
        found.append((entry.text("label"), _overlaid(other, entry, folder).experiment))
    if len(found) + len(scenario.view.pins) > MAX_PINS:
        with table.at("beside"):
            raise InputError(f"with the pins, allowed are {MAX_PINS}.")
    return tuple(found)


def _study(
    table: Section, scenario: Scenario, folder: Path, before: SimulatedStudy | None
) -> SimulatedStudy | None:
    if "study" not in table:
        return before
    if table.content["study"] is False:
        return None
    study, rival = table.section("study"), None
    if "rival" in study:
        learners = read_learners(study, scenario.task, folder, "rival")
        rival = scenario.with_learners(learners[:1]).experiment
    return read_study(study, scenario.experiment, rival)


def _heights(table: Section) -> tuple[float, ...]:
    low, high = table.numbers("heights", (-HUGE, HUGE), count=2)
    if high - low < 1e-9:
        with table.at("heights"):
            raise InputError(f"found {low:g} then {high:g}; the lower end comes first.")
    return low, high

"""This module finds a lesson's file and reads it. Each step starts from the step before it."""

from dataclasses import replace
from pathlib import Path

from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.core.parameters import HUGE, find
from reward_lab.engine.simulation.experiment import SEEDS, Experiment
from reward_lab.scenarios import loading as scenarios
from reward_lab.scenarios.designs import read_designs, with_designs
from reward_lab.scenarios.document import Section, read_document
from reward_lab.scenarios.learners.loading import read_learners
from reward_lab.scenarios.lessons.course import builtin_lessons
from reward_lab.scenarios.lessons.exercises import read_exercises
from reward_lab.scenarios.lessons.expressions import check_claim, check_template, parse
from reward_lab.scenarios.lessons.lesson import (
    DEFAULT_TOLERANCE,
    Choice,
    CommonMistake,
    Goal,
    Lesson,
    LessonMark,
    LessonQuestion,
    LessonStep,
    MarkKind,
    with_equations,
)
from reward_lab.scenarios.lessons.studies import read_study
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.values import read_values
from reward_lab.scenarios.view import MAX_PINS, VIEW_KEYS, read_view

MAX_STEPS = 200
MAX_CHOICES = 5
COLOURS = ("blue", "orange", "green", "purple", "yellow")
SMALLEST_AXIS = 1e-9  # between the two ends of `heights`

_STEP_KEYS = (
    "text", "scenario", "learner", "equations", "own_rule", "preset", "set", "task", "seed",
    "simulated", "study", "beside", "sliders", "arithmetic", "lines", "editor", "without", "marks",
    "heights", "claims", "question", "goal", "design", "title", "colours", "panels",
)  # fmt: skip
_EXERCISE_KEYS = ("name", "ask", "was", "explain")
_QUESTION_KEYS = (*_EXERCISE_KEYS, "choices", "hide", "hide_from", "marks")
_HEIGHT_KEYS_BY_MARK: dict[MarkKind, tuple[str, ...]] = {
    "point": (),
    "gap": ("from", "to"),
    "level": ("y",),
    "curve": (),
    "line": (),
    "route": (),
    "bar": ("y",),
}


def is_lesson(name: str) -> bool:
    """Return whether the name is a built-in lesson's name or number, or a file that has steps."""
    if name in builtin_lessons() or name.isdecimal():
        return True
    path = scenarios.locate(name)
    return path.parent != scenarios.BUILTIN and "steps" in read_document(path)


def load_lesson(name: str) -> Lesson:
    """Return the lesson that a built-in's name or number, or a file's path, stands for."""
    builtin = builtin_lessons()
    by_number = {str(number): known for number, known in enumerate(builtin, 1)}
    name = by_number.get(name, name)
    if name not in builtin and "." not in name and "/" not in name:
        raise unknown("lesson", name, builtin)
    path = builtin.get(name, Path(name))
    return read_lesson(read_document(path), path, name if name in builtin else str(path.resolve()))


def read_lesson(document: Section, path: Path, name: str) -> Lesson:
    """Return the lesson in a document's top table. Other files are named from beside `path`."""
    document.require("steps")
    document.allow("format", "title", "about", "corrects", "terms", "steps")
    tables = document.sections("steps")
    if not 1 <= len(tables) <= MAX_STEPS:
        with document.at("steps"):
            raise InputError(f"found {len(tables):,}; allowed are 1 to {MAX_STEPS}.")
    steps: list[LessonStep] = []
    for table in tables:
        steps.append(_read_step(table, steps[-1] if steps else None, path.parent))
    terms = document.section("terms")
    return Lesson(
        name=name,
        title=document.text("title", path.stem),
        corrects=document.text("corrects"),
        steps=tuple(steps),
        terms={term: _on_one_line(terms.text(term)) for term in terms.content},
        exercises=read_exercises(document),
    )


# A step and its settings.


def _read_step(table: Section, previous: LessonStep | None, folder: Path) -> LessonStep:
    """Read a step. Files that it names are looked for in `folder`."""
    table.allow(*_STEP_KEYS, *VIEW_KEYS)
    if "question" in table and "goal" in table:
        with table.at("goal"):
            raise InputError("a step has a question or a goal, not both.")
    if "scenario" in table:  # then nothing carries over
        previous = None
    scenario = previous.scenario if previous else read_step_scenario(table, folder)
    scenario = _with_changes(scenario, table, folder)
    study = read_study(table, scenario, folder, previous)
    if study:  # it has no single trial, so it cannot use the page that steps through trials
        scenario = scenario.with_view(page="sweep")
    without = table.texts("without")
    if previous and "without" not in table:
        without = previous.without
    claims = table.texts("claims")
    with table.at("claims"):
        for claim in claims:
            check_claim(claim)
    beside = _read_beside(table, scenario, folder)
    return LessonStep(
        scenario=scenario,
        text=_read_text(table, "text"),
        sliders=_read_sliders(table, scenario, previous),
        arithmetic=table.flag("arithmetic", True),
        claims=claims,
        question=_read_question(table.section("question")) if "question" in table else None,
        goal=_read_goal(table.section("goal"), scenario) if "goal" in table else None,
        marks=_read_marks(table),
        lines=table.texts("lines"),
        without=without,
        beside=beside,
        study=study,
        own_rule=table.flag("own_rule", False),
        editor=table.flag("editor", "equations" in table.section("goal")),
        heights=_read_heights(table) if "heights" in table else (),
        title=_on_one_line(table.text("title")),
        colours=_read_colours(table.section("colours")),
        panels=_read_panels(table, runs=1 + len(scenario.view.pins) + len(beside)),
    )


def read_step_scenario(table: Section, folder: Path) -> Scenario:
    """Read the step's `scenario`, which is either a name or a scenario written out in place."""
    table.require("scenario")
    if isinstance(table.content["scenario"], dict):
        return scenarios.read_scenario(table.section("scenario"), folder / "lesson")
    name = table.text("scenario")
    with table.at("scenario"):
        return scenarios.load(name, folder)


def _with_changes(scenario: Scenario, table: Section, folder: Path) -> Scenario:
    """Return the scenario with the table's learner, equations, values, seed and view."""
    if "design" in table:
        designs = read_designs(table, scenario.task)
        with table.at("design"):
            scenario = scenario.with_experiment(with_designs(scenario.experiment, designs))
    if "learner" in table:
        learners = read_learners(table, scenario.task, folder)
        with table.at("learner"):
            scenario = scenario.with_learners(learners)
    if "equations" in table:
        # Editing marks a learner's title as edited, but the student has changed nothing yet.
        title = scenario.experiment.learner.title
        scenario = _with_table_equations(scenario, table)
        first, *others = scenario.experiment.learners
        retitled = (replace(first, title=title), *others)
        scenario = replace(scenario, experiment=replace(scenario.experiment, learners=retitled))
    if preset := table.text("preset"):
        with table.at("preset"):
            scenario = scenario.with_values(scenario.preset(preset))
    experiment = scenarios.with_settings(scenario.experiment, table.section("task"))
    experiment = experiment.with_values(read_values(experiment, table.section("set")))
    experiment = experiment.with_seed(table.number("seed", SEEDS, experiment.seed, integer=True))
    if "simulated" in table:
        truth = {**experiment.values, **read_values(experiment, table.section("simulated"))}
        scenario = scenario.with_source(files=(), participant="", simulated=truth)
    view = read_view(experiment, table, scenario.view)
    return replace(scenario, experiment=experiment, view=view)


def _with_table_equations(scenario: Scenario, table: Section) -> Scenario:
    """Return the scenario with the table's `equations`: a new `start`, `trial` or `step`."""
    equations, learner = table.section("equations"), scenario.experiment.learner
    equations.allow("start", "trial", "step")
    with equations.at():
        start = equations.text("start", learner.start)
        trial = equations.text("trial", learner.trial)
        return with_equations(scenario, start, trial, equations.text("step", learner.step))


def _read_sliders(
    table: Section, scenario: Scenario, previous: LessonStep | None
) -> tuple[str, ...] | None:
    """Return the names of the sliders to show, or None to show them all."""
    if "sliders" not in table:
        has_new_learner = "learner" in table or "equations" in table  # it may lack the old sliders
        return previous.sliders if previous and not has_new_learner else None
    if table.content["sliders"] is False:
        return ()
    names = table.texts("sliders")
    if not names:
        return None
    with table.at("sliders"):
        return tuple(find(scenario.experiment.parameters, name).name for name in names)


def _read_beside(
    table: Section, scenario: Scenario, folder: Path
) -> tuple[tuple[str, Experiment], ...]:
    """Return the label and the experiment of each run that is drawn beside the step's own."""
    runs = []
    for entry in table.sections("beside"):
        entry.allow("label", "scenario", "learner", "equations", "preset", "set", "task")
        entry.require("label")
        other = scenario
        if "scenario" in entry:
            other = read_step_scenario(entry, folder)
            with entry.at("scenario"):
                if other.task.origin != scenario.task.origin:
                    raise InputError(f"is not a scenario of the {scenario.task.title}.")
        runs.append((entry.text("label"), _with_changes(other, entry, folder).experiment))
    if len(runs) + len(scenario.view.pins) > MAX_PINS:
        with table.at("beside"):
            raise InputError(f"with the pins, allowed are {MAX_PINS}.")
    return tuple(runs)


def _read_heights(table: Section) -> tuple[float, float]:
    low, high = table.numbers("heights", (-HUGE, HUGE), count=2)
    if high - low < SMALLEST_AXIS:
        with table.at("heights"):
            raise InputError(f"found {low:g} then {high:g}; the lower end comes first.")
    return low, high


def _read_colours(table: Section) -> tuple[tuple[str, str], ...]:
    table.allow(*COLOURS)
    return tuple((key, colour) for colour in COLOURS for key in table.texts(colour))


def _read_panels(table: Section, runs: int) -> tuple[str, ...]:
    titles = table.texts("panels")
    if titles and len(titles) != runs:
        with table.at("panels"):
            raise InputError(
                f"found {len(titles)}; allowed is one title for the step's run, and one for each "
                f"pin and each run in `beside`. That makes {runs}."
            )
    return tuple(map(_on_one_line, titles))


# A step's words, marks and exercise.


def _on_one_line(text: str) -> str:
    return " ".join(text.split())


def _read_text(table: Section, key: str) -> str:
    """Return a text that may hold {expressions}. It is empty if the key is absent."""
    text = _on_one_line(table.text(key))
    with table.at(key):
        check_template(text)
    return text


def _read_expression(table: Section, key: str) -> str:
    """Return an expression, which the file may also give as a plain number."""
    table.require(key)
    is_number = isinstance(table.content[key], int | float)
    text = repr(table.number(key)) if is_number else table.text(key)
    with table.at(key):
        parse(text)
    return text


def _read_marks(table: Section) -> tuple[LessonMark, ...]:
    return tuple(_read_mark(entry) for entry in table.sections("marks"))


def _read_mark(table: Section) -> LessonMark:
    kinds = [kind for kind in _HEIGHT_KEYS_BY_MARK if kind in table]
    if len(kinds) != 1:
        with table.at():
            raise InputError(
                f"a mark has exactly one of the keys {', '.join(_HEIGHT_KEYS_BY_MARK)}."
            )
    kind = kinds[0]
    height_keys = _HEIGHT_KEYS_BY_MARK[kind]
    place_keys = ("x",) if kind in ("point", "gap") else ()
    if kind == "point" and "y" in table:
        height_keys = ("y",)
    table.allow(kind, "label", "panel", *height_keys, *place_keys)
    return LessonMark(
        kind=kind,
        of=table.text(kind),
        label=_read_text(table, "label"),
        x=_read_expression(table, "x") if "x" in table else "",
        heights=tuple(_read_expression(table, key) for key in height_keys),
        panel=table.text("panel"),
    )


def _read_question(table: Section) -> LessonQuestion:
    table.require("ask")
    question = LessonQuestion(
        ask=_read_text(table, "ask"),
        explain=_read_text(table, "explain"),
        hide=table.texts("hide") if "hide" in table else None,
        hide_from=table.number("hide_from") if "hide_from" in table else None,
        marks=_read_marks(table),
    )
    if "choices" in table:
        table.allow(*_QUESTION_KEYS)
        return replace(question, choices=_read_choices(table))
    table.allow(*_QUESTION_KEYS, "answer", "tolerance", "mistakes")
    return replace(
        question,
        answer=_read_expression(table, "answer"),
        tolerance=table.number("tolerance", (0, HUGE), DEFAULT_TOLERANCE),
        mistakes=tuple(_read_mistake(entry) for entry in table.sections("mistakes")),
    )


def _read_mistake(table: Section) -> CommonMistake:
    table.allow("answer", "feedback")
    return CommonMistake(_read_expression(table, "answer"), _read_text(table, "feedback"))


def _read_choices(table: Section) -> tuple[Choice, ...]:
    choices = []
    for entry in table.sections("choices"):
        entry.allow("text", "feedback", "correct")
        entry.require("text")
        text, feedback = _read_text(entry, "text"), _read_text(entry, "feedback")
        choices.append(Choice(text, feedback, correct=entry.flag("correct", False)))
    if not 2 <= len(choices) <= MAX_CHOICES or sum(choice.correct for choice in choices) != 1:
        with table.at("choices"):
            raise InputError(f"allowed are 2 to {MAX_CHOICES} choices, one with correct = true.")
    return tuple(choices)


def _read_goal(table: Section, scenario: Scenario) -> Goal:
    table.allow(*_EXERCISE_KEYS, "test", "solution", "equations", "hint", "now")
    table.require("ask", "test")
    equations = None
    if "equations" in table:
        scenario = _with_table_equations(scenario, table)  # the solution may set its new parameters
        learner = scenario.experiment.learner
        equations = (learner.start, learner.trial, learner.step)[: 3 if learner.step else 2]
    else:
        table.require("solution")
    return Goal(
        ask=_read_text(table, "ask"),
        test=_read_expression(table, "test"),
        solution=read_values(scenario.experiment, table.section("solution")),
        hint=_read_text(table, "hint"),
        explain=_read_text(table, "explain"),
        now=_read_text(table, "now"),
        equations=equations,
    )

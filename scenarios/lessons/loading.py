"""Finding a lesson and reading it. Each step starts from the one before."""

import ast
from dataclasses import replace
from pathlib import Path

from reward_lab.engine.errors import InputError, shown, unknown
from reward_lab.engine.experiment import SEEDS
from reward_lab.engine.parameters import HUGE, find
from reward_lab.scenarios import loading as scenarios
from reward_lab.scenarios.document import Section, read_document
from reward_lab.scenarios.lessons.expressions import check_template, parse
from reward_lab.scenarios.lessons.lesson import Choice, Goal, Lesson, Mistake, Question, Step
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.values import read_values
from reward_lab.scenarios.view import VIEW_KEYS, read_view

BUILTIN = Path(__file__).parent / "builtin"
MAX_STEPS = 200
MAX_CHOICES = 5


def builtin_lessons() -> dict[str, Path]:
    """In teaching order, which their file names give."""
    return {path.stem.partition("-")[2]: path for path in sorted(BUILTIN.glob("*.toml"))}


def outline() -> list[tuple[str, str, str, int]]:
    """Each built-in lesson's name, title, point and number of steps."""
    tops = {name: read_document(path) for name, path in builtin_lessons().items()}
    return [
        (name, top.text("title"), top.text("corrects"), len(top.sections("steps")))
        for name, top in tops.items()
    ]


def is_lesson(name: str) -> bool:
    if name in builtin_lessons():
        return True
    path = scenarios.locate(name)
    return path.parent != scenarios.BUILTIN and "steps" in read_document(path)


def load_lesson(name: str) -> Lesson:
    """By a built-in's name or number, or a file's path."""
    builtin = builtin_lessons()
    numbered = {str(number): known for number, known in enumerate(builtin, 1)}
    name = numbered.get(name, name)
    if name not in builtin and "." not in name and "/" not in name:
        raise unknown("lesson", name, builtin)
    path = builtin.get(name, Path(name))
    top = read_document(path)
    top.require("steps")
    top.allow("format", "title", "corrects", "steps")
    tables = top.sections("steps")
    if not 1 <= len(tables) <= MAX_STEPS:
        with top.at("steps"):
            raise InputError(f"found {len(tables):,}; allowed are 1 to {MAX_STEPS}.")
    steps: list[Step] = []
    for table in tables:
        steps.append(_step(table, steps[-1] if steps else None, path.parent))
    name = name if name in builtin else str(path.resolve())
    return Lesson(name, top.text("title", path.stem), top.text("corrects"), tuple(steps))


def _step(table: Section, before: Step | None, folder: Path) -> Step:
    table.allow(
        *("text", "scenario", "preset", "set", "task", "seed", "simulated", "sliders"),
        *("arithmetic", "claims", "question", "goal", *VIEW_KEYS),
    )
    if before is None or "scenario" in table:
        table.require("scenario")
        name = table.text("scenario")
        with table.at("scenario"):
            scenario, sliders = scenarios.load(name, folder), None
    else:
        scenario, sliders = before.scenario, before.sliders
    scenario = _overlaid(scenario, table)
    if "sliders" in table:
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
    return Step(
        scenario,
        _prose(table, "text"),
        sliders,
        table.flag("arithmetic", True),
        claims,
        _question(table.section("question")) if "question" in table else None,
        _goal(table.section("goal"), scenario) if "goal" in table else None,
    )


def _overlaid(scenario: Scenario, table: Section) -> Scenario:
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


def _prose(table: Section, key: str) -> str:
    text = " ".join(table.text(key).split())
    with table.at(key):
        check_template(text)
    return text


def _expression(table: Section, key: str) -> str:
    table.require(key)
    is_number = isinstance(table.content[key], int | float)
    text = repr(table.number(key)) if is_number else table.text(key)
    with table.at(key):
        parse(text)
    return text


def _question(table: Section) -> Question:
    table.require("ask")
    ask, explain = _prose(table, "ask"), _prose(table, "explain")
    if "choices" not in table:
        table.allow("ask", "explain", "answer", "tolerance", "mistakes", "choices")
        mistakes = []
        for entry in table.sections("mistakes"):
            entry.allow("answer", "feedback")
            mistakes.append(Mistake(_expression(entry, "answer"), _prose(entry, "feedback")))
        tolerance = table.number("tolerance", (0, HUGE), Question.tolerance)
        return Question(ask, explain, (), _expression(table, "answer"), tolerance, tuple(mistakes))
    table.allow("ask", "explain", "choices")
    choices = []
    for entry in table.sections("choices"):
        entry.allow("text", "feedback", "correct")
        entry.require("text")
        choices.append(
            Choice(_prose(entry, "text"), _prose(entry, "feedback"), entry.flag("correct", False))
        )
    if not 2 <= len(choices) <= MAX_CHOICES or sum(choice.correct for choice in choices) != 1:
        with table.at("choices"):
            raise InputError(f"allowed are 2 to {MAX_CHOICES} choices, one with correct = true.")
    return Question(ask, explain, tuple(choices))


def _goal(table: Section, scenario: Scenario) -> Goal:
    table.allow("ask", "test", "solution", "hint", "explain", "now")
    table.require("ask", "test", "solution")
    solution = read_values(scenario.experiment, table.section("solution"))
    hint, explain, now = (_prose(table, key) for key in ("hint", "explain", "now"))
    return Goal(_prose(table, "ask"), _expression(table, "test"), solution, hint, explain, now)

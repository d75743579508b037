"""Reading a step's words, its marks, and its question or goal."""

from dataclasses import replace
from typing import Literal

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import HUGE
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.lessons.expressions import check_template, parse
from reward_lab.scenarios.lessons.lesson import (
    Choice,
    CommonMistake,
    Goal,
    Mark,
    Question,
    with_equations,
)
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.values import read_values

MAX_CHOICES = 5
# Each kind of mark, with the keys of its heights.
_MARKS: dict[Literal["point", "gap", "level", "curve", "line"], tuple[str, ...]] = {
    "point": (), "gap": ("from", "to"), "level": ("y",), "curve": (), "line": (),
}  # fmt: skip


def rewritten(scenario: Scenario, table: Section) -> Scenario:
    """`equations` holds a new `start` or `trial`, or both."""
    equations, learner = table.section("equations"), scenario.experiment.learner
    equations.allow("start", "trial")
    with equations.at():
        start, trial = (
            equations.text("start", learner.start),
            equations.text("trial", learner.trial),
        )
        return with_equations(scenario, start, trial)


def read_prose(table: Section, key: str) -> str:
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


def read_marks(table: Section) -> tuple[Mark, ...]:
    marks = []
    for entry in table.sections("marks"):
        kinds = [kind for kind in _MARKS if kind in entry]
        if len(kinds) != 1:
            with entry.at():
                raise InputError(f"a mark has exactly one of the keys {', '.join(_MARKS)}.")
        kind, heights = kinds[0], _MARKS[kinds[0]]
        entry.allow(kind, "label", *heights, *(["x"] if kind in ("point", "gap") else []))
        x = _expression(entry, "x") if "x" in entry else ""
        ends = tuple(_expression(entry, key) for key in heights)
        marks.append(Mark(kind, entry.text(kind), read_prose(entry, "label"), x, ends))
    return tuple(marks)


def read_question(table: Section) -> Question:
    table.require("ask")
    common = ("ask", "explain", "choices", "hide", "hide_from", "marks")
    question = Question(
        read_prose(table, "ask"),
        read_prose(table, "explain"),
        hide=table.texts("hide") if "hide" in table else None,
        hide_from=table.number("hide_from") if "hide_from" in table else None,
        marks=read_marks(table),
    )
    if "choices" not in table:
        table.allow(*common, "answer", "tolerance", "mistakes")
        mistakes = []
        for entry in table.sections("mistakes"):
            entry.allow("answer", "feedback")
            mistakes.append(
                CommonMistake(_expression(entry, "answer"), read_prose(entry, "feedback"))
            )
        return replace(
            question,
            answer=_expression(table, "answer"),
            tolerance=table.number("tolerance", (0, HUGE), Question.tolerance),
            mistakes=tuple(mistakes),
        )
    table.allow(*common)
    choices = []
    for entry in table.sections("choices"):
        entry.allow("text", "feedback", "correct")
        entry.require("text")
        choices.append(
            Choice(
                read_prose(entry, "text"),
                read_prose(entry, "feedback"),
                entry.flag("correct", False),
            )
        )
    if not 2 <= len(choices) <= MAX_CHOICES or sum(choice.correct for choice in choices) != 1:
        with table.at("choices"):
            raise InputError(f"allowed are 2 to {MAX_CHOICES} choices, one with correct = true.")
    return replace(question, choices=tuple(choices))


def read_goal(table: Section, scenario: Scenario) -> Goal:
    table.allow("ask", "test", "solution", "equations", "hint", "explain", "now")
    table.require("ask", "test", "equations" if "equations" in table else "solution")
    equations = None
    if "equations" in table:
        scenario = rewritten(scenario, table)
        equations = scenario.experiment.learner.start, scenario.experiment.learner.trial
    solution = read_values(scenario.experiment, table.section("solution"))
    ask, hint, explain, now = (read_prose(table, key) for key in ("ask", "hint", "explain", "now"))
    return Goal(ask, _expression(table, "test"), solution, hint, explain, now, equations)

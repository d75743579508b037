"""This module holds the questions that a file leaves open, and their answers."""

import shlex
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.data.recipe import NONE, Option

Subject = TypeVar("Subject")


class Answer(NamedTuple):
    """One way to read a file: what would be true of it, and the options that say so."""

    meaning: str  # this completes the sentence "If …"
    options: tuple[Option, ...]
    evidence: str = ""  # what in the file shows that this answer is the likeliest, if anything
    outcome: str = ""  # the people, trials and misses that it gives, once it has been tried

    @property
    def scenario(self) -> str:
        """The scenario to use in place of the present one, if there is one."""
        return next((option.value for option in self.options if option.kind == "scenario"), "")

    @property
    def words(self) -> list[str]:
        return [word for option in self.options for word in option.words]

    @property
    def condition(self) -> str:
        """The words from "If" on, with the outcome and any evidence."""
        remarks = [self.outcome] if self.outcome else []
        if self.evidence:
            remarks.append(f"likeliest, as {self.evidence}")
        return f"If {self.meaning} ({'; '.join(remarks)})" if remarks else f"If {self.meaning}"

    def __str__(self) -> str:
        remedy = f"use the scenario '{self.scenario}'" if self.scenario else shlex.join(self.words)
        return f"{self.condition}: {remedy}"


def answer(meaning: str, *options: Option, evidence: str = "") -> Answer:
    return Answer(meaning, options, evidence)


def miss_answer(name: str, *codes: str) -> Answer:
    """Return the answer that these codes in a column mark missed trials."""
    options = (Option("missing", code, name) for code in codes)
    return answer(f"{' or '.join(codes)} marks a missed trial", *options)


def no_miss_answer(meaning: str, name: str) -> Answer:
    """Return the answer that every value in a column is real."""
    return answer(meaning, Option("missing", NONE, name))


class Question(NamedTuple):
    """What a detector found. With no answers, the file itself must be changed."""

    source: str
    problem: str
    answers: Sequence[Answer] = ()
    doubts_the_task: bool = False  # another task might have no need to ask
    keeps_its_order: bool = False  # the file shows that an answer with fewer people loses none

    def as_error(self) -> InputError:
        is_open = self.answers or self.doubts_the_task
        return DataQuestion(self) if is_open else InputError(self.problem)


class DataQuestion(InputError):
    """A file can be read once the user has chosen among `answers`. The first is printed last."""

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.question = question
        self.source, self.problem = question.source, question.problem
        self.answers = tuple(question.answers)

    def at(self, place: object) -> "DataQuestion":
        return DataQuestion(self.question._replace(problem=f"{place}: {self.problem}"))

    def __str__(self) -> str:
        return "\n".join([self.problem, *map(str, reversed(self.answers))])


def ask(detectors: Iterable[Callable[[Subject], Question | None]], subject: Subject) -> None:
    """Raise the first question that one of these detectors has."""
    for detect in detectors:
        if question := detect(subject):
            raise question.as_error()

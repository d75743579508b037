"""A learner: equations, their parameters, and the variants that hold some of them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.core.findings import Level
from reward_lab.engine.core.parameters import Parameter, Values
from reward_lab.engine.equations.parse import EquationError

NO_LEARNING = "no-learning"  # the variant that has only biases, which any learner must beat
ALL_VARIANTS = "all"  # stands for every variant, where variants are named
MAX_PARAMETERS = 24
STARTS = 32  # that a fit tries, unless the learner's file gives a number


@dataclass(frozen=True)
class Variant:
    """A special case of a learner, which holds some parameters or ties them to others."""

    name: str
    fixed: Values = field(default_factory=dict)
    tied: Mapping[str, str] = field(default_factory=dict)  # follower: leader


class DeclaredCheck(NamedTuple):
    """A finding that `check` reports if `when` is true. Its texts may hold {expressions}."""

    when: str
    level: Level
    title: str
    reason: str
    remedy: str


@dataclass(frozen=True)
class Learner:
    """All that a learner's file holds. docs/learners.md describes each key."""

    name: str
    title: str
    task: str
    start: str  # the equations that run once for each person, and at each restart
    trial: str  # the equations that run on each trial
    parameters: tuple[Parameter, ...]
    variants: tuple[Variant, ...]  # the first is the default
    about: str = ""
    inputs: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # the values to draw from
    columns: Mapping[str, str] = field(default_factory=dict)  # expressions; "" hides a name
    checks: tuple[DeclaredCheck, ...] = ()
    shows: str = ""  # the remembered name that is charted, if not the usual one
    starts: int = STARTS  # how many a fit needs in order to find the best optimum
    builtin: bool = False
    # What --learner would take to load it: a name, a path, or nothing. An edit keeps it.
    origin: str = field(default="", compare=False)
    # The name and the text of the file that it was read from. An edit clears them.
    source: tuple[str, str] = field(default=("", ""), compare=False, repr=False)
    # Parameters that an edit left unused, so that typing one again brings it back as it was.
    retired: tuple[Parameter, ...] = field(default=(), compare=False, repr=False)
    retired_values: Values = field(default_factory=dict, compare=False, repr=False)

    def variant(self, name: str | None = None) -> Variant:
        """Return the variant of that name, or the default one."""
        variants = {variant.name: variant for variant in self.variants}
        if name is not None and name not in variants:
            raise unknown("variant", name, variants)
        return variants[name or next(iter(variants))]

    @contextmanager
    def locating(self, occasion: str = "") -> Iterator[None]:
        """Give any EquationError raised inside its line and column in the learner's file.

        `occasion`, such as "on trial 3, ", is put before the problem.
        """
        try:
            yield
        except EquationError as error:
            problem = occasion + error.problem
            if error.section.startswith("columns"):
                problem += " Mend or delete this line of [columns]."
            in_equations = EquationError(error.section, error.line, error.column, problem)
            file, document = self.source
            if not file:
                raise in_equations from None
            if place := self._place_in(document, error):
                line, column = place
                raise InputError(f"{file}, line {line}, column {column}: {problem}") from None
            raise InputError(f"{file}, {in_equations}") from None

    def _place_in(self, document: str, error: EquationError) -> tuple[int, int] | None:
        """Return an error's line and column in the file, or None if its text is not found there.

        tomllib keeps no positions, so the text is searched for. Escapes in it can hide it.
        """
        key = error.section.removeprefix("columns.")
        if key != error.section:
            text = self.columns.get(key)
        else:
            text = {"start": self.start, "trial": self.trial, "shows": self.shows}.get(key)
        if text is None:
            return None
        document = document.replace("\r\n", "\n")
        key_and_quotes = rf"""^[ \t]*"?{re.escape(key)}"?\s*=\s*['"]{{1,3}}\n?"""
        pattern = f"{key_and_quotes}(?={re.escape(text)})"
        found = re.search(pattern, document, re.IGNORECASE | re.MULTILINE)
        if not found:
            return None
        lines_before = document[: found.end()].split("\n")
        indent = len(lines_before[-1]) if error.line == 1 else 0
        return len(lines_before) + error.line - 1, indent + error.column

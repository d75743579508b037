"""A learner: equations, their parameters, and the variants that hold some of them."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.core.parameters import Parameter, Values
from reward_lab.engine.equations.parse import EquationError

NO_LEARNING = "no-learning"
MAX_PARAMETERS = 24
STARTS = 32


@dataclass(frozen=True)
class Variant:
    name: str
    fixed: Values = field(default_factory=dict)
    tied: Mapping[str, str] = field(default_factory=dict)  # follower: leader


class Check(NamedTuple):
    """What `check` says when an expression in the parameters is true. Texts may hold {numbers}."""

    when: str
    level: Literal["problem", "caution", "note"]
    title: str
    reason: str
    remedy: str


@dataclass(frozen=True)
class Learner:
    name: str
    title: str
    task: str
    start: str
    trial: str
    parameters: tuple[Parameter, ...]
    variants: tuple[Variant, ...]  # the first is the default
    about: str = ""
    inputs: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # and what is drawn
    columns: Mapping[str, str] = field(default_factory=dict)  # an empty one hides that name
    checks: tuple[Check, ...] = ()
    shows: str = ""
    starts: int = STARTS  # how many a fit needs in order to find the best optimum
    builtin: bool = False
    # What --learner would take to load it: a name, a path, or nothing. An edit keeps it.
    origin: str = field(default="", compare=False)
    source: tuple[str, str] = field(default=("", ""), compare=False, repr=False)  # file, its text
    # Parameters that an edit left unused, so that typing one again brings it back as it was.
    retired: tuple[Parameter, ...] = field(default=(), compare=False, repr=False)
    retired_values: Values = field(default_factory=dict, compare=False, repr=False)

    def variant(self, name: str | None = None) -> Variant:
        variants = {variant.name: variant for variant in self.variants}
        if name is not None and name not in variants:
            raise unknown("variant", name, variants)
        return variants[name or next(iter(variants))]

    @contextmanager
    def locating(self, occasion: str = "") -> Iterator[None]:
        """Turn a place in the equations into one in their file, if they are in a file."""
        try:
            yield
        except EquationError as error:
            problem, (file, document) = occasion + error.problem, self.source
            if error.section.startswith("columns"):
                problem += " Mend or delete this line of [columns]."
            placed = EquationError(error.section, error.line, error.column, problem)
            if not file:
                raise placed from None
            line, column = self._in_document(error, document)
            where = f"{file}, line {line}, column {column}: {problem}"
            raise InputError(where if line else f"{file}, {placed}") from None

    def _in_document(self, error: EquationError, document: str) -> tuple[int, int]:
        """tomllib keeps no positions, so look for the text. Escapes in it give (0, 0)."""
        texts = {"start": self.start, "trial": self.trial, "shows": self.shows}
        key = error.section.removeprefix("columns.")
        text = self.columns.get(key) if key != error.section else texts.get(key)
        document = document.replace("\r\n", "\n")
        pattern = (
            rf"""(?im)^[ \t]*"?{re.escape(key)}"?\s*=\s*['"]{{1,3}}\n?(?={re.escape(text or "")})"""
        )
        if text is None or not (found := re.search(pattern, document)):
            return 0, 0
        above = document[: found.end()].split("\n")
        indent = len(above[-1]) if error.line == 1 else 0
        return len(above) + error.line - 1, indent + error.column

"""This module finds where a mistake in some equations stands in the file that holds them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.equations.parse import EquationError


@contextmanager
def located_in(
    source: tuple[str, str], texts: Mapping[str, Sequence[str]], occasion: str = ""
) -> Iterator[None]:
    """Give any EquationError raised inside its line and column in a TOML file.

    `source` is the file's name and its content, and `texts` are the equations of each section.
    `occasion`, such as "on trial 3, ", is put before the problem.
    """
    try:
        yield
    except EquationError as error:
        problem = occasion + error.problem
        if error.section.startswith("columns"):
            problem += " Mend or delete this line of [columns]."
        in_equations = EquationError(error.section, error.line, error.column, problem)
        file, document = source
        if not file:
            raise in_equations from None
        candidates = texts.get(error.section, ())
        if len(candidates) == 1 and (place := _place_in(document, candidates[0], error)):
            line, column = place
            raise InputError(f"{file}, line {line}, column {column}: {problem}") from None
        raise InputError(f"{file}, {in_equations}") from None


def _place_in(document: str, text: str, error: EquationError) -> tuple[int, int] | None:
    """Return an error's line and column in the file, or None if its text is not found there.

    tomllib keeps no positions, so the text is searched for. Escapes in it can hide it.
    """
    key = re.split(r"[. ]", error.section)[-1]
    document = document.replace("\r\n", "\n")
    key_and_quotes = rf"""(?:^|[{{,])[ \t]*"?{re.escape(key)}"?\s*=[\s\[]*['"]{{1,3}}\n?"""
    found = re.search(f"{key_and_quotes}(?={re.escape(text)})", document, re.I | re.M)
    if not found:
        return None
    lines_before = document[: found.end()].split("\n")
    indent = len(lines_before[-1]) if error.line == 1 else 0
    return len(lines_before) + error.line - 1, indent + error.column

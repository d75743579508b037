"""A Python caller sees keywords, in `help()` and in refusals, where a command has options.

Every message in the project names options as the command line does: "hold it with --set". The
decorator `public` rewrites a refusal on its way out: "hold it with `parameters`".
"""

import functools
import inspect
import math
import re
import typing
from collections.abc import Callable, Collection, Sequence
from typing import Any, ParamSpec, TypeVar, cast

from reward_lab.api.request import DataKeywords, ModelKeywords, reading_options
from reward_lab.engine.core.errors import InputError, nearest
from reward_lab.engine.data.cells import number
from reward_lab.engine.data.questions import Answer, DataQuestion, Question
from reward_lab.engine.data.recipe import Option

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# An option's keyword has the option's own name, except for these.
_KEYWORDS = {
    "set": "parameters",
    "column": "columns",
    "code": "codes",
    "edit": "edits",
    "contrast": "contrasts",
    "variant": "variants",
    "force": "overwrite",
    "group": "fit_group()",
    "summary": "summary()",
}
_FLAGS = ("generate", "prior", "intervals", "group", "overwrite", "python")
_OPTION = re.compile(
    r"""
    (?P<quoted> (?<!\w)'[^']*'(?!\w) | (?<!\w)"[^"]*" | `[^`]*` )  # a user's text, or a command
    | (?<![^\s(]) --(?P<option>[a-z]+) (?![\w/-]|\.\w)
      (?:
          [ ](?P<name>[^\s=]+)=(?P<value>\S*[^\s.,)])  # --set beta=3
        | [ ](?P<place>[^\s:]+)(?=:[ ]found)           # --set beta: found...
      )?
    """,
    re.VERBOSE,
)


class KeywordQuestion(DataQuestion):
    """A question about the data ends with each answer written as a function's keywords."""

    def __str__(self) -> str:
        lines = (f"{one.condition}: {_as_keywords(one.options)}" for one in reversed(self.answers))
        return "\n".join([self.problem, *lines])


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a function behave as if its `**keywords: Unpack[...]` were written out one by one.

    `help()` lists and explains them, and a keyword that is not among them is a TypeError.
    Refusals name the function's keywords.
    """
    signature = _written_out(inspect.signature(function))
    allowed = signature.parameters

    @functools.wraps(function)
    def checked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        for keyword in keywords:
            if keyword not in allowed:
                raise _unexpected(function.__name__, keyword, allowed)
        try:
            return function(*arguments, **keywords)
        except DataQuestion as question:
            given = reading_options(cast(DataKeywords, keywords))
            answers = [_with_earlier(given, answer) for answer in question.answers]
            problem = in_keywords(question.problem, allowed)
            raise KeywordQuestion(Question(question.source, problem, answers)) from None
        except InputError as error:
            message = in_keywords(str(error), allowed)
            if message == str(error):
                raise
            raise InputError(message) from None

    checked.__signature__ = signature  # type: ignore[attr-defined]
    shared = [
        kind for kind in (ModelKeywords, DataKeywords) if kind.__annotations__.keys() <= {*allowed}
    ]
    checked.__doc__ = "\n\n".join(inspect.getdoc(one) or "" for one in (function, *shared))
    return checked


def _written_out(signature: inspect.Signature) -> inspect.Signature:
    """Return the signature with a parameter for each shared keyword, and with no type hints."""
    parameters = []
    for parameter in signature.parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            (shared,) = typing.get_args(parameter.annotation)
            parameters += [
                inspect.Parameter(name, parameter.KEYWORD_ONLY, default=None)
                for name in shared.__annotations__
            ]
        else:
            parameters.append(parameter.replace(annotation=parameter.empty))
    return inspect.Signature(parameters)


def _unexpected(function: str, keyword: str, allowed: Collection[str]) -> TypeError:
    meant = _KEYWORDS.get(keyword, "")
    if meant not in allowed:
        meant = nearest(keyword, allowed, cutoff=0.75)
    hint = f" Did you mean {meant!r}?" if meant else ""
    return TypeError(f"{function}() got an unexpected keyword argument {keyword!r}.{hint}")


def in_keywords(message: str, allowed: Collection[str]) -> str:
    """Return the message with each option spelled for a function that takes these keywords."""

    def respelled(found: re.Match[str]) -> str:
        if found["quoted"]:
            return found["quoted"]
        option = found["option"]
        keyword = option if option in allowed else _KEYWORDS.get(option, option)
        if found["place"]:
            return f"{keyword}[{found['place']!r}]"
        if found["name"]:
            return f"`{keyword}={ {found['name']: _example(option, found['value'])}!r}`"
        if keyword in _FLAGS:
            return f"`{keyword}=True`"
        is_place = found.start() == 0 and message[found.end() :].startswith(":")
        return keyword if is_place else f"`{keyword}`"

    return _OPTION.sub(respelled, message)


def _example(option: str, text: str) -> object:
    """Return the value that a Python caller writes for what follows NAME= in an option."""
    if option == "vary":
        return tuple(_number_or_text(part) for part in text.split(":"))
    return _number_or_text(text) if option in ("set", "difference") else text


def _number_or_text(text: str) -> object:
    if text.isdecimal():
        return int(text)
    return number(text) if math.isfinite(number(text)) else text


def _with_earlier(given: Sequence[Option], answer: Answer) -> Answer:
    """A keyword can be passed only once, so an answer repeats what that keyword already held."""
    kinds = {option.kind for option in answer.options if option.name}
    earlier = [option for option in given if option.kind in kinds]
    return answer._replace(options=(*earlier, *answer.options))


def _as_keywords(options: Sequence[Option]) -> str:
    keywords: dict[str, Any] = {}
    for kind, value, name in options:
        keyword = _KEYWORDS.get(kind, kind)
        if not name:
            keywords[keyword] = value
        elif kind in ("column", "set"):
            keywords.setdefault(keyword, {})[name] = _example(kind, value)
        else:
            keywords.setdefault(keyword, {}).setdefault(name, []).append(value)
    return ", ".join(f"{keyword}={value!r}" for keyword, value in keywords.items())

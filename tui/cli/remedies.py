"""When the data raise a question, the refusal ends with the whole command for each answer."""

import shlex

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.data.questions import Answer, DataQuestion
from reward_lab.tui.cli.arguments import COMMANDS, parse

_ONE_VALUE = (
    "table",
    "ids",
    "encoding",
    "column",
    "set",
)  # an answer of these kinds replaces an earlier one


def complaint(error: InputError, words: list[str]) -> list[str]:
    """Return the lines that refuse a command. The first answer comes last, above the prompt."""
    if not isinstance(error, DataQuestion) or not error.answers:
        return [f"reward-lab: {error}"]
    command = COMMANDS.get(words[0]) if words else None
    if command and "--data" not in command.options:  # it has no options to answer with
        return f"reward-lab: {error}".split("\n")
    lines = [f"reward-lab: {error.problem}"]
    for answer in reversed(error.answers):
        next_command = shlex.join(["reward-lab", *_answered(words, answer)])
        lines += [f"{answer.condition}:", f"  {next_command}"]
    return lines


def _answered(words: list[str], answer: Answer) -> list[str]:
    """Return the command line with the answer in it."""
    command = words[:1] if words and words[0] in COMMANDS else []
    rest = words[len(command) :]
    for option in answer.options:
        if option.kind in _ONE_VALUE:
            rest = _without(rest, option.kind, option.name)
        elif option.kind == "within":  # it takes the place of --by
            rest = _without(rest, "by", option.value)
    if answer.scenario:
        scenario = parse(words).scenario
        if scenario in rest:
            rest.remove(scenario)
        rest.insert(0, answer.scenario)
    return [*command, *rest, *answer.words]


def _without(words: list[str], kind: str, name: str) -> list[str]:
    """Return the words without any that give a value to this option, and to this name."""
    kept: list[str] = []
    remaining = iter(words)
    for word in remaining:
        flag, is_attached, value = word.partition("=")
        if flag != f"--{kind}":
            kept.append(word)
            continue
        if not is_attached:
            value = next(remaining, "")
        if name and value.partition("=")[0].strip() != name:
            kept += [word] if is_attached else [word, value]
    return kept

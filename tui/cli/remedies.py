"""A refusal, ending with the whole command to run next."""

import shlex

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.data.questions import Answer, DataQuestion
from reward_lab.tui.cli.arguments import COMMANDS, parse


def complaint(error: InputError, words: list[str]) -> list[str]:
    """The likeliest answer comes last, so that it is the line above the prompt."""
    if not isinstance(error, DataQuestion) or not error.answers:
        return [f"reward-lab: {error}"]
    if words[:1] in (["class"], ["learn"], ["play"], ["recover"]):
        return f"reward-lab: {error}".split("\n")
    lines = [f"reward-lab: {error.problem}"]
    for answer in reversed(error.answers):
        lines += [f"If {answer.meaning}:", f"  {shlex.join(['reward-lab', *_with(answer, words)])}"]
    return lines


def _with(answer: Answer, words: list[str]) -> list[str]:
    if not answer.scenario:
        return [*words, *answer.words]
    start = int(words[0] in COMMANDS)
    scenario = parse(words).scenario
    rest = words[start:]
    if scenario in rest:
        rest.remove(scenario)
    return [*words[:start], answer.scenario, *rest, *answer.words]

"""Options of the form NAME=VALUE."""

from collections.abc import Sequence

from reward_lab.engine.core.errors import InputError, shown


def pairs(option: str, texts: Sequence[str], form: str = "NAME=VALUE") -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise InputError(f"{option}: found {shown(text)}; allowed is {form}.")
    return {name.strip(): value.strip() for name, value in (text.split("=", 1) for text in texts)}

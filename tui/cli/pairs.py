"""This module stays only until its last callers use `arguments.value_by_name`."""

from collections.abc import Sequence

from reward_lab.tui.cli.arguments import value_by_name


def pairs(option: str, texts: Sequence[str], form: str = "") -> dict[str, str]:
    return value_by_name(option, texts)

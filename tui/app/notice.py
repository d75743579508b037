"""What the status line says."""

from typing import Literal, NamedTuple, TypeAlias

Tone: TypeAlias = Literal["good", "warn", "bad"]


class Notice(NamedTuple):
    text: str
    tone: Tone = "good"
    key: str = ""  # one that follows it up
    key_does: str = ""

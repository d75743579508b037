"""Equations as they are being typed, kept so that a dropped connection loses none."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import tomli_w

from reward_lab.engine.errors import InputError
from reward_lab.engine.files import write_text
from reward_lab.scenarios.document import FORMAT
from reward_lab.scenarios.memory import read_own, state_file


class Texts(NamedTuple):
    start: str
    trial: str


Drafts: TypeAlias = Mapping[int, Texts]  # by the learner's place. They need not be valid


def keep_drafts(drafts: Drafts) -> None:
    """They belong to the scenario that `memory.keep_unsaved` keeps."""
    if path := state_file("drafts.toml"):
        entries = [{"learner": place, **texts._asdict()} for place, texts in drafts.items()]
        with suppress(InputError, OSError):
            if entries:
                write_text(path, [tomli_w.dumps({"format": FORMAT, "drafts": entries})], True)
            else:
                path.unlink()


def kept_drafts() -> Drafts:
    if (path := state_file("drafts.toml")) and path.exists():
        with suppress(InputError):
            return {
                int(entry.number("learner", (0, 100))): Texts(
                    entry.text("start"), entry.text("trial")
                )
                for entry in read_own(path).sections("drafts")
            }
    return {}

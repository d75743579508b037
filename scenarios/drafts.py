"""Equations as they are being typed, kept so that a dropped connection loses none."""

import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

import tomli_w

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import write_text
from reward_lab.scenarios.document import FORMAT
from reward_lab.scenarios.loading import read_scenario
from reward_lab.scenarios.memory import read_own, state_file
from reward_lab.scenarios.saving import save
from reward_lab.scenarios.scenario import Scenario


class Texts(NamedTuple):
    start: str
    trial: str


Drafts: TypeAlias = Mapping[int, Texts]  # by the learner's place. They need not be valid


MOST_KEPT = 30


def _stem(key: str) -> str:
    return f"typed-{zlib.crc32(key.encode(errors='replace')):08x}"


def keep_typed(key: str, scenario: Scenario, drafts: Drafts) -> None:
    """One for each `key`, which says where it was typed."""
    if path := state_file(f"{_stem(key)}.toml"):
        entries = [{"learner": place, **texts._asdict()} for place, texts in drafts.items()]
        text = tomli_w.dumps({"format": FORMAT, "key": key, "drafts": entries})
        with suppress(InputError, OSError):
            save(scenario, path, overwrite=True)
            write_text(path.with_suffix(".drafts"), [text], overwrite=True)
            for old in _newest_first(path)[MOST_KEPT:]:
                _remove(old)


def forget_typed(key: str) -> None:
    if path := state_file(f"{_stem(key)}.toml"):
        with suppress(OSError):
            _remove(path)


def _remove(path: Path) -> None:
    path.with_suffix(".drafts").unlink(missing_ok=True)
    path.unlink(missing_ok=True)


def _newest_first(beside: Path) -> list[Path]:
    return sorted(beside.parent.glob("typed-*.toml"), key=lambda path: -path.stat().st_mtime)


def kept_typed(key: str) -> tuple[Scenario, Drafts, str] | None:
    """That of `key`, or else the newest, unless unsaved sliders are newer still."""
    with suppress(InputError, OSError):
        if (path := state_file(f"{_stem(key)}.toml")) is None:
            return None
        if not path.exists():
            sliders, others = path.with_name("unsaved.toml"), _newest_first(path)
            if not others or (
                sliders.exists() and sliders.stat().st_mtime > others[0].stat().st_mtime
            ):
                return None
            path = others[0]
        top = read_own(path.with_suffix(".drafts"))
        drafts = {
            int(entry.number("learner", (0, 100))): Texts(entry.text("start"), entry.text("trial"))
            for entry in top.sections("drafts")
        }
        return read_scenario(read_own(path), path), drafts, top.text("key")
    return None

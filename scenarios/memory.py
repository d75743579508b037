"""What the app remembers for one user between starts. With nowhere safe to keep it, nothing."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import tomli_w
from platformdirs import user_state_path

from reward_lab.engine.errors import InputError
from reward_lab.engine.files import private_folder, write_text
from reward_lab.scenarios.document import FORMAT, read_document
from reward_lab.scenarios.loading import load
from reward_lab.scenarios.saving import save
from reward_lab.scenarios.scenario import Scenario


def state_file(name: str) -> Path | None:
    folder = private_folder(user_state_path("reward-lab"))
    return folder and folder / name


def keep_unsaved(scenario: Scenario | None) -> None:
    """Keep settings for the next start, or with None forget them."""
    if path := state_file("unsaved.toml"):
        with suppress(InputError, OSError):
            if scenario is None:
                path.unlink()
            else:
                save(scenario, path, overwrite=True)


def unsaved() -> Scenario | None:
    if (path := state_file("unsaved.toml")) and path.exists():
        with suppress(InputError):
            return replace(load(path), origin="")
    return None


def lesson_places() -> dict[str, int]:
    """The step reached in each lesson, counted from 0. A finished one has its number of steps."""
    if (path := state_file("lessons.toml")) and path.exists():
        with suppress(InputError):
            entries = read_document(path).sections("lessons")
            return {entry.text("name"): int(entry.number("step", (0, 1e6))) for entry in entries}
    return {}


def keep_lesson_place(lesson: str, step: int) -> None:
    if path := state_file("lessons.toml"):
        places = lesson_places() | {lesson: step}
        entries = [{"name": name, "step": place} for name, place in places.items()]
        with suppress(InputError):
            write_text(
                path, [tomli_w.dumps({"format": FORMAT, "lessons": entries})], overwrite=True
            )

"""What the app remembers for one user between starts. With nowhere safe to keep it, nothing."""

import getpass
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import private_folder, read_bytes
from reward_lab.scenarios.document import MAX_BYTES, Section, parse_document
from reward_lab.scenarios.loading import read_scenario
from reward_lab.scenarios.saving import save
from reward_lab.scenarios.scenario import Scenario


def state_file(name: str) -> Path | None:
    folder = private_folder(user_state_path("reward-lab"))
    return folder and folder / name


def read_own(path: Path) -> Section:
    """We wrote it, so its encoding is known, and the first chart need not load the detector."""
    return parse_document(read_bytes(path, MAX_BYTES).decode(errors="replace"), str(path))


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
            return read_scenario(read_own(path), path)
    return None


def login() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a user with no name, as in some containers
        return "player"

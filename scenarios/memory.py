"""The folder in which the app remembers things for one user, and the unsaved sliders kept there."""

import getpass
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import private_folder, read_bytes
from reward_lab.scenarios.document import MAX_BYTES, parse_document
from reward_lab.scenarios.loading import read_scenario, save
from reward_lab.scenarios.scenario import Scenario

SLIDERS_FILE = "unsaved.toml"


def state_folder() -> Path | None:
    """Return the user's state folder, or None if there is none that only they can change."""
    return private_folder(user_state_path("reward-lab"))


def state_file(name: str) -> Path | None:
    """Return the path of a file in the state folder, or None if there is no such folder."""
    folder = state_folder()
    return None if folder is None else folder / name


def read_own_text(path: Path) -> str:
    """Read a file that the app wrote. It is UTF-8, so its encoding need not be detected."""
    return read_bytes(path, MAX_BYTES).decode(errors="replace")


def keep_sliders(scenario: Scenario | None) -> None:
    """Keep a scenario whose sliders were moved for the next start, or with None forget it."""
    if path := state_file(SLIDERS_FILE):
        with suppress(InputError, OSError):
            if scenario is None:
                path.unlink()
            else:
                save(scenario, path, overwrite=True)


def kept_sliders() -> Scenario | None:
    """Return the scenario that `keep_sliders` was last given, if it can still be read."""
    if path := state_file(SLIDERS_FILE):
        with suppress(InputError):
            return read_scenario(parse_document(read_own_text(path), str(path)), path)
    return None


def login() -> str:
    """Return the user's login name, which games and reports suggest as theirs."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a user with no name, as in some containers
        return "player"

"""`reward-lab play` starts or resumes a game, and says afterwards where its trials are.

The first `-o` names the game's file, which is saved after every trial. Each further one gets a
copy when the game is closed.
"""

import os
import shlex
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reward_lab.api.request import load_scenario
from reward_lab.engine.core.errors import InputError, counted
from reward_lab.engine.core.files import (
    as_text,
    check_destination,
    check_name,
    read_bytes,
    write_text,
)
from reward_lab.scenarios.loading import builtins
from reward_lab.scenarios.memory import login
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.cli.app import launch, require_terminal
from reward_lab.tui.cli.destination import check_distinct, check_writable, make_folder_for
from reward_lab.tui.cli.output import notice
from reward_lab.tui.cli.request import keywords_from
from reward_lab.tui.course.games import Game
from reward_lab.tui.course.games.game import usual_file
from reward_lab.tui.course.games.saved import MAX_BYTES, read_game

NOT_SAVED = 1  # the exit status
# A saved game holds all of these itself. Each is given by its attribute and its flag.
_SETTINGS = {
    "participant": "--participant",
    "trials": "--trials",
    "learner": "--learner",
    "set": "--set",
    "seed": "--seed",
    "output": "-o",
}


def main(options: Namespace) -> int:
    is_file = options.scenario.lower().endswith(".csv")
    game = _game_from_file(options) if is_file else _game_from_scenario(options)
    first_path = game.path
    if not game.finished:
        check_writable(game.path)
    copies = [Path(name) for name in options.output[1:]]
    for place, path in enumerate(copies):
        _check_copy(game, path)
        check_distinct(path, [game.path, *copies[:place]])
    require_terminal(f"reward-lab run {game.scenario.origin or game.task.name}")

    from reward_lab.tui.course.games.screen import PlayScreen

    command = shlex.join(["reward-lab", *sys.argv[1:]])
    status = launch(lambda: PlayScreen(game, command), options)
    if game.unsaved:
        _print_unsaved(game, options.ascii)
        status = status or NOT_SAVED
    elif game.done:
        notice(_where_it_is_saved(game, first_path), options.ascii)
    if game.done:
        for path in copies:
            _write_copy(game, path)
            notice(f"Wrote a copy in {path}.", options.ascii)
    return status


def _check_copy(game: Game, path: Path) -> None:
    """Refuse a file that cannot be written, or that is not an earlier copy of this game."""
    check_writable(path)
    if os.path.lexists(path):
        check_destination(path, overwrite=True)
        if not game.text.startswith(as_text(read_bytes(path, MAX_BYTES), path)):
            raise InputError(
                f"{path}: already exists, and is not a copy of this game. Choose another name."
            )


def _write_copy(game: Game, path: Path) -> None:
    _check_copy(game, path)  # again, as the file may have appeared during the game
    make_folder_for(path)
    write_text(path, [game.text], overwrite=True)


def _game_from_scenario(options: Namespace) -> Game:
    # A game applies --trials itself, as it can also shorten a task that has no such setting.
    keywords = keywords_from(options)
    keywords["trials"] = None
    scenario, values_set = load_scenario(options.scenario, None, keywords)
    if not scenario.task.choice_stages:
        playable = [known.origin for known in builtins() if known.task.choice_stages]
        raise InputError(f"{options.scenario} has no choices to make. Play {', '.join(playable)}.")
    scenario = with_game_settings(scenario, [*values_set, *(keywords["parameters"] or {})])
    participant = (options.participant or "").strip() or login()
    path = Path(options.output[0]) if options.output else usual_file(scenario, participant)
    check_name(path)
    if os.path.lexists(path):  # it is not replaced: the game either resumes it or refuses it
        check_destination(path, overwrite=True)
    return Game(scenario, participant, path, options.trials)


def with_game_settings(scenario: Scenario, names_set: Sequence[str]) -> Scenario:
    """Return the scenario in which the settings that the user set replace those under [game]."""
    names, settings = (
        {name.removeprefix("task.") for name in names_set},
        scenario.experiment.settings,
    )
    kept = {name: value for name, value in scenario.game.items() if name not in names}
    return replace(scenario, game=kept | {name: settings[name] for name in names & {"trials"}})


def _game_from_file(options: Namespace) -> Game:
    path = Path(options.scenario)
    for attribute, flag in _SETTINGS.items():
        if getattr(options, attribute) not in (None, []):
            raise InputError(f"{path}: is a saved game, which has its own settings. Remove {flag}.")
    file = read_game(path)
    if file.design is None:
        raise InputError(
            f"{path}: does not hold its settings. Resume it with the command that started it."
        )
    return Game(file.design.scenario, file.participant, path, file.design.trials)


def _where_it_is_saved(game: Game, first_path: Path) -> str:
    words = f"Your trials are in {game.path}."
    if game.path != first_path:
        words = f"The game could not be saved in {first_path}. All your trials are in {game.path}."
    if game.finished:
        return words
    if game.path == first_path:
        return f"{words} Run the same command to continue."
    path = shlex.quote(str(game.path))
    if game.holds_design:
        return f"{words} To continue, run: reward-lab play {path}"
    return f"{words} To continue, run the same command with -o {path}"


def _print_unsaved(game: Game, ascii: bool) -> None:
    """Print the whole game, as the terminal is the only place left that can hold it."""
    sys.stdout.write(game.text)
    sys.stdout.flush()
    notice(
        f"{counted(game.unsaved, 'trial')} could not be saved. {game.save_error} The whole game "
        "is printed above. To keep it, copy those lines into a file whose name ends in .csv.",
        ascii,
    )

"""`reward-lab play` starts or resumes a game, and says afterwards where its trials are."""

import os
import re
import shlex
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from reward_lab.api.request import load_scenario
from reward_lab.engine.core.errors import InputError, counted
from reward_lab.engine.core.files import check_destination, check_name
from reward_lab.scenarios.loading import builtins
from reward_lab.scenarios.memory import login
from reward_lab.tui.app.terminal import launch, require_terminal
from reward_lab.tui.cli.destination import check_writable
from reward_lab.tui.cli.output import notice
from reward_lab.tui.cli.request import keywords_from
from reward_lab.tui.course.games import Game
from reward_lab.tui.course.games.saved import read_game
from reward_lab.tui.course.games.views import GAMES

# A saved game holds all of these itself. Each is given by its attribute and its flag.
_SETTINGS = {
    "participant": "--participant",
    "trials": "--trials",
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
    require_terminal(f"reward-lab run {game.scenario.origin or game.task.name}")

    from reward_lab.tui.course.games.screen import PlayScreen

    command = shlex.join(["reward-lab", *sys.argv[1:]])
    status = launch(lambda: PlayScreen(game, command), options)
    if game.unsaved:
        _print_unsaved(game, options.ascii)
        return status or 1
    if game.done:
        notice(_where_it_is_saved(game, first_path), options.ascii)
    return status


def _game_from_scenario(options: Namespace) -> Game:
    # A game applies --trials itself, as it can also shorten a task that has no such setting.
    keywords = keywords_from(options)
    keywords["trials"] = None
    scenario, _ = load_scenario(options.scenario, None, keywords)
    if scenario.task.name not in GAMES:
        playable = [known.origin for known in builtins() if known.task.name in GAMES]
        raise InputError(f"{options.scenario} has no choices to make. Play {', '.join(playable)}.")
    given = keywords["parameters"] or {}  # these replace the scenario's [game] settings
    game_settings = {name: value for name, value in scenario.game.items() if name not in given}
    scenario = replace(scenario, game=game_settings)
    participant = (options.participant or "").strip() or login()
    stem = re.sub(r"[^\w-]", "_", f"{Path(scenario.origin).stem}-{participant}")
    path = Path(options.output or f"{stem}.csv")
    check_name(path)
    if os.path.lexists(path):  # it is not replaced: the game either resumes it or refuses it
        check_destination(path, overwrite=True)
    return Game(scenario, participant, path, options.trials)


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

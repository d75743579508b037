"""`reward-lab play`."""

import re
import shlex
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.files import check_destination
from reward_lab.scenarios.loading import builtins
from reward_lab.scenarios.memory import login
from reward_lab.tui.app.terminal import launch, require_terminal
from reward_lab.tui.cli.destination import check_writable
from reward_lab.tui.cli.output import notice
from reward_lab.tui.cli.pairs import pairs
from reward_lab.tui.cli.request import adjusted
from reward_lab.tui.course.games import Game
from reward_lab.tui.course.games.saved import read_game
from reward_lab.tui.course.games.views import GAMES


def main(options: Namespace) -> int:
    game = _saved_game(options) if options.scenario.lower().endswith(".csv") else _game(options)
    path = game.path
    if not game.finished:
        check_writable(path)
    require_terminal(f"reward-lab run {game.scenario.origin or game.task.name}")

    from reward_lab.tui.course.games.screen import PlayScreen

    status = launch(lambda: PlayScreen(game, shlex.join(["reward-lab", *sys.argv[1:]])), options)
    if game.done:
        after = "" if game.finished else " Run the same command to carry on."
        notice(f"Your trials are in {path}.{after}", options.ascii)
    return status


def _game(options: Namespace) -> Game:
    scenario, _ = adjusted(Namespace(**vars(options) | {"trials": None}))
    if scenario.task.name not in GAMES:
        playable = [known.origin for known in builtins() if known.task.name in GAMES]
        raise InputError(f"{options.scenario} has no choices to make. Play {', '.join(playable)}.")
    given = pairs("--set", options.set)
    scenario = replace(scenario, game={k: v for k, v in scenario.game.items() if k not in given})
    name = (options.participant or "").strip() or login()
    stem = re.sub(r"[^\w-]", "_", f"{Path(scenario.origin).stem}-{name}")
    path = Path(options.output or f"{stem}.csv")
    check_destination(path, overwrite=True)  # an existing file is resumed, or refused by the game
    return Game(scenario, name, path, options.trials)


def _saved_game(options: Namespace) -> Game:
    path = Path(options.scenario)
    for option in "participant", "trials", "set", "seed", "output":
        if getattr(options, option) not in (None, []):
            name = "-o" if option == "output" else f"--{option}"
            raise InputError(f"{path}: is a saved game, which has its own settings. Drop {name}.")
    saved = read_game(path)
    if saved.design is None:
        raise InputError(
            f"{path}: does not hold its settings. Resume it with the command that started it."
        )
    return Game(saved.design.scenario, saved.participant, path, saved.design.trials)

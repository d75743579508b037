"""The home's items that start a game. The games' code is loaded only once one is selected."""

import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from reward_lab.charts.picture import Picture
from reward_lab.charts.text import Line, line
from reward_lab.engine.core.files import check_name
from reward_lab.scenarios.catalogue import ScenarioSummary
from reward_lab.scenarios.loading import load
from reward_lab.scenarios.memory import login
from reward_lab.tui.app.drawing.text import centred, length
from reward_lab.tui.app.jobs import Results
from reward_lab.tui.app.pages.page import Size
from reward_lab.tui.app.widgets.dialogs import Prompt
from reward_lab.tui.course.home.menu import Item, Preview

if TYPE_CHECKING:
    from reward_lab.tui.course.games import Game

NO_FILE = Path("\0")  # no file can have this name, so a preview never resumes a game
ASK_NAME = (
    "What is your name? Every trial is saved in this folder, in a file with that name. The same "
    "name continues an earlier game, and a new name begins a new one."
)


def game_item(summary: ScenarioSummary, on_start: Callable[["Game"], None]) -> Item:
    def start(participant: str) -> object:
        from reward_lab.tui.course.games.game import Game, usual_file
        from reward_lab.tui.course.games.screen import PlayScreen

        scenario = load(summary.name)
        path = usual_file(scenario, participant)
        check_name(path)
        game = Game(scenario, participant, path)
        on_start(game)
        words = ["reward-lab", "play", summary.name, f"--participant={participant}"]
        return PlayScreen(game, shlex.join(words))

    return Item(
        f"play {summary.name}",
        summary.title,
        partial(_preview, summary.name),
        lambda: Prompt(f"Play: {summary.title}", ASK_NAME, start, login()),
    )


def _preview(name: str) -> Preview:
    """Show the game's first trial, as the scenario's chart would give its answers away."""
    from reward_lab.tui.course.games.game import Game
    from reward_lab.tui.course.games.view import ANIMATION_FRAMES, GameMoment
    from reward_lab.tui.course.games.views import view_of

    game = Game(load(name), login(), NO_FILE)
    view, scale = view_of(game), game.scenario.experiment.scale()

    def draw(results: Results, size: Size) -> Picture:
        width, height = size
        is_practice = game.practice > 0
        moment = GameMoment(
            game.rows[:1], is_practice, (), ANIMATION_FRAMES, scale, game.options, size
        )
        offer = [_middle_of(spans, width) for spans in view.offer(moment)[-height:]]
        return [line()] * ((height - len(offer)) // 2) + offer

    words = (
        f"Do this task yourself, for {len(game.rows) - game.practice} trials. Then see what your "
        "choices show, and which learner fits them."
    )
    return Preview(words, draw)


def _middle_of(spans: Line, width: int) -> Line:
    """Centre a row of a game's scene. A scene that is too wide loses its two edges."""
    extra = length(spans) - width
    if extra <= 0:
        return centred(spans, width)
    cells = [span._replace(text=sign) for span in spans for sign in span.text]
    return cells[extra // 2 :][:width]

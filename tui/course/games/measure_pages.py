"""These pages tell a player what they did, by the measures that a written task declares."""

import math

import numpy as np

from reward_lab.charts.game_results import Standing, curve_beside_agents, rows_beside_agents
from reward_lab.charts.picture import Picture, Stack
from reward_lab.charts.text import Line, Lines, bold, compact, dim, line
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.tui.app.drawing.text import fitted, flush_right, indented, length, wrapped
from reward_lab.tui.course.games.measured import PlayerCell, player_measures
from reward_lab.tui.course.games.played import PlayedGame
from reward_lab.tui.course.games.results import score_line
from reward_lab.tui.course.games.view import GameView

_COLUMNS = {"trials": 7, "you": 7, "95% interval": 16, "guessing": 10}  # and their widths


def table_page(game: PlayedGame, view: GameView, guessing: Values, width: int) -> Lines:
    """Return the first page: the score, and each measure's mean beside `guessing_means`."""
    entries: list[tuple[Line, PlayerCell | None]] = []
    for result in player_measures(game):
        cells = [cell for cell in result.cells if cell.trials]
        title = line(bold(result.measure.label))
        if result.is_curve:  # it is drawn on the next page
            continue
        if result.measure.by and cells:
            entries += [(title, None), *((line(f"  {cell.label}"), cell) for cell in cells)]
        else:
            entries.append((title, result.cells[0]))
    room = width - 4 - sum(_COLUMNS.values())
    names_width = min(max(length(name) for name, _ in entries), room)
    header = [span for text, cells in _COLUMNS.items() for span in flush_right(dim(text), cells)]
    lines = [[], score_line(game, view.score_name), [], [*fitted([], names_width), *header]]
    for name, cell in entries:
        if cell is None or length(name) > names_width:
            lines.append(name)
            name = []
        if cell:
            lines.append([*fitted(name, names_width), *_figures(cell, guessing)])
    caption = (
        "'Guessing' is what choices made at random give on average. The intervals treat your "
        "trials as independent, so they are only a guide."
    )
    if view.debriefing:
        lines += [[], *wrapped(view.debriefing, width - 5)]
    return indented([*lines, [], *wrapped(caption, width - 5, "dim")], 2)


def _figures(cell: PlayerCell, guessing: Values) -> Line:
    chance = guessing.get(cell.name, math.nan)
    low, high = cell.interval
    interval = "–" if math.isnan(low) else f"{compact(low)} to {compact(high)}"
    spans = line(str(cell.trials), bold(_figure(cell.value)), interval, dim(_figure(chance)))
    pairs = zip(spans, _COLUMNS.values(), strict=True)
    return [part for span, cells in pairs for part in flush_right(span, cells)]


def _figure(value: float) -> str:
    return "–" if math.isnan(value) else compact(value)


def agents_page(game: PlayedGame, percentiles: Array, width: int) -> Picture:
    """Return the second page: each measure beside `agent_percentiles`."""
    caption = (
        f"The agents are simulated with the learner {game.experiment.learner.name}, not fitted to "
        "you. Their bar holds the middle half of them, and their line or band holds 80%. Your line "
        "is a 95% interval."
    )
    parts: list[Picture] = [indented(wrapped(caption, width - 3, "dim"))]
    first = 0
    for result in player_measures(game):
        title, agents = result.measure.label, percentiles[first : first + len(result.cells)]
        first += len(result.cells)
        if not any(cell.trials for cell in result.cells):
            continue
        if result.is_curve:
            [by] = result.measure.by
            values = np.array([cell.value for cell in result.cells])
            chart = curve_beside_agents(title, by, values, agents, result.is_share)
        else:
            standings = [
                Standing(cell.label, cell.value, cell.interval, others)
                for cell, others in zip(result.cells, agents, strict=True)
                if cell.trials
            ]
            chart = rows_beside_agents(title, standings, result.is_share)
        parts += [[line()], chart]
    return Stack(parts)

"""These pages tell a player what they did, by the measures that a written task declares."""

import math

import numpy as np

from reward_lab.charts.game_results import (
    Standing,
    curve_beside_agents,
    rows_beside_agents,
    score_chart,
)
from reward_lab.charts.picture import Picture, Sized, Stack
from reward_lab.charts.text import Line, bold, compact, dim, line
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import Values
from reward_lab.tui.app.drawing.text import fitted, flush_right, indented, length, wrapped
from reward_lab.tui.course.games.measured import Guessing, PlayerCell, player_measures
from reward_lab.tui.course.games.played import PlayedGame, seen_rewards
from reward_lab.tui.course.games.results import score_line, trial_name
from reward_lab.tui.course.games.view import GameView

PAGE_ROWS = 22  # in the smallest terminal. The chart takes those that the words leave
FEWEST_CHART_ROWS, MOST_CHART_ROWS = 6, 14
_COLUMNS = {"trials": 7, "you": 7, "95% interval": 16, "guessing": 10}  # and their widths


def table_page(game: PlayedGame, view: GameView, guessing: Guessing, width: int) -> Picture:
    """Return the first page: the score as it grew, and each measure's mean, beside guessing."""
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
    names_width = min(max((length(name) for name, _ in entries), default=0), room)
    header = [span for text, cells in _COLUMNS.items() for span in flush_right(dim(text), cells)]
    lines = [[*fitted([], names_width), *header]] if entries else []
    for name, cell in entries:
        if cell is None or length(name) > names_width:
            lines.append(name)
            name = []
        if cell:
            lines.append([*fitted(name, names_width), *_figures(cell, guessing.means)])
    caption = (
        "'Guessing' is what choices made at random give on average. The intervals treat your "
        "trials as independent, so they are only a guide."
    )
    if view.debriefing:
        lines += [[], *wrapped(view.debriefing, width - 5)]
    lines += wrapped(caption, width - 5, "dim")
    task = game.experiment.task
    rewards = seen_rewards(task, game.data.rows)
    chart = score_chart(trial_name(task), rewards, guessing.rewards)
    chart_rows = min(max(PAGE_ROWS - 1 - len(lines), FEWEST_CHART_ROWS), MOST_CHART_ROWS)
    heading = indented([score_line(game, view.score_name)], 2)
    return Stack([heading, Sized(chart, cells=chart_rows), indented(lines, 2)])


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

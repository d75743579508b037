"""These pages tell a player what they did, beside published people, and what a model makes of it.

A task with no published people has the first two pages of `measure_pages` instead.
"""

import math

from reward_lab.charts.game_results import player_chart, shares_chart
from reward_lab.charts.picture import Picture, Sized, Stack
from reward_lab.charts.text import Line, Lines, Span, bold, brief, dim, line, number
from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.parameters import Parameter, Range
from reward_lab.engine.inference.comparison import ranked
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.person import PersonFit
from reward_lab.engine.tasks.task import Task
from reward_lab.tui.app.drawing.grid import cell_of
from reward_lab.tui.app.drawing.text import fitted, indented, wrapped
from reward_lab.tui.course.games.contrasts import PUBLISHED
from reward_lab.tui.course.games.played import PlayedGame

TOO_FEW = "too few trials to tell"
UNINFORMATIVE_SHARE = 0.7  # an interval that covers this much of the bounds says nothing
CONTRAST_CHART_ROWS = 7
BAR_CELLS = 30


def score_text(score: float) -> str:
    """Return a score with one decimal, or with none if it is whole."""
    return number(score, 1 if score % 1 else 0)


def score_line(game: PlayedGame, score_name: str) -> Line:
    trials = counted(len(game.data.rows), trial_name(game.experiment.task))
    return line(bold(f"Your {score_name}: {score_text(game.score)} in {trials}."))


def trial_name(task: Task) -> str:
    """Return what a player calls one of the task's trials."""
    return "move" if task.kind == "maze" else "trial"


def counts_page(game: PlayedGame, score_name: str, width: int) -> Picture:
    """Return the first page: the score, and each contrast as counts and bars, with its meaning."""
    published = PUBLISHED[game.experiment.task.kind]
    parts: list[Picture] = [indented([[], score_line(game, score_name)], 3)]
    for contrast in game.contrasts:
        verdict = contrast.verdict(published.percentiles[contrast.name].median)
        style = "good bold" if contrast.is_clearly_positive else "warn bold"
        shares = (proportion.share for proportion in contrast.proportions)
        parts += [
            indented([[], *wrapped(contrast.sentence, width)], 3),
            shares_chart(dict(zip(contrast.kinds, shares, strict=True))),
            indented(wrapped(verdict, width, style), 3),
        ]
    return Stack(parts)


def comparison_page(game: PlayedGame, width: int) -> Picture:
    """Return the second page: each contrast beside those of the published people."""
    published = PUBLISHED[game.experiment.task.kind]
    parts: list[Picture] = []
    for contrast in game.contrasts:
        people = published.percentiles[contrast.name]
        chart = player_chart(contrast.label, people, contrast.value, contrast.interval)
        parts += [[line()], Sized(chart, cells=CONTRAST_CHART_ROWS)]
    caption = (
        f"People: {published.credit}. The bar holds the middle half of them, and the line holds "
        "80%. Your line is a 95% interval. If it crosses 'same', there is no clear difference."
    )
    return Stack([*parts, [line()], indented(wrapped(caption, width - 2, "dim"))])


def estimates_page(game: PlayedGame, person: PersonFit, width: int) -> Lines:
    """Return the third page: which model fits best, and each parameter with its interval."""
    fit, experiment = person.fit, game.experiment
    lines = [line(bold(f"The {fit.variant} model, fitted to your {fit.trials} trials"))]
    lines += wrapped(_best_model_sentence(person), width - 2, "warn" if fit.like_fixed_bias else "")
    estimated = [p for p in experiment.parameters if p.name in fit.intervals]
    margin = max((len(p.symbol) for p in estimated), default=0) + 1
    for parameter in estimated:
        bounds = experiment.slider_ends(parameter, game.data.scale)
        lines.append([*fitted(line(bold(parameter.symbol)), margin), dim(parameter.help)])
        lines.append(line(" " * margin, *_interval_bar(fit, parameter, bounds)))
    caption = "● fits best, and the whole bar fits almost as well. This describes just one game."
    return indented([*lines, *wrapped(caption, width - 2, "dim")])


def _best_model_sentence(person: PersonFit) -> str:
    if person.fit.like_fixed_bias:
        return "It fits no better than a fixed bias. There are too few trials, or no learning."
    if not person.standings:
        return ""
    best, tied = ranked(person.standings)
    if not tied:
        return f"Of {len(person.standings)} models, {best.variant} describes your choices best."
    names = ", ".join(standing.variant for standing in (best, *tied))
    return f"There are {TOO_FEW} which model is best: {names} are close."


def _interval_bar(fit: Fit, parameter: Parameter, bounds: Range) -> Line:
    """Return a line such as `0 ····███●██···· 1  0.52 (0.31 to 0.70)`."""
    value = fit.values[parameter.name]
    low, high = fit.intervals[parameter.name]
    if math.isnan(value + low + high):
        return line(dim(TOO_FEW))
    lowest, highest = bounds
    is_wide = high - low > UNINFORMATIVE_SHARE * (highest - lowest)
    if is_wide or parameter.name in fit.unidentified or fit.like_fixed_bias:
        style, remark = "dim", Span(TOO_FEW, "warn")
    else:
        style = "accent"
        remark = Span(f"{number(value, 2)} ({number(low, 2)} to {number(high, 2)})")
    first, best, last = (cell_of(x, bounds, BAR_CELLS) for x in (low, value, high))
    return [
        dim(f"{brief(lowest):>5} "),
        dim("·" * first),
        Span("█" * (best - first), style),
        Span("●", "warn bold"),
        Span("█" * (last - best), style),
        dim("·" * (BAR_CELLS - 1 - last)),
        dim(f" {brief(highest):<5}"),
        remark,
    ]

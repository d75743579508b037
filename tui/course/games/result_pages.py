"""What a player is told: in words, then among other people, then as a model's parameters."""

import math
from collections.abc import Sequence

from reward_lab.charts.picture import Picture, Sized, Stack
from reward_lab.charts.standing import one_among
from reward_lab.charts.text import Line, Lines, Span, bold, brief, dim, line, number
from reward_lab.engine.core.parameters import Parameter, Range
from reward_lab.engine.inference.comparison import CLEAR_WIN
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.people.person import PersonFit
from reward_lab.tui.app.drawing.grid import cell_of
from reward_lab.tui.app.drawing.text import fitted, indented, wrapped
from reward_lab.tui.course.games.published import PUBLISHED
from reward_lab.tui.course.games.results import Played

TOO_FEW = "too few trials to tell"
VAGUE = 0.7  # an interval that covers this much of the bounds says nothing


def score_text(score: float) -> str:
    return number(score, 1 if score % 1 else 0)


def story(game: Played, noun: str, width: int) -> Lines:
    published, trials = PUBLISHED[game.experiment.task.name], len(game.data.rows)
    total = f"Your {noun}: {score_text(game.score)} in {trials} trial{'s' * (trials != 1)}."
    lines = [[], line(bold(total))]
    for contrast in game.contrasts:
        verdict = contrast.verdict(published.quantiles[contrast.name][2])
        style = "good bold" if contrast.interval[0] > 0 else "warn bold"
        lines += [[], *wrapped(contrast.sentence, width), *wrapped(verdict, width, style)]
    return indented(lines, 3)


def among_people(game: Played, width: int) -> Picture:
    published = PUBLISHED[game.experiment.task.name]
    charts = [
        Sized(one_among(c.label, published.quantiles[c.name], c.value, c.interval), cells=7)
        for c in game.contrasts
    ]
    words = (
        f"People: {published.credit}. The bar holds the middle half of them, and the line 8 in "
        "10. Your line is a 95% interval: where it crosses 'same', no difference is clear."
    )
    return Stack(
        [
            *(part for chart in charts for part in ([line()], chart)),
            [[]],
            indented(wrapped(words, width - 2, "dim")),
        ]
    )


def estimates(game: Played, portrait: PersonFit, width: int) -> Lines:
    fit, experiment = portrait.fit, game.experiment
    lines = [line(bold(f"The {fit.variant} model, fitted to your {fit.trials} trials"))]
    lines += wrapped(_rivals(portrait), width - 2, "warn" if fit.at_chance else "")
    shown = [p for p in experiment.parameters if p.name in fit.intervals]
    margin = max((len(p.symbol) for p in shown), default=0) + 1
    for parameter in shown:
        bounds = experiment.bounds_of(parameter, game.data.scale)
        head = fitted(line(bold(parameter.symbol)), margin)
        lines += [[*head, dim(parameter.help)], line(" " * margin, *_bar(fit, parameter, bounds))]
    words = "● fits best, and all of its bar fits about as well. This describes one game, not you."
    return indented([*lines, *wrapped(words, width - 2, "dim")])


def _rivals(portrait: PersonFit) -> str:
    if portrait.fit.at_chance:
        return f"It does no better than guessing with a bias: {TOO_FEW}, or no learning."
    ranked = sorted(portrait.standings, key=lambda standing: standing.delta_log_evidence)
    close: Sequence[str] = [s.variant for s in ranked if s.delta_log_evidence < CLEAR_WIN]
    if len(close) > 1:
        return f"Which model suits you best? {TOO_FEW.capitalize()}: {', '.join(close)} are close."
    return f"Of {len(ranked)} models, {close[0]} suits you best." if close else ""


def _bar(fit: Fit, parameter: Parameter, bounds: Range, cells: int = 30) -> Line:
    value, (low, high) = fit.values[parameter.name], fit.intervals[parameter.name]
    if math.isnan(value + low + high):
        return line(dim(TOO_FEW))
    is_vague = parameter.name in fit.unidentified or high - low > VAGUE * (bounds[1] - bounds[0])
    style = "dim" if is_vague or fit.at_chance else "accent"
    first, best, last = (cell_of(end, bounds, cells) for end in (low, value, high))
    bar = line(
        *(dim("·" * first), Span("█" * (best - first), style), Span("●", "warn bold")),
        *(Span("█" * (last - best), style), dim("·" * (cells - 1 - last))),
    )
    said = f"{number(value, 2)} ({number(low, 2)} to {number(high, 2)})"
    ends = dim(f"{brief(bounds[0]):>5} "), dim(f" {brief(bounds[1]):<5}")
    return [ends[0], *bar, ends[1], Span(TOO_FEW, "warn") if style == "dim" else Span(said)]

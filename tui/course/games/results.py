"""A played game becomes data here, and then the pages that tell the player what they did."""

import math
from typing import NamedTuple

import numpy as np

from reward_lab.charts.game_results import player_chart
from reward_lab.charts.picture import Picture, Sized, Stack
from reward_lab.charts.text import Line, Lines, Span, bold, brief, dim, line, number
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, counted
from reward_lab.engine.core.parameters import Parameter, Range
from reward_lab.engine.inference.comparison import ranked
from reward_lab.engine.inference.people.fit import Fit
from reward_lab.engine.inference.person import PersonFit
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.loading import builtins
from reward_lab.tui.app.drawing.grid import cell_of
from reward_lab.tui.app.drawing.text import fitted, indented, wrapped
from reward_lab.tui.course.games.contrasts import CONTRASTS, PUBLISHED, PlayerContrast
from reward_lab.tui.course.games.saved import GameFile

TOO_FEW = "too few trials to tell"
UNINFORMATIVE_SHARE = 0.7  # an interval that covers this much of the bounds says nothing
CONTRAST_CHART_ROWS = 7
BAR_CELLS = 30


class PlayedGame(NamedTuple):
    """This is one player's game as data that can be fitted."""

    participant: str
    experiment: Experiment
    data: Dataset  # without the practice trials
    contrasts: list[PlayerContrast]
    practice: int  # how many practice trials there were
    planned: int | None  # how many real trials the whole game has. Files of 0.1.0 do not say

    @property
    def score(self) -> float:
        return float(self.data.rows["reward"].sum())


def played_game(file: GameFile) -> PlayedGame:
    """Return a game's file as data, with the experiment that it was played in."""
    if file.practice.all():
        raise InputError(f"{file.path}: has only practice trials.")
    experiment = file.design.scenario.experiment if file.design else _builtin_experiment(file)
    data = _as_data(file, experiment)
    return PlayedGame(
        participant=file.participant,
        experiment=experiment,
        data=data,
        contrasts=CONTRASTS[file.task.name](data.rows, data.scale.midpoint),
        practice=int(file.practice.sum()),
        planned=file.design.trials if file.design else None,
    )


def _builtin_experiment(file: GameFile) -> Experiment:
    """Return the first built-in experiment of the file's task that could have paid its rewards."""
    rewards = file.rows["reward"]
    for scenario in builtins():
        if scenario.task is file.task:
            scale = scenario.experiment.scale()
            if scale.low <= rewards.min() and rewards.max() <= scale.high:
                return scenario.experiment
    raise InputError(f"{file.path}: has rewards on a scale of its own. Use `reward-lab fit`.")


def _as_data(file: GameFile, experiment: Experiment) -> Dataset:
    """Return the real trials. Their coding and scale are the game's, so nothing is inferred."""
    rows = file.rows[~file.practice]
    if "block" in file.columns:
        rows["fresh"][1:] = np.diff(rows["block"]) != 0
    options = experiment.model().options
    if any((rows[move.column] >= options).any() for move in file.task.choice_stages):
        raise InputError(f"{file.path} is damaged: it has a choice that the game does not offer.")
    starts = np.array([0, len(rows)])
    return Dataset(rows, starts, [file.participant], experiment.scale(), options=options)


def score_text(score: float) -> str:
    """Return a score with one decimal, or with none if it is whole."""
    return number(score, 1 if score % 1 else 0)


def counts_page(game: PlayedGame, score_name: str, width: int) -> Lines:
    """Return the first page: the score, and each contrast as counts with what they show."""
    published = PUBLISHED[game.experiment.task.name]
    trials = counted(len(game.data.rows), "trial")
    lines = [[], line(bold(f"Your {score_name}: {score_text(game.score)} in {trials}."))]
    for contrast in game.contrasts:
        verdict = contrast.verdict(published.percentiles[contrast.name].median)
        style = "good bold" if contrast.is_clearly_positive else "warn bold"
        lines += [[], *wrapped(contrast.sentence, width), *wrapped(verdict, width, style)]
    return indented(lines, 3)


def comparison_page(game: PlayedGame, width: int) -> Picture:
    """Return the second page: each contrast beside those of the published people."""
    published = PUBLISHED[game.experiment.task.name]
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

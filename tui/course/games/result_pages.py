"""This module puts a finished game's pages of results in order, with the work that they need."""

from typing import Any

from reward_lab.charts.picture import Picture
from reward_lab.engine.inference.person import fit_person
from reward_lab.tui.app.jobs import Results, Work
from reward_lab.tui.app.pages.page import waiting
from reward_lab.tui.course.games import measure_pages, results
from reward_lab.tui.course.games.measured import agent_percentiles, simulate_guessing
from reward_lab.tui.course.games.played import PlayedGame
from reward_lab.tui.course.games.view import GameView

# The results have three pages, and then they open the lab.
RESULT_TITLES = ("what you did", "you among others", "a model of you", "replay your trials")
COUNTS_PAGE, COMPARISON_PAGE, ESTIMATES_PAGE = range(3)


class ResultPages:
    """A task with published people is reported by its contrasts, and any other by its measures."""

    def __init__(self, played: PlayedGame, view: GameView) -> None:
        self.played, self._view = played, view
        self.fit = Work("fit", fit_person, played.experiment, played.data)
        self._agents = Work("agents", agent_percentiles, played.experiment)

    @property
    def work(self) -> list[Work[Any]]:
        """This runs while the player reads the first page."""
        return [self.fit] if self.played.contrasts else [self._agents, self.fit]

    def picture(self, page: int, jobs: Results, width: int) -> Picture:
        """Return a page, or how far the work that it waits for has come."""
        played, view = self.played, self._view
        if page == ESTIMATES_PAGE:
            fit = jobs.of(self.fit)
            if fit.result is None:
                return waiting(fit, "Fitting the model to your choices", width, can_carry_on=False)
            return results.estimates_page(played, fit.result, width)
        if played.contrasts and page == COUNTS_PAGE:
            return results.counts_page(played, view.score_name, width - 8)
        if played.contrasts:
            return results.comparison_page(played, width)
        if page == COUNTS_PAGE:
            guessing = jobs.cached("guessing", simulate_guessing, played.experiment)
            return measure_pages.table_page(played, view, guessing, width)
        agents = jobs.of(self._agents)
        if agents.result is None:
            return waiting(agents, "Simulating agents", width, can_carry_on=False)
        return measure_pages.agents_page(played, agents.result, width)

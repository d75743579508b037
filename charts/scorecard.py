"""The scorecard of classic effects: a row for each effect, and a column for each learner."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from reward_lab.charts.chart import Axis, Chart, Curve
from reward_lab.charts.picture import Picture
from reward_lab.engine.simulation.effect_search import Search
from reward_lab.engine.simulation.effects import ClassicEffect, Score


class Verdict(NamedTuple):
    """What one cell says."""

    glyph: str
    word: str
    meaning: str
    style: str


SHOWS = Verdict("●", "shows", "shows it", "good")
COULD = Verdict("○", "could", "could, at other settings", "warn")
NEVER = Verdict("×", "never", "never", "dim")
FAILS = Verdict("◆", "fails", "fails or diverges", "bad")
NOT_NOW = Verdict("·", "no", "not at these settings", "dim")  # until the search has ended


class Column(NamedTuple):
    """One learner's cells."""

    learner: str
    scores: Sequence[Score]
    searches: Sequence[Search] | None = None

    def verdict(self, row: int) -> Verdict:
        score = self.scores[row]
        if score.problem:
            return FAILS
        if score.is_shown:
            return SHOWS
        if self.searches is None:
            return NOT_NOW
        return COULD if self.searches[row].share else NEVER

    def changes_since(self, before: "Column | None") -> dict[int, bool]:
        """Return each row that was gained (True) or lost (False) since an earlier column."""
        pairs = enumerate(zip(self.scores, (before or self).scores, strict=True))
        return {row: now.is_shown for row, (now, then) in pairs if now.is_shown != then.is_shown}

    def share(self, row: int) -> float:
        """Return the share of the settings that show an effect. The present ones count too."""
        if self.searches is None:
            return np.nan
        found = self.searches[row]
        return found.share or (0.5 / found.tried if self.scores[row].is_shown else 0.0)


def scorecard_picture(effects: Sequence[ClassicEffect], columns: Sequence[Column]) -> Picture:
    """Return the scorecard as a grid of dots, for a figure."""
    cells = [
        (column.verdict(row), place, -row)
        for place, column in enumerate(columns)
        for row in range(len(effects))
    ]
    dots = []
    for verdict in SHOWS, COULD, NEVER, FAILS, NOT_NOW:
        if own := [(x, y) for kind, x, y in cells if kind is verdict]:
            x, y = np.array(own, float).T
            dots.append(
                Curve(x, y, verdict.style, verdict.meaning, kind="dots", glyph=verdict.glyph)
            )
    learners = {float(place): column.learner for place, column in enumerate(columns)}
    titles = {float(-row): effect.title for row, effect in enumerate(effects)}
    return Chart(
        dots,
        x=Axis("", (-0.5, len(columns) - 0.5), names=learners),
        y=Axis("", (0.5 - len(effects), 0.5), names=titles),
        key="effects",
    )

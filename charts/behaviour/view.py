"""How a task shows groups' behaviour."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from reward_lab.charts.chart import Series
from reward_lab.charts.picture import Picture


class BehaviourView(NamedTuple):
    title: str  # on the page's tab
    note: str  # how to read it
    # Given the groups, the cells that it may fill, and one of `charts` or "" for what fits.
    draw: Callable[[Sequence[Series], tuple[int, int], str], Picture]
    charts: tuple[str, ...] = ()
    has_fit: bool = False  # a person is drawn beside their own fit, however small the screen
    beside_data: str = ""  # why agents are no like-for-like match for a file's people

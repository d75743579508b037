"""A bandit's data files."""

from reward_lab.engine.data.columns import REWARD
from reward_lab.engine.data.table import Table
from reward_lab.engine.numerics import Array

LAYOUT = (REWARD,)


def decode(table: Table, rows: Array) -> None:
    raise NotImplementedError

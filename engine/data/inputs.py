"""The further columns that a learner reads."""

import numpy as np

from reward_lab.engine.core.errors import listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE
from reward_lab.engine.data.cells import written
from reward_lab.engine.data.questions import NONE, Option, answer
from reward_lab.engine.data.table import TrialTable

REPEATS = 4  # rows for each value, on average, for the values to be codes rather than measurements


def read_input(table: TrialTable, name: str, answered: Array) -> Array:
    """Equations compare an input with the learner's own values, so other codes would mislead."""
    table.cells[name] = table.numbers(name)
    table.labels.pop(name, None)
    values = table.bounded(name, -HUGE, HUGE, answered)
    levels, given = table.layout[name].levels, values[answered]
    if len(levels) < 2 or name in table.guide.codes or np.isin(given, levels).all():
        return values
    found, expected = np.unique(given), listed(map(written, levels))
    is_outside = found[0] < levels[0] or found[-1] > levels[-1]
    are_codes = len(found) <= len(levels) and len(given) >= REPEATS * len(found)
    if are_codes and (is_outside or len(found) == len(levels)):
        texts = list(map(written, found))
        table.refuse(
            answered & ~np.isin(values, levels),
            name,
            f"it holds {listed(texts)}, and the learner's [inputs] has {expected}",
            *table.recodings(name, texts),
            answer("the values are right as they are", Option("code", NONE, name)),
        )
    if is_outside:
        ends = f"'{table.heading(name)}' runs from {found[0]:g} to {found[-1]:g}"
        table.note("Inputs", f"{ends}, and the learner's [inputs] has {expected}", doubtful=True)
    return values

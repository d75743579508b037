"""A matrix of people × trials for each column."""

from collections.abc import Mapping

import numpy as np

from reward_lab.engine.core.dataset import Fact
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import cells_of
from reward_lab.engine.data.columns import PARTICIPANT, TRIAL
from reward_lab.engine.data.sheet import Sheet, check_size, spelling


def wide_sheets(source: str, name: str, arrays: Mapping[str, Array]) -> list[Sheet]:
    """One for each way that the matrices could run, the likelier first. Vectors come last."""
    if not arrays:
        return []
    turned = {key: array.T for key, array in arrays.items()}
    ways = sorted({"row": arrays, "column": turned}.items(), key=lambda way: _shape(way[1]))
    possible = [way for way in ways if _has_people_down(way[1])] or ways
    return [_sheet(source, name, own, line) for line, own in possible]


def _shape(arrays: Mapping[str, Array]) -> tuple[int, ...]:
    return tuple(next(iter(arrays.values())).shape)


def _has_people_down(arrays: Mapping[str, Array]) -> bool:
    """Whether any IDs or trial numbers agree with a row for each person."""
    people, trials = _shape(arrays)
    for key, array in arrays.items():
        is_id, is_trial = (spelling(key) in wanted.spellings for wanted in (PARTICIPANT, TRIAL))
        if array.ndim == 1 and (is_id or is_trial):
            return len(array) == (people if is_id else trials)
        if is_id or is_trial:
            return bool((array[0, 0] == array[0, 1]) == is_id)
    return True


def _sheet(source: str, name: str, arrays: Mapping[str, Array], line: str) -> Sheet:
    people, trials = shape = _shape(arrays)
    check_size(source, people * trials, len(arrays))
    columns = {}
    if not any(spelling(key) in PARTICIPANT.spellings for key in arrays):
        columns["participant"] = cells_of(np.arange(1, people + 1).repeat(trials))
    for key, array in arrays.items():
        is_personal = array.shape == (people,) and not (
            people == trials and spelling(key) in TRIAL.spellings
        )
        whole = np.broadcast_to(array[:, None] if is_personal else array, shape)
        columns[key] = cells_of(whole.ravel())
    # Someone with fewer trials than the rest is padded with NaN.
    given = np.logical_or.reduce([~columns[k].empty() for k, a in arrays.items() if a.ndim == 2])
    kept = np.logical_or.accumulate(given.reshape(shape)[:, ::-1], axis=1)[:, ::-1].ravel()
    meaning = f"each {line} is a person ({people:,} people, {trials:,} trials)"
    return Sheet(
        source,
        list(columns),
        list(columns.values()),
        np.arange(people * trials) + 1,
        f"{name}." * bool(name) + f"{line}s",
        (Fact("Matrices", meaning + ", less empty ones at the end" * (not kept.all())),),
        if_so=meaning,
    ).take(kept)

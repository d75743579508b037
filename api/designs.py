"""Several designs are run one by one, each as it would be alone. Their tables are then joined."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from reward_lab.api.request import Setup
from reward_lab.engine.core.numerics import Array

Table = dict[str, Array]


def per_design(setup: Setup) -> dict[str, Setup]:
    """Return a setup for each design, by its label. With only one, or with data, that is ""."""
    if setup.data:
        return {"": setup}
    experiments = setup.experiment.one_per_design()
    return {label: replace(setup, experiment=one) for label, one in experiments.items()}


def joined(by_design: Mapping[str, Iterable[Table]]) -> Iterator[Table]:
    """Yield the designs' tables in turn, with a `design` column and all of the others' columns."""
    if "" in by_design:
        yield from by_design[""]
        return
    tables = {label: iter(own) for label, own in by_design.items()}
    firsts = {label: next(own) for label, own in tables.items()}
    headings: list[str] = []
    for first in firsts.values():  # a column that is new goes after the one that it followed
        place = 0
        for heading in first:
            if heading not in headings:
                headings.insert(place, heading)
            place = headings.index(heading) + 1
    for label, first in firsts.items():
        for table in itertools.chain([first], tables[label]):
            rows = len(next(iter(table.values())))
            blank = np.full(rows, np.nan)
            own = {
                ("learner_design" if h == "design" else h): table.get(h, blank) for h in headings
            }
            yield {"design": np.full(rows, label, object), **own}

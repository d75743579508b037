"""Fitting, comparing and recovering."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from reward_lab.api.request import Data, Headings, Name, Parameters, noted, prepare
from reward_lab.engine import recover as recovering
from reward_lab.engine.errors import InputError, listed, unknown
from reward_lab.engine.fitting import comparison, report
from reward_lab.engine.fitting import fit as fitting
from reward_lab.engine.fitting.problem import problems
from reward_lab.engine.frames import to_frame


class Recovery(NamedTuple):
    parameters: pd.DataFrame  # correlation, bias, rmse and verdict
    agents: pd.DataFrame  # true and recovered values
    confusion: (
        pd.DataFrame
    )  # agents by the variant simulated (rows) and the one that wins (columns)


def fit(
    scenario: Name,
    data: Data,
    *,
    variants: Sequence[str] = (),
    parameters: Parameters = None,
    prior: bool = False,
    intervals: bool = False,
    columns: Headings = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """One row per person and variant. `parameters` are held fixed."""
    experiment, fixed, people = prepare(scenario, data, parameters, None, None, columns)
    if people is None:
        raise InputError("there is nothing to fit. Pass data.")
    posed = problems(experiment, people, _several(variants), fixed, prior)
    fits = fitting.fit_all(posed, people, intervals, jobs)
    return noted(to_frame([report.fit_columns(posed, people, fits)]), experiment, people)


def compare(fits: pd.DataFrame) -> pd.DataFrame:
    """From the result of `fit`: one row for each variant. `attrs["verdict"]` is a sentence."""
    if absent := {"participant", "variant", *comparison.SCORES} - set(fits):
        raise InputError(f"the fits have no column {listed(sorted(absent))}. Pass what `fit` gave.")
    person = [name for name in ("participant", "file") if name in fits]
    if fits.duplicated([*person, "variant"]).any():
        raise InputError(
            "a person has two fits of one variant. Give each fit its own variant name."
        )
    scores = fits.pivot(index=person, columns="variant", values=list(comparison.SCORES))
    variants = list(fits["variant"].unique())
    by_variant = [scores.xs(name, axis=1, level="variant").to_numpy(float) for name in variants]
    found = comparison.standings(variants, np.stack(by_variant, axis=1))
    frame = pd.DataFrame(found, columns=comparison.Standing._fields)
    frame.attrs["verdict"] = comparison.verdict(found)
    return frame


def recover(
    scenario: Name,
    *,
    variants: Sequence[str] = (),
    parameters: Parameters = None,
    seed: int | None = None,
    agents: int = recovering.AGENTS,
    prior: bool = False,
    criterion: str = "evidence",
    jobs: int | None = None,
) -> Recovery:
    """Simulate `agents` from each variant on the scenario's design, and fit them."""
    if criterion not in recovering.CRITERIA:
        raise unknown("criterion", criterion, recovering.CRITERIA)
    experiment, fixed, _ = prepare(scenario, None, parameters, None, seed, None)
    result = recovering.recover(experiment, _several(variants), fixed, agents, prior, jobs)
    rows, names, counts = result.summary(), list(result.variants), result.confusion[criterion]
    return Recovery(
        pd.DataFrame(rows).assign(verdict=[row.verdict for row in rows]),
        to_frame([result.columns()]),
        pd.DataFrame(counts, names, [*names, comparison.TOO_CLOSE][: counts.shape[1]]),
    )


def _several(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names

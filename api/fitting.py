"""Fitting, comparing and recovering."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from reward_lab.api.request import Data, Headings, Name, Parameters, noted, prepare
from reward_lab.engine import recover as recovering
from reward_lab.engine.errors import InputError
from reward_lab.engine.fitting import fit as fitting
from reward_lab.engine.fitting import report
from reward_lab.engine.frames import to_frame


class Recovery(NamedTuple):
    parameters: pd.DataFrame  # correlation, bias, rmse and verdict
    agents: pd.DataFrame  # true and recovered values
    confusion: pd.DataFrame  # agents by the variant simulated (rows) and best by AIC (columns)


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
    posed = fitting.problems(experiment, people, _several(variants), fixed, prior)
    fits = fitting.fit_all(posed, people, intervals, jobs)
    return noted(to_frame([report.fit_columns(experiment, fits)]), experiment, people)


def compare(fits: pd.DataFrame) -> pd.DataFrame:
    """From the result of `fit`: each variant's mean AIC and BIC, and how many it fits best."""
    if fits.duplicated(["participant", "variant"]).any():
        raise InputError(
            "a person has two fits of one variant. Give each fit its own variant name."
        )
    scores = fits.pivot(index="participant", columns="variant", values=["nll", "aic", "bic"])
    variants = list(fits["variant"].unique())
    by_variant = [scores.xs(name, axis=1, level="variant").to_numpy() for name in variants]
    return pd.DataFrame(report.standings(variants, by_variant))


def recover(
    scenario: Name,
    *,
    variants: Sequence[str] = (),
    parameters: Parameters = None,
    seed: int | None = None,
    agents: int = recovering.AGENTS,
    prior: bool = False,
    jobs: int | None = None,
) -> Recovery:
    """Simulate `agents` from each variant on the scenario's design, and fit them."""
    experiment, fixed, _ = prepare(scenario, None, parameters, None, seed, None)
    result = recovering.recover(experiment, _several(variants), fixed, agents, prior, jobs)
    rows, names = result.summary(), list(result.variants)
    return Recovery(
        pd.DataFrame(rows).assign(verdict=[row.verdict for row in rows]),
        to_frame([result.columns()]),
        pd.DataFrame(result.confusion["aic"], index=names, columns=names),
    )


def _several(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names

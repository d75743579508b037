"""The Python API. Each function answers as the command of the same name does, in DataFrames.

`scenario` is a built-in's name or a TOML file. `data` is a DataFrame, a file or a list of files.
`parameters` is what `--set` takes. How data were read is in a result's `attrs["notes"]`.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from reward_lab.engine import behaviour, checks, runs
from reward_lab.engine import recover as recovering
from reward_lab.engine import sweep as sweeping
from reward_lab.engine.data.reading import checked_mapping
from reward_lab.engine.dataset import Dataset
from reward_lab.engine.errors import InputError, shown
from reward_lab.engine.fitting import fit as fitting
from reward_lab.engine.fitting import report
from reward_lab.engine.frames import from_frame, to_frame
from reward_lab.engine.parameters import Values
from reward_lab.engine.settings import Setup
from reward_lab.scenarios.loading import load

__all__ = [
    "InputError",
    "Recovery",
    "check",
    "compare",
    "fit",
    "recover",
    "run",
    "summary",
    "sweep",
]

Name: TypeAlias = str | Path
Data: TypeAlias = pd.DataFrame | Name | Sequence[Name] | None
Settings: TypeAlias = Mapping[str, object] | None
Headings: TypeAlias = Mapping[str, str] | None


class Recovery(NamedTuple):
    parameters: pd.DataFrame  # correlation, bias, rmse and verdict
    agents: pd.DataFrame  # true and recovered values
    confusion: pd.DataFrame  # agents by the variant simulated (rows) and best by AIC (columns)


def run(
    scenario: Name,
    data: Data = None,
    *,
    parameters: Settings = None,
    preset: str | None = None,
    seed: int | None = None,
    agents: int = 1,
    generate: bool = False,
    columns: Headings = None,
    compiled: bool | None = None,
) -> pd.DataFrame:
    """One row per trial, with every term. With data, replay it, or `generate` on its payouts."""
    setup, _, people = _prepare(scenario, data, parameters, preset, seed, columns, generate)
    anonymous = runs.is_anonymous(setup, people, agents)
    results = runs.run_all(setup, people, agents, generate, compiled)
    return _noted(to_frame(result.columns(anonymous) for result in results), setup, people)


def summary(
    scenario: Name,
    data: Data = None,
    *,
    parameters: Settings = None,
    preset: str | None = None,
    seed: int | None = None,
    agents: int = 1000,
    columns: Headings = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Stay probabilities, learning curves and outcomes: of the people in `data`, or of agents."""
    setup, _, people = _prepare(scenario, data, parameters, preset, seed, columns)
    group = (
        behaviour.of_people(setup, people) if people else behaviour.of_agents(setup, agents, jobs)
    )
    return _noted(to_frame([group.columns()]), setup, people)


def check(
    scenario: Name,
    data: Data = None,
    *,
    parameters: Settings = None,
    preset: str | None = None,
    columns: Headings = None,
) -> pd.DataFrame:
    """Findings: level, title, reason and remedy."""
    setup, _, people = _prepare(scenario, data, parameters, preset, None, columns)
    return _noted(pd.DataFrame(checks.check(setup, people)), setup, people)


def sweep(
    scenario: Name,
    vary: Mapping[str, tuple[float, float, int]],
    data: Data = None,
    *,
    parameters: Settings = None,
    preset: str | None = None,
    seed: int | None = None,
    agents: int = sweeping.AGENTS,
    columns: Headings = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """Each outcome and its standard error, over one or two `name: (low, high, steps)`."""
    setup, _, people = _prepare(scenario, data, parameters, preset, seed, columns)
    for name, span in vary.items():
        if not isinstance(span, tuple | list) or len(span) != 3:
            raise InputError(f"{name}: found {shown(span)}; allowed is (low, high, steps).")
    axes = [sweeping.axis(setup.model, name, *span) for name, span in vary.items()]
    result = sweeping.sweep(setup, axes, people, agents, jobs)
    return _noted(to_frame([result.columns()]), setup, people)


def fit(
    scenario: Name,
    data: Data,
    *,
    variants: Sequence[str] = (),
    parameters: Settings = None,
    prior: bool = False,
    intervals: bool = False,
    columns: Headings = None,
    jobs: int | None = None,
) -> pd.DataFrame:
    """One row per person and variant. `parameters` are held fixed."""
    setup, fixed, people = _prepare(scenario, data, parameters, None, None, columns)
    if people is None:
        raise InputError("there is nothing to fit. Pass data.")
    posed = fitting.problems(setup, people, _several(variants), fixed, prior)
    fits = fitting.fit_all(posed, people, intervals, jobs)
    return _noted(to_frame([report.fit_columns(setup.model, fits)]), setup, people)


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
    parameters: Settings = None,
    seed: int | None = None,
    agents: int = recovering.AGENTS,
    prior: bool = False,
    jobs: int | None = None,
) -> Recovery:
    """Simulate `agents` from each variant on the scenario's design, and fit them."""
    setup, fixed, _ = _prepare(scenario, None, parameters, None, seed, None)
    result = recovering.recover(setup, _several(variants), fixed, agents, prior, jobs)
    rows, names = result.summary(), list(result.variants)
    return Recovery(
        pd.DataFrame(rows).assign(verdict=[row.verdict for row in rows]),
        to_frame([result.columns()]),
        pd.DataFrame(result.confusion["aic"], index=names, columns=names),
    )


def _several(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _prepare(
    name: Name,
    data: Data,
    parameters: Settings,
    preset: str | None,
    seed: int | None,
    columns: Headings,
    generate: bool = False,
) -> tuple[Setup, Values, Dataset | None]:
    scenario, given = load(name).adjusted(preset, parameters or {}, seed)
    mapping = {**scenario.source.columns, **checked_mapping(scenario.model, columns or {})}
    if isinstance(data, pd.DataFrame):
        return scenario.setup, given, from_frame(scenario.setup, data, mapping, generate)[0]
    scenario = scenario.with_source(columns=mapping)
    if data is not None:
        files = [data] if isinstance(data, str | Path) else list(data)
        if not all(isinstance(file, str | Path) for file in files):
            raise InputError(
                "data must be one DataFrame (see pd.concat), a file, or a list of files."
            )
        scenario = scenario.with_files(files)
    return scenario.setup, given, scenario.narrowed(scenario.read_data(generate))


def _noted(frame: pd.DataFrame, setup: Setup, data: Dataset | None) -> pd.DataFrame:
    frame.attrs["notes"] = checks.notices(setup, data)
    return frame

"""These are the public functions of `reward_lab.api`.

Each builds a request from its arguments, calls the operation that the command calls, and returns
the result as DataFrames or as a figure. Those for a whole group are in `group_frames`.
"""

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Unpack

import numpy as np
import pandas as pd

from reward_lab.api import fitting, running
from reward_lab.api.figures import as_figure
from reward_lab.api.fitting import FitRequest, RecoverRequest
from reward_lab.api.methods import methods_paragraph
from reward_lab.api.record import fit_record
from reward_lab.api.request import (
    Data,
    ModelKeywords,
    Name,
    Setup,
    SetupKeywords,
    Table,
    as_list,
    load_design,
    load_setup,
)
from reward_lab.api.running import ExplainRequest, RunRequest, SweepRequest, Varied
from reward_lab.api.scoring import load_request, scorecard
from reward_lab.api.spelling import public
from reward_lab.charts.recovery import recovery_picture
from reward_lab.engine.core.errors import InputError, listed, shown
from reward_lab.engine.core.export import to_frame
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.inference.behaviour_check import behaviour_check_columns
from reward_lab.engine.inference.comparison import SCORES, TOO_CLOSE, Standing, standings
from reward_lab.engine.inference.recovery import RecoveryStudy
from reward_lab.scenarios.learners import showing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

AGENTS_IN_A_SUMMARY = 1000


@public
def run(
    scenario: Name,
    data: Data = None,
    *,
    agents: int = 1,
    generate: bool = False,
    fits: Table | None = None,
    variant: str | None = None,
    compiled: bool | None = None,
    steps: bool = False,
    jobs: int | None = None,
    **keywords: Unpack[SetupKeywords],
) -> pd.DataFrame:
    """Return one row for each trial, with every term of the learner's equations.

    With data, their choices are replayed, or with `generate` agents choose on the same payouts.
    With `fits`, each person has their own estimates, under `variant` or else the table's first.
    With `steps`, there is a row for each time step of each trial.
    """
    setup = load_setup(scenario, data, keywords, generate)
    request = RunRequest(setup, agents, generate, fits, variant, jobs, compiled, steps)
    result = running.run(request)
    return with_notes(to_frame(result.trial_tables()), setup, result.notes)


@public
def summary(
    scenario: Name,
    data: Data = None,
    *,
    agents: int | None = None,
    jobs: int | None = None,
    **keywords: Unpack[SetupKeywords],
) -> pd.DataFrame:
    """Return stay probabilities, learning curves and outcomes, with their standard errors.

    They are those of the people in `data`, or else of `agents` agents, by default 1,000.
    """
    setup = load_setup(scenario, data, keywords)
    if setup.data is None and agents is None:
        agents = AGENTS_IN_A_SUMMARY
    result = running.run(RunRequest(setup, agents, jobs=jobs))
    return with_notes(to_frame(result.summary_tables()), setup)


@public
def measures(scenario: Name, data: Data, **keywords: Unpack[SetupKeywords]) -> pd.DataFrame:
    """Return each person's nll at the given parameter values, and their behavioural measures."""
    setup = load_setup(scenario, data, keywords)
    setup.require_choices()
    result = running.run(RunRequest(setup))
    return with_notes(to_frame([result.likelihoods | result.measures]), setup)


@public
def plot_run(
    scenario: Name,
    data: Data = None,
    *,
    agents: int = 1,
    jobs: int | None = None,
    panel: str | None = None,
    **keywords: Unpack[SetupKeywords],
) -> "Figure":
    """Draw the first agent or person trial by trial and, with choices, how all of them behaved."""
    request = RunRequest(load_setup(scenario, data, keywords), agents, jobs=jobs)
    return as_figure(running.run(request).picture(panel), panel)


@public
def explain(
    scenario: Name,
    data: Data = None,
    *,
    trial: int | None = None,
    time: int | None = None,
    **keywords: Unpack[SetupKeywords],
) -> pd.DataFrame:
    """Return the row of one trial, or of one of its time steps, for the first agent or person."""
    setup = load_setup(scenario, data, keywords)
    explanations = running.explain(ExplainRequest(setup, trial, time))
    return with_notes(to_frame(running.explained_rows(explanations)), setup)


@public
def check(scenario: Name, data: Data = None, **keywords: Unpack[SetupKeywords]) -> pd.DataFrame:
    """Return the findings about the settings and the data: level, title, reason and remedy."""
    setup = load_setup(scenario, data, keywords)
    return with_notes(pd.DataFrame(running.check(setup), columns=Finding._fields), setup)


@public
def sweep(
    scenario: Name,
    vary: Mapping[str, tuple[float, float, int]],
    data: Data = None,
    *,
    agents: int | None = None,
    jobs: int | None = None,
    **keywords: Unpack[SetupKeywords],
) -> pd.DataFrame:
    """Return each outcome and its standard error, over one or two `name: (low, high, steps)`.

    Each cell replays the people in `data`, or else simulates `agents` agents, by default 1,000.
    """
    setup = load_setup(scenario, data, keywords)
    request = SweepRequest(setup, _varied(vary), agents=agents, jobs=jobs)
    return with_notes(to_frame(running.sweep_tables(running.sweep_each_design(request))), setup)


@public
def plot_sweep(
    scenario: Name,
    vary: Mapping[str, tuple[float, float, int]],
    data: Data = None,
    *,
    outcome: str | None = None,
    agents: int | None = None,
    jobs: int | None = None,
    **keywords: Unpack[SetupKeywords],
) -> "Figure":
    """Draw one outcome of `sweep`, as a line across one parameter or a heat map across two."""
    setup = load_setup(scenario, data, keywords)
    request = SweepRequest(setup, _varied(vary), outcome, agents=agents, jobs=jobs)
    return as_figure(running.sweeps_picture(running.sweep_each_design(request)))


def _varied(vary: Mapping[str, tuple[float, float, int]]) -> list[Varied]:
    if not isinstance(vary, Mapping):
        raise InputError(f"--vary: found {shown(vary)}; allowed is {{name: (low, high, steps)}}.")
    for name, span in vary.items():
        if not isinstance(span, tuple | list) or len(span) != 3:
            raise InputError(f"--vary {name}: found {shown(span)}; allowed is (low, high, steps).")
    return [Varied(name, *span) for name, span in vary.items()]


@public
def effects(file: Name | None = None, **keywords: Unpack[ModelKeywords]) -> pd.DataFrame:
    """Return the size of each classic effect for each learner, and whether the learner shows it.

    `share` is the part of its parameter space that does. The effects are those of `file`, or else
    the built-in ones. Without `learner`, all the built-in conditioning learners are scored.
    """
    setup, request = load_request(file, keywords)
    card = scorecard(request)
    return with_notes(to_frame([card.table()]), setup, card.notes)


@public
def plot_effects(file: Name | None = None, **keywords: Unpack[ModelKeywords]) -> "Figure":
    """Draw the scorecard of `effects`."""
    _, request = load_request(file, keywords)
    return as_figure(scorecard(request).picture())


@public
def show(learner: Name, *, python: bool = False) -> str:
    """Return a learner's file or, with `python`, its likelihood as a stand-alone NumPy program."""
    return showing.as_python(learner) if python else showing.as_file(learner)


@public
def fit(
    scenario: Name,
    data: Data,
    *,
    variants: str | Sequence[str] = (),
    prior: bool = False,
    intervals: bool = False,
    jobs: int | None = None,
    **keywords: Unpack[SetupKeywords],
) -> pd.DataFrame:
    """Return one row of estimates for each person and variant. `parameters` are held fixed.

    `attrs["bounds_and_priors"]` says what was assumed, and `attrs["warnings"]` what to doubt.
    `attrs["record"]` has what is needed to run it again, and `attrs["methods"]` is a paragraph.
    """
    setup = load_setup(scenario, data, keywords)
    request = FitRequest(setup, as_list(variants), prior=prior, intervals=intervals, jobs=jobs)
    result = fitting.fit(request)
    warn(result.conflicts())
    frame = with_notes(to_frame([result.estimates]), setup)
    frame.attrs["bounds_and_priors"] = [
        str(row) for row in fitting.distinct_bounds_and_priors(result.study)
    ]
    frame.attrs["warnings"] = [
        f"{variant}: {finding.title}."
        for variant, findings in result.warnings().items()
        for finding in findings
    ]
    frame.attrs["record"] = record = fit_record(request, result, command=None)
    frame.attrs["methods"] = methods_paragraph(result.study, record)
    return frame


def warn(messages: Sequence[str]) -> None:
    for message in messages:
        # Above this frame are the public function, its wrapper `public`, and then the caller.
        warnings.warn(message, stacklevel=4)


@public
def compare(fits: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each variant in the result of `fit`. `attrs["verdict"]` is a sentence."""
    return comparison_frame(_standings(fits))


def _standings(fits: pd.DataFrame) -> list[Standing]:
    if "log_predictive" not in fits:  # earlier releases did not write it; the evidence then leads
        fits = fits.assign(log_predictive=np.nan)
    if absent := {"participant", "variant", *SCORES} - set(fits):
        raise InputError(f"the fits have no column {listed(sorted(absent))}. Pass what `fit` gave.")
    person = [name for name in ("participant", "file") if name in fits]
    if fits.duplicated([*person, "variant"]).any():
        raise InputError(
            "a person has two fits of one variant. Give each fit its own variant name."
        )
    scores = fits.pivot(index=person, columns="variant", values=list(SCORES))
    variants = list(fits["variant"].unique())
    by_variant = [scores.xs(name, axis=1, level="variant").to_numpy(float) for name in variants]
    return standings(variants, np.stack(by_variant, axis=1))


def comparison_frame(standings: Sequence[Standing]) -> pd.DataFrame:
    frame = to_frame([fitting.comparison_columns(standings)])
    frame.attrs["verdict"] = fitting.comparison_verdict(standings)
    return frame


@public
def check_fits(
    scenario: Name, data: Data, fits: Table, **keywords: Unpack[SetupKeywords]
) -> pd.DataFrame:
    """Return the people's measures beside each variant's, and whether the variant misses them."""
    saved = fitting.review_fits(load_setup(scenario, data, keywords), fits)
    return to_frame([behaviour_check_columns(saved.behaviour_checks())])


@public
def plot_fit(
    scenario: Name,
    data: Data,
    fits: pd.DataFrame,
    *,
    panel: str | None = None,
    **keywords: Unpack[SetupKeywords],
) -> "Figure":
    """Draw the result of `fit`: any comparison, the estimates, and the model beside the people."""
    saved = fitting.review_fits(load_setup(scenario, data, keywords), fits)
    return as_figure(saved.picture(_standings(fits)), panel)


class _RecoveryFrames(NamedTuple):
    parameters: pd.DataFrame
    agents: pd.DataFrame
    confusion: pd.DataFrame


class Recovery(_RecoveryFrames):
    """A recovery holds the three DataFrames that `recover` found.

    parameters: how well each parameter was recovered.
    agents: each agent's true and recovered values.
    confusion: agents counted by the variant simulated (rows) and the winner (columns).
    """

    _study: RecoveryStudy

    @property
    def verdicts(self) -> dict[str, str]:
        """Return what `fit` would conclude about the agents of each true variant."""
        return fitting.recovery_verdicts(self._study)

    def figure(self, panel: str | None = None) -> "Figure":
        return as_figure(recovery_picture(self._study), panel)


@public
def recover(
    scenario: Name,
    *,
    variants: str | Sequence[str] = (),
    agents: int | None = None,
    prior: bool = False,
    fits: Table | None = None,
    group: bool = False,
    criterion: str | None = None,
    jobs: int | None = None,
    **keywords: Unpack[ModelKeywords],
) -> Recovery:
    """Simulate `agents` agents from each variant, by default 100, and fit them.

    With `fits`, the true values are those people's. `criterion` chooses the confusion matrix:
    "predictive", "evidence", "aic" or "bic". By default it is the score that `fit` would lead with.
    """
    request = RecoverRequest(
        load_design(scenario, keywords),
        as_list(variants),
        agents,
        prior=prior,
        fits=fits,
        group=group,
        criterion=criterion,
        jobs=jobs,
    )
    study = fitting.recover(request)
    counts = study.confusion[criterion or next(iter(study.confusion))]
    winners = [*study.variants, TOO_CLOSE][: counts.shape[1]]  # not every criterion has ties
    recovery = Recovery(
        parameters=to_frame([study.summary_columns()]),
        agents=to_frame([study.columns()]),
        confusion=pd.DataFrame(counts, index=list(study.variants), columns=winners),
    )
    recovery._study = study
    return recovery


def with_notes(frame: pd.DataFrame, setup: Setup, more: Sequence[str] = ()) -> pd.DataFrame:
    frame.attrs["notes"] = [*setup.notes, *more]
    return frame

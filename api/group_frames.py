"""These are the public functions of `reward_lab.api` that are about a whole group."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import pandas as pd

from reward_lab.api import fitting, planning
from reward_lab.api.dataframes import comparison_frame, warn, with_notes
from reward_lab.api.figures import as_figure
from reward_lab.api.fitting import FitRequest, FitResult
from reward_lab.api.methods import methods_paragraph
from reward_lab.api.record import fit_record
from reward_lab.api.request import Data, ModelKeywords, Name, SetupKeywords, Table, as_list
from reward_lab.api.spelling import public
from reward_lab.charts.planning import plan_picture
from reward_lab.engine.checks.assumptions import BoundsAndPrior
from reward_lab.engine.core.export import as_columns, to_frame
from reward_lab.engine.core.files import write_bytes
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.inference.behaviour_check import behaviour_check_columns
from reward_lab.engine.inference.group import report as group_report
from reward_lab.engine.inference.group.fit import MINUTES
from reward_lab.engine.inference.group.sentences import sentences
from reward_lab.engine.inference.planning.plan import Plan as PlanResult

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Group:
    """A group holds what `fit_group` found. Its sentences and draws are the first variant's.

    summary: a DataFrame of the group's centre and spread for each parameter.
    people: a DataFrame of each person's estimates, as `fit` gives them.
    comparison: a DataFrame of the variants, as `compare` gives it.
    warnings: a DataFrame of the reasons to doubt the estimates.
    bounds_and_priors: a DataFrame of each free parameter's, which says which were assumed.
    sentences: the main results in words.
    converged: whether the sampler converged for every variant.
    record: a dict of what is needed to run the fit again.
    methods: a paragraph for a paper, which is written from that record.
    """

    def __init__(self, request: FitRequest, result: FitResult) -> None:
        study, setup = result.study, request.setup
        self._result, self._first = result, study.groups[0]
        self.summary = to_frame([group_report.summary_columns(study.groups)])
        self.people = with_notes(to_frame([result.estimates]), setup)
        self.comparison = comparison_frame(study.standings)
        self.sentences = sentences(self._first)
        self.converged = not any(group.not_converged for group in study.groups)
        self.warnings = _by_variant(Finding._fields, result.warnings())
        self.bounds_and_priors = _by_variant(BoundsAndPrior._fields, result.bounds_and_priors())
        self.record = fit_record(request, result, command=None)
        self.methods = methods_paragraph(study, self.record)

    def __repr__(self) -> str:
        titles = [f"{finding.title}." for finding in group_report.findings(self._first)]
        return "\n".join([*self._result.conflicts(), *titles, *self.sentences])

    @property
    def draws(self) -> pd.DataFrame:
        """Return one row for each chain, draw, group, parameter and term."""
        return to_frame(group_report.draw_columns(self._first))

    @property
    def behaviour(self) -> pd.DataFrame:
        """Return the people's measures beside each variant's, as `check_fits` does."""
        return to_frame([behaviour_check_columns(self._result.behaviour_checks)])

    def figure(self, panel: str | None = None) -> "Figure":
        return as_figure(self._result.picture(), panel)

    @public
    def save_draws(self, file: Name, overwrite: bool = False) -> None:
        """Write the draws as netCDF, for `arviz.from_netcdf` and then `arviz.loo`."""
        write_bytes(Path(file), [self._result.draws_as_netcdf()], overwrite)


@public
def fit_group(
    scenario: Name,
    data: Data,
    *,
    by: str | Sequence[str] | None = None,
    within: str | None = None,
    contrasts: str | Sequence[str] = (),
    people: Table | None = None,
    variants: str | Sequence[str] = (),
    minutes: float = MINUTES,
    jobs: int | None = None,
    **keywords: Unpack[SetupKeywords],
) -> Group:
    """Fit a hierarchical model to the whole group, for at most `minutes`.

    `by` is "file", or a column of the data or of `people`, a table with a row for each person. In a
    list, each is adjusted for the others. `within` is "file" or a column of conditions that the
    same people did. `contrasts` are expressions in the parameters, such as "w_high - w_low".
    """
    setup = fitting.load_study(scenario, data, keywords, as_list(by), within)
    request = FitRequest(
        setup,
        as_list(variants),
        group=True,
        by=as_list(by),
        contrasts=as_list(contrasts),
        people=people,
        minutes=minutes,
        jobs=jobs,
    )
    result = fitting.fit(request)
    warn(result.conflicts())
    group = Group(request, result)
    if not group.converged:
        warn(["The sampler did not converge: see the result's `warnings`."])
    return group


def _by_variant(
    fields: Sequence[str], rows: Mapping[str, Sequence[Sequence[object]]]
) -> pd.DataFrame:
    named = [(variant, *row) for variant, own_rows in rows.items() for row in own_rows]
    return to_frame([as_columns(("variant", *fields), named)])


class Plan:
    """A plan holds what `plan` found.

    power: a DataFrame with a row for each scenario, number of trials and number of people.
    needed: a DataFrame of the people that 80% power needs, and that perfect measurement would.
    warnings: a DataFrame of the reasons to doubt the plan.
    sentences: the answer in words.
    assumptions: what was looked for, and where the people came from.
    """

    def __init__(self, result: PlanResult) -> None:
        self._result = result
        self.power = to_frame([result.columns()])
        self.needed = to_frame([result.needed_columns()])
        self.warnings = pd.DataFrame(result.findings(), columns=Finding._fields)
        self.sentences, self.assumptions = result.sentences(), result.assumptions()

    def __repr__(self) -> str:
        titles = [f"{title}." for title in self.warnings["title"]]
        return "\n".join([*self.sentences, *self.assumptions, *titles])

    def figure(self) -> "Figure":
        return as_figure(plan_picture(self._result))


@public
def plan(
    scenario: Name | Sequence[Name],
    difference: Mapping[str, float],
    *,
    within: bool = False,
    spread: float | None = None,
    people: int | Sequence[int] = (),
    variant: str | None = None,
    fits: Table | None = None,
    jobs: int | None = None,
    **keywords: Unpack[ModelKeywords],
) -> Plan:
    """Return the power to find a difference, such as {"alpha": 0.12}, between two groups.

    With `within`, the same people do two conditions, and `spread` is the standard deviation of
    their changes. `people` are sizes of a group. `scenario` and `trials` can be lists, which give a
    curve for each. With `fits`, the people are like those in that table.
    """
    lengths = as_list(keywords.pop("trials", None))
    request = planning.PlanRequest(
        planning.load_designs(as_list(scenario), keywords),
        difference,
        within=within,
        spread=spread,
        people=as_list(people),
        trials=lengths,
        variant=variant,
        fits=fits,
        jobs=jobs,
    )
    return Plan(planning.plan(request))

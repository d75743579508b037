"""Each free parameter's bounds and prior, and which of them are assumed.

What a learner's file or a scenario states is used as it stands. What they leave out must be too
weak to overrule the data:

    valid range       assumed bounds                assumed prior
    0 to 1            0 to 1                        beta(2, 2)
    within −1 to 1    the range                     uniform
    whole numbers     the slider's ends             uniform
    any other         ±100 sizes, within the range  Cauchy, with a scale of 2.5 sizes

A parameter's size is measured from the data by `inference.people.pooled`. The Cauchy prior is the
weakly informative default of Gelman, Jakulin, Pittau & Su (2008).
"""

from collections.abc import Iterable
from typing import NamedTuple

from reward_lab.engine.checks.probing import unused_parameters
from reward_lab.engine.core.dataset import Dataset, Scale
from reward_lab.engine.core.findings import Finding
from reward_lab.engine.core.parameters import (
    ANY_NUMBER,
    HUGE,
    ZERO_TO_ONE,
    Parameter,
    Range,
    clipped,
)
from reward_lab.engine.core.priors import Prior, short_number
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.model import Model

BOUNDS_IN_SIZES = 100
PRIOR_SCALE_IN_SIZES = 2.5
RATES_PRIOR = Prior("beta", (2, 2))
NOTE_TITLE = "Bounds and priors of the free parameters"


class ParameterSize(NamedTuple):
    """A parameter's order of magnitude: its values lie a few `scale`s from `centre`."""

    centre: float
    scale: float


class BoundsAndPrior(NamedTuple):
    """One free parameter's bounds and prior in words."""

    parameter: str
    bounds: str
    bounds_assumed: bool
    prior: str
    prior_assumed: bool

    def __str__(self) -> str:
        bounds = f"{self.bounds} (assumed)" if self.bounds_assumed else self.bounds
        prior = f"{self.prior} (assumed)" if self.prior_assumed else self.prior
        return f"{self.parameter}: bounds {bounds}; prior {prior}."


def needs_size(experiment: Experiment, parameter: Parameter, scale: Scale) -> bool:
    """Return whether a fit must measure the parameter's size, to assume its bounds or a prior."""
    lacks_bounds = experiment.stated_bounds(parameter, scale) is None
    lacks_a_prior = parameter.prior is None or not states_group_prior(parameter)
    return parameter.is_wide and (lacks_bounds or lacks_a_prior)


def states_group_prior(parameter: Parameter) -> bool:
    """Return whether the file gives a group fit's prior, directly or by a `prior` that suits it.

    A normal prior suits a range with no end, and a gamma prior suits a range with one.
    """
    if parameter.integer:
        return False
    if parameter.group_prior:
        return True
    if parameter.prior is None or not parameter.is_endless:
        return False
    return parameter.prior.distribution == ("normal" if parameter.valid == ANY_NUMBER else "gamma")


def fit_bounds(
    experiment: Experiment, parameter: Parameter, scale: Scale, size: ParameterSize | None
) -> Range:
    """Return the stated bounds, or else the assumed ones."""
    if bounds := experiment.stated_bounds(parameter, scale):
        return bounds
    if size is None:
        return experiment.slider_ends(parameter, scale)
    reach = BOUNDS_IN_SIZES * size.scale
    low, high = size.centre - reach, size.centre + reach
    if prior := experiment.stated_prior(parameter, scale):  # it must not be cut off either
        low, high = min(low, prior.mode - reach), max(high, prior.mode + reach)
    return clipped(low, parameter.valid), clipped(high, parameter.valid)


def fit_prior(
    experiment: Experiment, parameter: Parameter, scale: Scale, size: ParameterSize | None
) -> Prior:
    """Return the stated prior of one person's value, or else the assumed one."""
    if prior := experiment.stated_prior(parameter, scale):
        return prior
    if size:
        return Prior("cauchy", (size.centre, PRIOR_SCALE_IN_SIZES * size.scale))
    if parameter.valid == ZERO_TO_ONE and not parameter.integer:
        return RATES_PRIOR
    return Prior("uniform")


def range_text(ends: Range) -> str:
    """Return a range in words, such as "0 to 20" or "0 to inf"."""
    low, high = ends
    return (
        f"{'-inf' if low <= -HUGE else short_number(low)} to "
        f"{'inf' if high >= HUGE else short_number(high)}"
    )


def in_words(
    experiment: Experiment, parameter: Parameter, scale: Scale, size: ParameterSize | None = None
) -> BoundsAndPrior:
    """Describe a parameter's bounds and prior. Before a fit, its size is not yet known."""
    bounds_assumed = experiment.stated_bounds(parameter, scale) is None
    prior_assumed = experiment.stated_prior(parameter, scale) is None
    bounds = range_text(fit_bounds(experiment, parameter, scale, size))
    prior = str(fit_prior(experiment, parameter, scale, size))
    if size is None and parameter.is_wide:
        if bounds_assumed:
            bounds = "scaled to the data"
        if prior_assumed:
            prior = "cauchy, scaled to the data"
    return BoundsAndPrior(parameter.name, bounds, bounds_assumed, prior, prior_assumed)


def as_note(rows: Iterable[BoundsAndPrior]) -> list[Finding]:
    """Return a note with a line for each parameter, or nothing if there is no parameter."""
    rows = list(rows)
    remedy = ""
    if any(row.bounds_assumed or row.prior_assumed for row in rows):
        remedy = "To replace what is assumed, give range, bounds or prior in the learner's file."
    return [Finding("note", NOTE_TITLE, "\n".join(map(str, rows)), remedy)] if rows else []


def usually_free(experiment: Experiment, model: Model) -> list[Parameter]:
    """Return the parameters that a fit of the learner's default variant estimates."""
    if not experiment.task.choice_stages:
        return []
    variant, without_effect = model.learner.variant(), unused_parameters(experiment)
    free = []
    for parameter in model.parameters:
        low, high = experiment.slider_ends(parameter, model.scale)
        is_held = low == high or parameter.own_name in (*variant.fixed, *variant.tied)
        if parameter.fitted and not is_held and parameter.name not in without_effect:
            free.append(parameter)
    return free


def before_a_fit(experiment: Experiment, data: Dataset | None = None) -> list[BoundsAndPrior]:
    """Describe the bounds and priors that a fit of each learner would use."""
    return [
        in_words(experiment, parameter, model.scale)
        for model in experiment.models(data)
        for parameter in usually_free(experiment, model)
    ]

"""A centre is a quantity's value for the median person. It has draws for any kind of person."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.contrasts import Contrast
from reward_lab.engine.inference.group.design import Cell, Comparison, Design
from reward_lab.engine.inference.group.hierarchy import WHOLE, Link


@dataclass(frozen=True, eq=False)
class ParameterCentre:
    """A parameter's value for the median person. For a whole number, it is the mean."""

    design: Design
    link: Link
    coefficients: Array  # [level and then differences, column, chain, draw]: see `Design.weights`

    def linear(self, cell: Cell) -> Array:
        """Return [chain, draw] on the scale on which slopes are straight, which is the link's."""
        rows, columns = self.coefficients.shape[:2]
        return np.tensordot(self.design.weights(cell)[:rows, :columns], self.coefficients)

    def at(self, cell: Cell) -> Array:
        """Return [chain, draw] in the parameter's own units."""
        return self.link.value(self.linear(cell))

    def depends_on(self, predictor: str) -> bool:
        """Return whether the model lets it change with this predictor."""
        separate = self.design.separate
        return self.link.kind != WHOLE or (separate is not None and separate.name == predictor)


@dataclass(frozen=True, eq=False)
class ContrastCentre:
    """A contrast of the parameters' centres."""

    contrast: Contrast
    parameters: Mapping[str, ParameterCentre]

    def at(self, cell: Cell) -> Array:
        """Return [chain, draw]. An operand that names its own group or condition keeps it."""
        operands = self.contrast.operands
        return self.contrast.value(
            [self.parameters[one.parameter].at({**cell, **one.cell}) for one in operands]
        )

    linear = at  # a contrast has no link

    def depends_on(self, predictor: str) -> bool:
        """Return whether some operand changes with this predictor."""
        return any(
            predictor not in one.cell and self.parameters[one.parameter].depends_on(predictor)
            for one in self.contrast.operands
        )


Centre: TypeAlias = ParameterCentre | ContrastCentre


def applies(centre: Centre, comparison: Comparison) -> bool:
    """Return whether a centre can differ in the way that this comparison asks about."""
    names = [comparison.predictor.name, *(comparison.among or ())]
    if comparison.of:
        names.append(comparison.of.predictor.name)
    return all(map(centre.depends_on, names))


def two_sides(centre: Centre, comparison: Comparison, linear: bool = False) -> tuple[Array, Array]:
    """Return the draws at a comparison's two values. In an interaction, each is an effect."""

    def at(value: str | float) -> Array:
        cell = {**(comparison.among or {}), comparison.predictor.name: value}
        if comparison.of:
            first, second = two_sides(centre, comparison.of._replace(among=cell), linear)
            return np.asarray(second - first)
        return centre.linear(cell) if linear else centre.at(cell)

    return at(comparison.first), at(comparison.second)


def correlated(
    centres: Mapping[str, ParameterCentre], people: Mapping[str, Array]
) -> dict[str, ParameterCentre]:
    """Return the centres with draws that move together as far as the people's values do.

    The group model takes the parameters as independent. But if people with a high w_low also have
    a high w_high, a sample that is too high in one is too high in both, and their difference is
    known better than either. So the draws get a linear map that keeps each one's mean and variance,
    and adds the covariance Σ ÷ n, as in a paired t-test. Σ is the people's covariance.

    `people` has the continuous parameters' z, as [level and then differences, draw, person].
    """
    names = [name for name in centres if name in people]
    if len(names) < 2:
        return dict(centres)
    design = centres[names[0]].design
    coefficients = np.array([centres[name].coefficients for name in names])
    z = np.array([people[name] for name in names])
    sizes = [len(cohort.visits) for cohort in design.cohorts]
    own_z = np.split(z, np.cumsum(sizes)[:-1], axis=-1)
    for row, column in np.ndindex(coefficients.shape[1:3]):
        place = column if design.separate else 0
        covariance = _covariance_of_means(own_z[place][:, row], design.cohorts[place].covariates)
        np.fill_diagonal(covariance, 0)
        coefficients[:, row, column] = _with_covariance(coefficients[:, row, column], covariance)
    pairs = zip(names, coefficients, strict=True)
    return {**centres, **{name: replace(centres[name], coefficients=own) for name, own in pairs}}


def _covariance_of_means(z: Array, covariates: Array) -> Array:
    """Return Σ ÷ n from z as [parameter, draw, person]. Σ is of what the covariates leave."""
    _, draws, people = z.shape
    predictors = np.column_stack([np.ones(people), covariates])
    residuals = (z - z @ predictors @ np.linalg.pinv(predictors)).reshape(len(z), -1)
    freedom = people - np.linalg.matrix_rank(predictors)
    return np.asarray(residuals @ residuals.T / (draws * freedom * people))


def _with_covariance(draws: Array, added: Array) -> Array:
    """Return [parameter, chain, draw], mapped so that `added` is added to their covariance."""
    flat = draws.reshape(len(draws), -1)
    mean, sd = flat.mean(axis=1, keepdims=True), flat.std(axis=1, keepdims=True)
    scores = (flat - mean) / sd
    before = np.corrcoef(scores)
    after = before + added / (sd * sd.T)
    return np.asarray(mean + sd * (_power(after, 0.5) @ _power(before, -0.5) @ scores)).reshape(
        draws.shape
    )


def _power(matrix: Array, exponent: float) -> Array:
    sizes, axes = np.linalg.eigh(matrix)
    return np.asarray(axes * sizes.clip(1e-9) ** exponent @ axes.T)

"""This module writes a group fit's draws as a netCDF file that ArviZ opens."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.design import EVERYONE
from reward_lab.engine.inference.group.leaving_out import log_likelihoods
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.people.problem import Problem
from reward_lab.engine.inference.people.report import heading


def as_netcdf(fit: GroupFit, problem: Problem, data: Dataset, jobs: int | None = None) -> bytes:
    """Return the draws as a netCDF file that ArviZ opens.

    Its section `posterior` has each term, with an axis for the groups if there are several.
    `log_likelihood` has each person's, for leave-one-out cross-validation. `people` has each
    person's parameters, of which fewer draws are kept.
    """
    import h5netcdf

    buffer = io.BytesIO()
    with h5netcdf.File(buffer, "w") as file:
        _write_terms(file, fit)
        _write_log_likelihoods(file, fit, data, log_likelihoods(fit, problem, data, jobs))
        chains, draws, _ = next(iter(fit.people_draws.values())).shape
        axes = {"chain": range(chains), "draw": range(draws), "participant": fit.people}
        people = _new_section(file, "people", axes)
        for name, values in fit.people_draws.items():
            people.create_variable(heading(name), tuple(axes), data=values)
    return buffer.getvalue()


def _write_log_likelihoods(file: Any, fit: GroupFit, data: Dataset, values: Array) -> None:
    """Write [chain, draw, person]. A person's conditions are left out together, so are summed."""
    names = [visit.person for visit in data.visits] or data.people
    places = np.concatenate([cohort.visits.max(axis=1) for cohort in fit.design.cohorts])
    chains, draws, _ = values.shape
    people = [names[place] for place in np.sort(places)]
    axes = {"chain": range(chains), "draw": range(draws), "participant": people}
    section = _new_section(file, "log_likelihood", axes)
    section.create_variable("choices", tuple(axes), data=values[..., places.argsort()])


def _write_terms(file: Any, fit: GroupFit) -> None:
    """Write a variable for each parameter and term, with an axis for its groups if it has any."""
    by_term: dict[tuple[str, str], dict[str, Array]] = {}
    for key, values in fit.draws.items():
        by_term.setdefault((key.parameter, key.term), {})[key.group] = values
    chains, draws = next(iter(fit.draws.values())).shape
    axes: dict[str, Sequence[object]] = {"chain": range(chains), "draw": range(draws)}
    # A variable's name cannot hold an expression, which may have a slash in it.
    stems = {text: f"contrast_{number}" for number, text in enumerate(fit.contrasts, 1)}
    variables = []
    for (parameter, term), by_group in by_term.items():
        name = f"{stems.get(parameter, parameter)}_{term}".removesuffix("_contrast")
        values, dimensions = np.stack(list(by_group.values()), axis=2), ["chain", "draw"]
        if list(by_group) == [EVERYONE]:
            values = values[..., 0]
        else:
            dimensions.append(_axis_for(axes, term, list(by_group)))
        variables.append((name, dimensions, values, parameter))
    posterior = _new_section(file, "posterior", axes)
    posterior.attrs.update(inference_library="reward-lab", variant=fit.variant)
    for name, dimensions, values, parameter in variables:
        variable = posterior.create_variable(name, tuple(dimensions), data=values)
        if parameter in stems:
            variable.attrs["expression"] = parameter


def _axis_for(axes: dict[str, Sequence[object]], term: str, groups: list[str]) -> str:
    """Return the axis that has these groups, after adding it to `axes` if there is none."""
    for name, labels in axes.items():
        if labels == groups:
            return name
    name = {"centre": "group", "difference": "other_group"}.get(term, f"{term}_group")
    while name in axes:
        name += "_"
    axes[name] = groups
    return name


def _new_section(file: Any, name: str, axes: Mapping[str, Sequence[object]]) -> Any:
    """Add a netCDF group whose axes have these labels, and return it."""
    import h5py

    section = file.create_group(name)
    section.dimensions = {axis: len(labels) for axis, labels in axes.items()}
    for axis, labels in axes.items():
        kind = int if isinstance(labels, range) else h5py.string_dtype()
        section.create_variable(axis, (axis,), kind)[:] = np.array(labels, kind)
    return section

"""A group fit's draws as the netCDF file that ArviZ opens."""

import io

import numpy as np

from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.people.report import heading


def as_netcdf(fit: GroupFit) -> bytes:
    """`posterior` has each term, with a `group` axis if there are several.

    `people` has each person's draws, of which fewer are kept.
    """
    import h5netcdf
    import h5py

    buffer, groups = io.BytesIO(), [cohort.name for cohort in fit.cohorts]
    with h5netcdf.File(buffer, "w") as file:

        def section(name: str, **axes: list[str] | range) -> h5netcdf.Group:
            made = file.create_group(name)
            made.dimensions = {axis: len(labels) for axis, labels in axes.items()}
            for axis, labels in axes.items():
                kind = int if isinstance(labels, range) else h5py.string_dtype()
                made.create_variable(axis, (axis,), kind)[:] = np.array(labels, kind)
            return made

        chains, length = next(iter(fit.draws.values())).shape
        more = {"group": groups, "other_group": groups[1:]} if len(groups) > 1 else {}
        posterior = section("posterior", chain=range(chains), draw=range(length), **more)
        posterior.attrs.update(inference_library="reward-lab", variant=fit.variant)
        for parameter, term in dict.fromkeys(key[1:] for key in fit.draws):
            own = [draws for key, draws in fit.draws.items() if key[1:] == (parameter, term)]
            axis = ("other_group" if term == "difference" else "group",) if more else ()
            values = np.stack(own, axis=2) if more else own[0]
            posterior.create_variable(f"{parameter}_{term}", ("chain", "draw", *axis), data=values)
        length = next(iter(fit.own_draws.values())).shape[1]
        people = section(
            "people", chain=range(chains), draw=range(length), participant=list(fit.people)
        )
        for name, draws in fit.own_draws.items():
            people.create_variable(heading(name), ("chain", "draw", "participant"), data=draws)
    return buffer.getvalue()

"""The Python API. Each function answers as the command of the same name does, in DataFrames.

    from reward_lab import api

    trials = api.run("two-step", parameters={"w": 0.8}, agents=5)
    fits = api.fit("two-step", trials, variants=["hybrid", "model-free"])
    print(api.compare(fits))

`scenario` is a built-in's name or a TOML file. `data` is a DataFrame, a dict of columns, a file or
a list of files. A result's `attrs["notes"]` says how the data were read.
"""

# The commands and the app call the operations in this package's other modules. They must not wait
# for pandas, so the public functions, which are in `dataframes` and `group_frames`, load only when
# one is first used.

from typing import TYPE_CHECKING

from reward_lab.engine.core.errors import InputError

if TYPE_CHECKING:
    from reward_lab.api.dataframes import (
        Recovery,
        check,
        check_fits,
        compare,
        effects,
        explain,
        fit,
        measures,
        plot_effects,
        plot_fit,
        plot_run,
        plot_sweep,
        recover,
        run,
        show,
        summary,
        sweep,
    )
    from reward_lab.api.group_frames import Group, Plan, fit_group, plan

__all__ = [
    "Group",
    "InputError",
    "Plan",
    "Recovery",
    "check",
    "check_fits",
    "compare",
    "effects",
    "explain",
    "fit",
    "fit_group",
    "measures",
    "plan",
    "plot_effects",
    "plot_fit",
    "plot_run",
    "plot_sweep",
    "recover",
    "run",
    "show",
    "summary",
    "sweep",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import reward_lab.api.dataframes as dataframes
    import reward_lab.api.group_frames as group_frames

    return getattr(dataframes if hasattr(dataframes, name) else group_frames, name)


def __dir__() -> list[str]:
    return __all__

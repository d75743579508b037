"""The Python API. Each function answers as the command of the same name does, in DataFrames.

`scenario` is a built-in's name or a TOML file. `data` is a DataFrame, a dict of columns, a file or
a list of files, and `columns`, `missing`, `codes`, `where`, `table` and `ids` say how to read it.
`parameters` is what `--set` takes. How data were read is in a result's `attrs["notes"]`.
"""

from reward_lab.api.figures import plot_run, plot_sweep
from reward_lab.api.fitting import check_fits, compare, fit, measures, plot_fit
from reward_lab.api.groups import Group, fit_group
from reward_lab.api.recovering import Recovery, recover
from reward_lab.api.running import check, run, show, summary, sweep
from reward_lab.engine.core.errors import InputError

__all__ = [
    "Group",
    "InputError",
    "Recovery",
    "check",
    "check_fits",
    "compare",
    "fit",
    "fit_group",
    "measures",
    "plot_fit",
    "plot_run",
    "plot_sweep",
    "recover",
    "run",
    "show",
    "summary",
    "sweep",
]

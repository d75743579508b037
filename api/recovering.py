"""Could this design recover the parameters?"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from reward_lab.api.figures import figure
from reward_lab.api.fitting import several
from reward_lab.api.request import Learners, Name, Parameters, Table, prepare
from reward_lab.charts.recovery import recovery_picture
from reward_lab.engine.core.errors import unknown
from reward_lab.engine.core.frames import to_frame
from reward_lab.engine.inference import recovery as engine
from reward_lab.engine.inference.comparison import TOO_CLOSE
from reward_lab.engine.inference.estimates import Estimates

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Frames(NamedTuple):
    parameters: pd.DataFrame  # correlation, bias, rmse and verdict
    agents: pd.DataFrame  # true and recovered values
    confusion: pd.DataFrame  # agents by the variant simulated (rows) and the winner (columns)


class Recovery(_Frames):
    _result: engine.RecoveryStudy

    def figure(self) -> "Figure":
        return figure(recovery_picture(self._result))


def recover(
    scenario: Name,
    *,
    learner: Learners = None,
    variants: Sequence[str] = (),
    parameters: Parameters = None,
    seed: int | None = None,
    agents: int = engine.AGENTS,
    prior: bool = False,
    fits: Table | None = None,
    group: bool = False,
    criterion: str = "evidence",
    jobs: int | None = None,
) -> Recovery:
    """Simulate `agents` from each variant on the scenario's design, and fit them.

    With `fits`, true values are those people's. `criterion` may also be "aic" or "bic".
    """
    if criterion not in engine.CRITERIA:
        raise unknown("criterion", criterion, engine.CRITERIA)
    experiment, fixed, _ = prepare(scenario, None, parameters, None, seed, learner, {})
    real = None if fits is None else Estimates.read(fits)
    result = engine.recover(experiment, several(variants), fixed, agents, prior, jobs, real, group)
    names, counts = list(result.variants), result.confusion[criterion]
    recovery = Recovery(
        to_frame([result.summary_columns()]),
        to_frame([result.columns()]),
        pd.DataFrame(counts, names, [*names, TOO_CLOSE][: counts.shape[1]]),
    )
    recovery._result = result
    return recovery

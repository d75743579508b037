"""The two-step learner behind the constructor that users of the cpm toolbox know."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from reward_lab.engine.checks import notices
from reward_lab.engine.data.questions import Guide
from reward_lab.engine.data.reading import Reader
from reward_lab.engine.dataset import Dataset, blank_rows
from reward_lab.engine.errors import InputError, located
from reward_lab.engine.experiment import Experiment, default_experiment
from reward_lab.engine.frames import to_frame
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import HUGE, checked_number
from reward_lab.engine.runs import run_all
from reward_lab.engine.tasks.two_step import TASK, kernels

_FITTED = [parameter for parameter in TASK.parameters if parameter.fitted]


class _Unset(float):
    """Tells the default of 0.5 from a 0.5 that the caller meant."""


_HALF = _Unset(0.5)


class HybridMBMF:
    """The hybrid model-based and model-free learner on the deterministic two-step task.

    `parameters_settings` is six `[value, lower, upper]` lists: β, α, λ, w, π, ρ. If `q_init` is not
    given and rewards go beyond 0 to 1, the middle of their scale is used. `notes` says how the
    data were read. Set `seed` for other generated choices.
    """

    def __init__(
        self,
        data: pd.DataFrame | None = None,
        parameters_settings: Sequence[Sequence[float]] | None = None,
        q_init: float = _HALF,
        generate: bool = False,
    ) -> None:
        experiment = default_experiment(TASK).with_values(_values(parameters_settings))
        if q_init is not _HALF:
            experiment = experiment.with_values({"q_init": q_init})
        self._data: Dataset | None = None
        self._places: Array | None = None
        if data is not None:
            self._data, self._places = Reader(experiment, Guide(), generate).frame(
                pd.DataFrame(data)
            )
        values = experiment.resolved(experiment.scale(self._data))
        self.generate, self.seed = generate, experiment.seed
        self.notes = notices(experiment, self._data)
        self.parameters: dict[str, Any] = values | _state(kernels.fresh_memory(values["q_init"]))
        self.dependent: Array = np.zeros((0, 1))
        self._table: pd.DataFrame | None = None
        self._rng = np.random.default_rng(self.seed)

    def _experiment(self, parameters: Mapping[str, Any]) -> Experiment:
        values = {p.name: parameters[p.name] for p in TASK.parameters if p.name in parameters}
        return default_experiment(TASK).with_values(values).with_seed(self.seed)

    def run(self, compiled: bool | None = None) -> None:
        """Run every trial from the starting values, whatever has been run before."""
        if self._data is None and not self.generate:
            raise InputError("there are no data to replay. Pass data, or generate=True.")
        runs = list(
            run_all(self._experiment(self.parameters), self._data, 1, self.generate, compiled)
        )
        table = to_frame(run.columns() for run in runs)
        # P(action 1) as the caller's data number the actions, even if they were renumbered.
        renumbered = np.concatenate([run.rows["renumbered"] for run in runs]) == 1
        flipped = renumbered & (not self.generate)
        table["dependent"] = np.where(flipped, 1 - table["policy_1"], table["policy_1"])
        if self._places is not None:  # in the caller's order, so that rows can be set side by side
            table = table.iloc[np.argsort(self._places)].reset_index(drop=True)
        self._table, self.dependent = table, table[["dependent"]].to_numpy()

    def export(self) -> pd.DataFrame:
        """One row per trial, with every term."""
        if self._table is None:
            raise InputError("there is nothing to export yet. Call run() first.")
        return self._table.copy()

    def model(self, parameters: Mapping[str, Any], trial: Mapping[str, Any]) -> dict[str, Any]:
        """One trial, coded 0 and 1, from the state in `parameters`. Returns the new state too."""
        experiment = self._experiment(parameters)
        row, term = self._row(trial), blank_rows(1, TASK.terms)[0]
        memory = np.concatenate([np.ravel(parameters["q_mf"]), parameters["q2"], [-1.0] * 3])
        if np.any(parameters["m"]):
            memory[[kernels.LAST_START, kernels.LAST_ACTION]] = np.argwhere(parameters["m"])[0]
        if np.any(parameters["r"]):
            memory[kernels.LAST_POSITION] = np.argmax(parameters["r"])
        theta = experiment.model().theta(experiment.resolved(experiment.scale()))
        kernels.trial(row, memory, theta, self.generate, term)
        policy = float(term["policy_1"])
        return {
            **{name: row[name].item() for name in ("action", "s2", "reward", "position")},
            **{n: term[n].item() for n in ("stage1_prediction_error", "stage2_prediction_error")},
            **_state(memory),
            "policy": np.array([1 - policy, policy]),
            "dependent": np.array([policy]),
        }

    def _row(self, trial: Mapping[str, Any]) -> Any:
        row = blank_rows(1, TASK.row)[0]
        outcome = ("reward_0", "reward_1") if self.generate else ("action", "s2", "reward")
        if absent := [name for name in ("s1", *outcome) if name not in trial]:
            raise InputError(f"the trial has no {', '.join(absent)}.")
        row["stimuli_first"] = 0
        for name in ("s1", "stimuli_first", *outcome, "position", "observed"):
            if name in trial:
                is_code = not name.startswith("reward")
                with located(name):
                    row[name] = checked_number(
                        trial[name], (0, 1) if is_code else (-HUGE, HUGE), is_code
                    )
        if self.generate:
            row["luck"] = self._rng.random()
            return row
        if row["s2"] == row["action"]:
            raise InputError("s2: action 0 leads to state 1, and action 1 to state 0.")
        if "position" not in trial:
            row["position"] = row["stimuli_first"] ^ row["action"]
        if "observed" not in trial:
            row["observed"] = row["action"]
        return row


def _values(settings: Sequence[Sequence[float]] | None) -> dict[str, float]:
    if settings is None:
        return {}
    if len(settings) != len(_FITTED) or any(np.shape(triple) != (3,) for triple in settings):
        names = ", ".join(parameter.name for parameter in _FITTED)
        raise InputError(f"parameters_settings must be six [value, lower, upper] lists: {names}.")
    for parameter, (_, lower, upper) in zip(_FITTED, settings, strict=True):
        if not lower <= upper:
            raise InputError(
                f"{parameter.name}: the lower bound {lower} is above the upper, {upper}."
            )
    return {parameter.name: triple[0] for parameter, triple in zip(_FITTED, settings, strict=True)}


def _state(memory: Array) -> dict[str, Array]:
    start, action, position = memory[kernels.LAST_START :]
    options = np.arange(2)
    return {
        "q_mf": memory[: kernels.Q2].reshape(2, 2),
        "q2": memory[kernels.Q2 : kernels.LAST_START],
        "m": np.outer(options == start, options == action).astype(float),
        "r": (options == position).astype(float),
    }

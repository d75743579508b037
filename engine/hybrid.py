"""This module offers the two-step learner behind the constructor that users of cpm know."""

import functools
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import resources
from typing import Any

import numpy as np
import pandas as pd

from reward_lab.engine.checks.review import notices
from reward_lab.engine.core.dataset import Dataset, Scale, blank_rows
from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.export import to_frame
from reward_lab.engine.core.numerics import Array, Record
from reward_lab.engine.core.parameters import HUGE, Parameter, checked_number
from reward_lab.engine.data.recipe import Recipe
from reward_lab.engine.equations.memory import policy_place
from reward_lab.engine.equations.statements import run_trial
from reward_lab.engine.equations.tables import Table, numbers
from reward_lab.engine.simulation.experiment import SEEDS, Experiment, default_experiment
from reward_lab.engine.simulation.learner import Learner, Variant
from reward_lab.engine.simulation.reading import reader_for
from reward_lab.engine.simulation.runs import run_all
from reward_lab.engine.tasks.two_step import TASK

_STATE_NAMES = ("q_mf", "q2", "m", "r")  # cpm's names for what the learner remembers
_NO_SIDE = -1  # the learner's `last_side` before its first choice


@functools.cache
def _default_experiment() -> Experiment:
    """Return the built-in hybrid learner on its task.

    The learner's file is read as plain data, since the engine imports nothing from `scenarios`.
    """
    file = resources.files("reward_lab.scenarios") / "learners" / "builtin" / "hybrid.toml"
    table = tomllib.loads(file.read_text(encoding="utf-8"))

    def parameter(name: str, entry: Mapping[str, Any]) -> Parameter:
        default = None if entry["default"] == "midpoint" else entry["default"]
        low, high = np.clip(entry.get("range", (0, 1)), -HUGE, HUGE).tolist()
        return Parameter(
            name, name, "", default, (low, high), aliases=tuple(entry.get("aliases", ()))
        )

    learner = Learner(
        name="hybrid",
        title=table["title"],
        task=TASK.name,
        start=table["start"],
        trial=table["trial"],
        parameters=tuple(parameter(name, entry) for name, entry in table["parameters"].items()),
        variants=(Variant("hybrid"),),
        columns={name: text or "" for name, text in table["columns"].items()},
    )
    return default_experiment(TASK, [learner])


class _DefaultValue(float):
    """A default that can be told from the same number when a caller gives it."""


_DEFAULT_Q_INIT = _DefaultValue(0.5)


class Parameters(dict[str, Any]):
    """The learner's parameters and state, as a dict whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no parameter {name!r}")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        getattr(self, name)  # this refuses a misspelt name
        self[name] = value


class HybridMBMF:
    """The hybrid model-based and model-free learner on the deterministic two-step task.

    `parameters_settings` is six `[value, lower, upper]` lists: β, α, λ, w, π, ρ. If `q_init` is not
    given and rewards go beyond 0 to 1, the middle of their scale is used. `notes` says how the
    data were read. Generated choices follow `np.random.seed`, unless `seed` is set.
    """

    def __init__(
        self,
        data: pd.DataFrame | None = None,
        parameters_settings: Sequence[Sequence[float]] | None = None,
        q_init: float = _DEFAULT_Q_INIT,
        generate: bool = False,
    ) -> None:
        experiment = _default_experiment().with_values(_values_in(parameters_settings))
        if q_init is not _DEFAULT_Q_INIT:
            experiment = experiment.with_values({"q_init": q_init})
        self._data: Dataset | None = None
        self._original_rows: Array | None = None  # where each trial is in the caller's DataFrame
        if data is not None:
            reader = reader_for(experiment, Recipe(), generate)
            self._data, self._original_rows = reader.read_frame(pd.DataFrame(data))
            # For rewards within 0 to 1, values start at 0.5, as they do in cpm.
            if self._data.scale.low >= 0 and self._data.scale.high <= 1:
                self._data = replace(self._data, scale=Scale())
        self.generate, self.notes = generate, notices(experiment, self._data)
        self.parameters = Parameters(experiment.all_values(experiment.scale(self._data)))
        self._seed: int | None = None
        self.reset()

    @property
    def seed(self) -> int | None:
        """The seed of generated choices. While it is None, they follow `np.random.seed`."""
        return self._seed

    @seed.setter
    def seed(self, seed: int | None) -> None:
        self._seed = None if seed is None else _default_experiment().with_seed(seed).seed
        self._rng = np.random.default_rng(self._seed)

    def reset(self, parameters: Mapping[str, float] | Sequence[float] | None = None) -> None:
        """Forget all that was learned and run. `parameters` are new values, by name or in order."""
        given = _by_name(parameters)
        changes = {name: value for name, value in given.items() if name not in _STATE_NAMES}
        experiment = _experiment_with(self.parameters).with_values(changes)
        values = experiment.all_values(experiment.scale(self._data))
        scope = experiment.model().run_start(values, blank_rows(1, TASK.row)[0])
        self.parameters.update(values | _as_cpm_state(scope.values))
        self.dependent: Array = np.zeros((0, 1))
        self._table: pd.DataFrame | None = None
        self._rng = np.random.default_rng(self._seed)

    def run(self, compiled: bool | None = None) -> None:
        """Run every trial from the starting values, whatever has been run before."""
        if self._data is None and not self.generate:
            raise InputError("there are no data to replay. Pass data, or generate=True.")
        experiment = _experiment_with(self.parameters)
        if self.generate:
            seed = np.random.randint(*SEEDS, dtype=np.int64) if self._seed is None else self._seed
            experiment = experiment.with_seed(int(seed))
        runs = list(run_all(experiment, self._data, generate=self.generate, compiled=compiled))
        table = to_frame(run.columns() for run in runs)
        table["dependent"] = table["policy_1"]
        if not self.generate:  # it is P(action 1) as the caller's data number the actions
            is_renumbered = np.concatenate([run.rows["renumbered"] for run in runs]) == 1
            table["dependent"] = np.where(is_renumbered, 1 - table["policy_1"], table["policy_1"])
        if self._original_rows is not None:  # so that it can be set beside the caller's data
            table = table.iloc[np.argsort(self._original_rows)].reset_index(drop=True)
        self._table, self.dependent = table, table[["dependent"]].to_numpy()

    def export(self) -> pd.DataFrame:
        """Return the last run, with one row for each trial and a column for every term."""
        if self._table is None:
            raise InputError("there is nothing to export yet. Call run() first.")
        return self._table.copy()

    def model(self, parameters: Mapping[str, Any], trial: Mapping[str, Any]) -> dict[str, Any]:
        """Run one trial, coded 0 and 1, from the state in `parameters`.

        The result holds the choice, the prediction errors, the policy and the new state.
        """
        experiment, row = _experiment_with(parameters), self._row(trial)
        scope = experiment.model().run_start(experiment.all_values(experiment.scale()), row)
        run_trial(scope, _from_cpm_state(parameters), self.generate)
        policy = numbers(scope.values[policy_place(0)])
        return {
            **{name: int(scope[name]) for name in ("action", "s2", "position")},
            "reward": scope["reward"],
            "stage1_prediction_error": scope.values["delta1"].flat[0],
            "stage2_prediction_error": scope.values["delta2"].flat[0],
            **_as_cpm_state(scope.values),
            "policy": policy,
            "dependent": policy[1:],
        }

    def _row(self, trial: Mapping[str, Any]) -> Record:
        """Return a checked row of the task, with whatever follows from the trial filled in."""
        outcome = ("reward_0", "reward_1") if self.generate else ("action", "s2", "reward")
        if absent := [name for name in ("s1", *outcome) if name not in trial]:
            raise InputError(f"the trial has no {', '.join(absent)}.")
        row = blank_rows(1, TASK.row)[0]
        row["stimuli_first"] = 0
        for name in ("s1", "stimuli_first", *outcome, "position", "observed"):
            if name not in trial:
                continue
            with located(name):
                if name.startswith("reward"):
                    row[name] = checked_number(trial[name], (-HUGE, HUGE))
                else:
                    row[name] = checked_number(trial[name], (0, 1), integer=True)
        if self.generate:
            row["luck"] = np.random.random() if self._seed is None else self._rng.random()
            return row
        if row["s2"] == row["action"]:
            raise InputError("s2: action 0 leads to state 1, and action 1 to state 0.")
        if "position" not in trial:
            row["position"] = row["stimuli_first"] != row["action"]
        if "observed" not in trial:
            row["observed"] = row["action"]
        return row


def _experiment_with(parameters: Mapping[str, Any]) -> Experiment:
    """Return the experiment with these parameter values. Any other keys are ignored."""
    experiment = _default_experiment()
    names = [parameter.name for parameter in experiment.parameters]
    return experiment.with_values({name: parameters[name] for name in names if name in parameters})


def _values_in(settings: Sequence[Sequence[float]] | None) -> dict[str, float]:
    """Return the values in cpm's `parameters_settings`, by name."""
    if settings is None:
        return {}
    names = list(_default_experiment().defaults)
    if len(settings) != len(names) or any(np.shape(triple) != (3,) for triple in settings):
        raise InputError(
            f"parameters_settings must be six [value, lower, upper] lists: {', '.join(names)}."
        )
    values = {}
    for name, (value, lower, upper) in zip(names, settings, strict=True):
        if not lower <= upper:
            raise InputError(f"{name}: the lower bound {lower} is above the upper, {upper}.")
        values[name] = value
    return values


def _by_name(parameters: Any) -> dict[str, float]:
    """Return the argument of `reset` as a dict."""
    if parameters is None:
        return {}
    if hasattr(parameters, "keys"):  # a pandas Series has keys, and is not a Mapping
        return dict(parameters)
    names = list(_default_experiment().defaults)
    if len(parameters) != len(names):
        raise InputError(f"reset takes a dict, or six values: {', '.join(names)}.")
    return dict(zip(names, parameters, strict=True))


def _as_cpm_state(values: Mapping[str, Table]) -> dict[str, Array]:
    """Return what the learner remembers under cpm's names. There, `r` has a 1 at the last side."""
    return {
        "q_mf": numbers(values["Q1"]),
        "q2": numbers(values["Q2"]),
        "m": numbers(values["last_choice"]),
        "r": (np.arange(2) == numbers(values["last_side"])).astype(float),
    }


def _from_cpm_state(state: Mapping[str, Any]) -> dict[str, Array]:
    return {
        "Q1": np.reshape(state["q_mf"], (2, 2)),
        "Q2": np.asarray(state["q2"]),
        "last_choice": np.asarray(state["m"]),
        "last_side": np.array(np.argmax(state["r"]) if np.any(state["r"]) else _NO_SIDE),
    }

"""The two-step learner behind the constructor that users of the cpm toolbox know."""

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
from reward_lab.engine.core.frames import to_frame
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import HUGE, Parameter, checked_number
from reward_lab.engine.data.questions import ReadingInstructions
from reward_lab.engine.data.reading import Reader
from reward_lab.engine.equations import once
from reward_lab.engine.equations.tables import Table
from reward_lab.engine.simulation.experiment import SEEDS, Experiment, default_experiment
from reward_lab.engine.simulation.learner import Learner, Variant
from reward_lab.engine.simulation.runs import run_all
from reward_lab.engine.tasks.two_step import TASK


@functools.cache
def _usual() -> Experiment:
    """From the built-in learner's own file, which is data: the engine imports nothing above it."""
    file = resources.files("reward_lab.scenarios") / "learners" / "builtin" / "hybrid.toml"
    table = tomllib.loads(file.read_text(encoding="utf-8"))

    def parameter(name: str, entry: Mapping[str, Any]) -> Parameter:
        default = None if entry["default"] == "midpoint" else entry["default"]
        low, high = np.clip(entry.get("range", (0, 1)), -HUGE, HUGE).tolist()
        return Parameter(
            name, name, "", default, (low, high), aliases=tuple(entry.get("aliases", ()))
        )

    learner = Learner(
        *("hybrid", table["title"], TASK.name, table["start"], table["trial"]),
        parameters=tuple(parameter(*item) for item in table["parameters"].items()),
        variants=(Variant("hybrid"),),
        columns={name: text or "" for name, text in table["columns"].items()},
    )
    return default_experiment(TASK, [learner])


class _Unset(float):
    """Tells the default of 0.5 from a 0.5 that the caller meant."""


_HALF = _Unset(0.5)


class Parameters(dict[str, Any]):
    """A dict whose keys are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no parameter {name!r}")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        getattr(self, name)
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
        q_init: float = _HALF,
        generate: bool = False,
    ) -> None:
        experiment = _usual().with_values(_values(parameters_settings))
        if q_init is not _HALF:
            experiment = experiment.with_values({"q_init": q_init})
        self._data: Dataset | None = None
        self._places: Array | None = None
        if data is not None:
            reader = Reader(experiment, ReadingInstructions(), generate)
            self._data, self._places = reader.frame(pd.DataFrame(data))
            if self._data.scale.low >= 0 and self._data.scale.high <= 1:  # cpm's q_init holds
                self._data = replace(self._data, scale=Scale())
        self.generate, self.notes = generate, notices(experiment, self._data)
        self.parameters = Parameters(experiment.resolved(experiment.scale(self._data)))
        self._seed: int | None = None
        self.reset()

    @property
    def seed(self) -> int | None:
        return self._seed

    @seed.setter
    def seed(self, seed: int | None) -> None:
        self._seed = None if seed is None else _usual().with_seed(seed).seed
        self._rng = np.random.default_rng(self._seed)

    def reset(self, parameters: Mapping[str, float] | Sequence[float] | None = None) -> None:
        """Forget all that was learned and run. `parameters` are new values, by name or in order."""
        names = list(_usual().defaults)
        if parameters is not None and not hasattr(parameters, "keys"):
            if len(parameters) != len(names):
                raise InputError(f"reset takes a dict, or six values: {', '.join(names)}.")
            parameters = dict(zip(names, parameters, strict=True))
        given = dict({} if parameters is None else parameters)
        changes = {name: value for name, value in given.items() if name not in _STATE}
        experiment = self._experiment(self.parameters).with_values(changes)
        values = experiment.resolved(experiment.scale(self._data))
        scope = experiment.model().started(values, blank_rows(1, TASK.row)[0])
        self.parameters.update(values | _state(scope.values))
        self.dependent: Array = np.zeros((0, 1))
        self._table: pd.DataFrame | None = None
        self.seed = self._seed

    def _experiment(self, parameters: Mapping[str, Any]) -> Experiment:
        names = (parameter.name for parameter in _usual().parameters)
        return _usual().with_values(
            {name: parameters[name] for name in names if name in parameters}
        )

    def run(self, compiled: bool | None = None) -> None:
        """Run every trial from the starting values, whatever has been run before."""
        if self._data is None and not self.generate:
            raise InputError("there are no data to replay. Pass data, or generate=True.")
        experiment = self._experiment(self.parameters)
        if self.generate:
            drawn = self._seed is None and np.random.randint(*SEEDS, dtype=np.int64)
            experiment = experiment.with_seed(int(self._seed or drawn))
        runs = list(run_all(experiment, self._data, 1, self.generate, compiled))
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
        experiment, row = self._experiment(parameters), self._row(trial)
        scope = experiment.model().started(experiment.resolved(experiment.scale()), row)
        remembered = {
            "Q1": np.reshape(parameters["q_mf"], (2, 2)),
            "Q2": np.asarray(parameters["q2"]),
            "last_choice": np.asarray(parameters["m"]),
            "last_side": np.array(np.argmax(parameters["r"]) if np.any(parameters["r"]) else -1),
        }
        once.one_trial(scope, remembered, self.generate)
        policy = once.numbers(scope.values["#policy 0"])
        return {
            **{name: int(scope[name]) for name in ("action", "s2", "position")},
            "reward": scope["reward"],
            **{f"stage{n}_prediction_error": scope.values[f"delta{n}"].flat[0] for n in (1, 2)},
            **_state(scope.values),
            "policy": policy,
            "dependent": policy[1:],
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
            row["luck"] = (np.random if self._seed is None else self._rng).random()
            return row
        if row["s2"] == row["action"]:
            raise InputError("s2: action 0 leads to state 1, and action 1 to state 0.")
        if "position" not in trial:
            row["position"] = row["stimuli_first"] ^ row["action"]
        if "observed" not in trial:
            row["observed"] = row["action"]
        return row


def _values(settings: Sequence[Sequence[float]] | None) -> dict[str, float]:
    names = list(_usual().defaults)
    if settings is None:
        return {}
    if len(settings) != len(names) or any(np.shape(triple) != (3,) for triple in settings):
        raise InputError(
            f"parameters_settings must be six [value, lower, upper] lists: {', '.join(names)}."
        )
    for name, (_, lower, upper) in zip(names, settings, strict=True):
        if not lower <= upper:
            raise InputError(f"{name}: the lower bound {lower} is above the upper, {upper}.")
    return {name: triple[0] for name, triple in zip(names, settings, strict=True)}


_STATE = {"q_mf": "Q1", "q2": "Q2", "m": "last_choice", "r": "last_side"}


def _state(values: Mapping[str, Table]) -> dict[str, Array]:
    """What the learner remembers, under cpm's names."""
    state = {theirs: once.numbers(values[ours]) for theirs, ours in _STATE.items()}
    return state | {"r": (np.arange(2) == state["r"]).astype(float)}

"""A game's design is all that is fixed before anyone plays: a task, a seed and a length.

The game's file keeps it as one line of JSON, which holds a user's task in full.
"""

import itertools
import json
import math
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError, listed, located
from reward_lab.engine.core.parameters import checked_number
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.document import parse_document
from reward_lab.scenarios.loading import as_toml, read_scenario
from reward_lab.scenarios.scenario import Scenario

MAX_TRIALS = 5_000  # the whole file is rewritten after each trial, so it is never half-written
MAZE_MOVES = 200  # unless [game] says otherwise. A learner's thousands would wear a person out

_TASK_KEYS: tuple[str, ...] = ("format", "title", "model", "seed", "task", "phases", "parameters")
_LEARNER_KEYS = ("learner", "bounds", "priors")
_FEWEST_BLOCKS = 2  # the results of a set-size game compare two set sizes


class GameDesign(NamedTuple):
    """This is a scenario as it is played."""

    scenario: Scenario
    trials: int  # a set-size game can stop before it has shown every stimulus equally often

    def as_json(self) -> str:
        """Return the one line of JSON that the game's file keeps.

        A written task keeps its learner too, as no built-in one need suit it.
        """
        experiment, keys = self.scenario.experiment, _TASK_KEYS + _LEARNER_KEYS
        if not experiment.task.world:
            unfitted = {p.name for p in experiment.parameters if not p.fitted}
            values = {name: x for name, x in experiment.values.items() if name in unfitted}
            experiment, keys = replace(experiment, values=values), _TASK_KEYS
        table = tomllib.loads(as_toml(Scenario(self.scenario.title, experiment), Path()))
        kept = {key: table[key] for key in keys if key in table}
        return json.dumps(kept | {"end": self.trials})

    def has_same_trials(self, other: "GameDesign") -> bool:
        """Return whether the two designs give a player the same trials."""
        ours, theirs = self.scenario.experiment, other.scenario.experiment
        return (
            self.trials == other.trials
            and ours.task == theirs.task
            and ours.seed == theirs.seed
            and ours.settings == theirs.settings
            and slider_values(ours) == slider_values(theirs)
        )


def slider_values(experiment: Experiment) -> tuple[float, ...]:
    """Return those of a written task's settings that are kept among the parameters."""
    return tuple(experiment.values[slider.name] for slider in experiment.task.sliders.values())


def design_of(scenario: Scenario, trials: int | None = None) -> GameDesign:
    """Return the scenario as it is played: with its [game] settings, and `trials` long if given."""
    _require_playable(scenario)
    experiment = scenario.experiment.with_settings(scenario.game)
    if trials is None:
        trials = experiment.trials
        if experiment.task.kind == "maze" and "trials" not in scenario.game:
            trials = min(trials, MAZE_MOVES)
        if trials > MAX_TRIALS:
            raise InputError(
                f"the game has {trials:,} trials; the limit is {MAX_TRIALS:,}. Use --trials."
            )
    with located("--trials"):
        checked_number(trials, (1, MAX_TRIALS), integer=True)
    if trials != experiment.trials:
        experiment = _resized(experiment, trials)
    return GameDesign(replace(scenario, experiment=experiment, game={}), trials)


def _require_playable(scenario: Scenario) -> None:
    scenario.task.require_choices()
    if inputs := scenario.experiment.inputs:
        raise InputError(
            f"the learner reads {listed(inputs)}, which this task does not show, so it could not "
            "be fitted to a game. Name another with --learner."
        )


def _resized(experiment: Experiment, trials: int) -> Experiment:
    """Return the experiment with that many trials, or a few more if they come in blocks."""
    settings = experiment.settings
    if "trials" in experiment.task.settings:
        return experiment.with_settings({"trials": trials})
    sizes: list[int] = []
    for size in itertools.cycle(settings["set_sizes"]):
        sizes.append(size)
        if len(sizes) >= _FEWEST_BLOCKS and sum(sizes) * settings["presentations"] >= trials:
            break
    rounds = math.ceil(trials / sum(sizes))
    return experiment.with_settings({"set_sizes": sizes, "repeats": 1, "presentations": rounds})


def read_design(text: str, path: Path) -> GameDesign:
    """Return the design that `as_json` wrote into the file at `path`."""
    table = parse_document(text, str(path), json.loads)
    table.allow(*_TASK_KEYS, *_LEARNER_KEYS, "end")
    content = {key: value for key, value in table.content.items() if key != "end"}
    scenario = read_scenario(replace(table, content=content), path)
    with located(str(path)):
        _require_playable(scenario)
    # Whole blocks can make the experiment longer than the game, but never twice as long.
    if scenario.experiment.trials > 2 * MAX_TRIALS:
        raise InputError(f"{path}: describes a game longer than {MAX_TRIALS:,} trials.")
    most = min(scenario.experiment.trials, MAX_TRIALS)
    return GameDesign(scenario, int(table.number("end", (1, most), integer=True)))

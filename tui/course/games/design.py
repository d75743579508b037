"""What a game is before anyone plays it: a task, a seed and a length."""

import itertools
import json
import math
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.parameters import checked_number
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.document import parse_document
from reward_lab.scenarios.loading import read_scenario
from reward_lab.scenarios.saving import as_toml
from reward_lab.scenarios.scenario import Scenario

MAX_TRIALS = 5_000  # the file is rewritten whole after each, so that it is never half-written
_KEPT = ("format", "title", "model", "seed", "task", "phases", "parameters")


class Design(NamedTuple):
    scenario: Scenario
    trials: int  # a set-size game can stop within a round of its stimuli

    def describe(self) -> str:
        """As one line of JSON, which the game's file keeps."""
        experiment = self.scenario.experiment
        tasks_own = {p.name for p in experiment.parameters if not p.fitted}
        values = {name: value for name, value in experiment.values.items() if name in tasks_own}
        bare = Scenario(self.scenario.title, replace(experiment, values=values))
        table = tomllib.loads(as_toml(bare, Path()))
        return json.dumps({key: table[key] for key in _KEPT if key in table} | {"end": self.trials})

    def is_like(self, other: "Design") -> bool:
        ours, theirs = self.scenario.experiment, other.scenario.experiment
        return (self.trials, ours.task, ours.seed, ours.settings) == (
            (other.trials, theirs.task, theirs.seed, theirs.settings)
        )


def described(text: str, path: Path) -> Design:
    top = parse_document(text, str(path), json.loads)
    top.allow(*_KEPT, "end")
    rest = replace(top, content={k: v for k, v in top.content.items() if k != "end"})
    scenario = read_scenario(rest, path)
    most = min(scenario.experiment.trials, MAX_TRIALS)
    if scenario.experiment.trials > 2 * MAX_TRIALS:
        raise InputError(f"{path}: describes a game longer than {MAX_TRIALS:,} trials.")
    return Design(scenario, int(top.number("end", (1, most), integer=True)))


def design_of(scenario: Scenario, trials: int | None = None) -> Design:
    """The scenario as it is played, and with `trials` at that length."""
    scenario.task.require_choices()
    experiment = scenario.experiment.with_settings(scenario.game)
    if trials is not None:
        with located("--trials"):
            checked_number(trials, (1, MAX_TRIALS), integer=True)
        if trials != experiment.trials:
            experiment = _resized(experiment, trials)
    elif (trials := experiment.trials) > MAX_TRIALS:
        raise InputError(f"the game has {trials:,} trials; the limit is {MAX_TRIALS:,}.")
    return Design(replace(scenario, experiment=experiment, game={}), trials)


def _resized(experiment: Experiment, trials: int) -> Experiment:
    """With that many trials or, where they come in rounds, barely more."""
    settings = experiment.settings
    if "trials" in experiment.task.settings:
        return experiment.with_settings({"trials": trials})
    sizes: list[int] = []
    for size in itertools.cycle(settings["set_sizes"]):
        sizes.append(size)
        # Two blocks at least, as the results compare set sizes.
        if len(sizes) >= 2 and sum(sizes) * settings["presentations"] >= trials:
            break
    rounds = math.ceil(trials / sum(sizes))
    return experiment.with_settings({"set_sizes": sizes, "repeats": 1, "presentations": rounds})

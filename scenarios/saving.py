"""Writing a scenario so that it reopens as it was."""

from pathlib import Path

import tomli_w

from reward_lab.engine.files import write_text
from reward_lab.engine.priors import DISTRIBUTIONS
from reward_lab.scenarios.document import FORMAT
from reward_lab.scenarios.phases import phase_table
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.source import source_tables
from reward_lab.scenarios.values import nested
from reward_lab.scenarios.view import view_table


def save(scenario: Scenario, path: Path, overwrite: bool = False) -> None:
    write_text(path, [as_toml(scenario, path.parent)], overwrite)


def as_toml(scenario: Scenario, folder: Path) -> str:
    experiment = scenario.experiment
    optional = {
        "description": scenario.description,
        "task": {name: value for name, value in experiment.settings.items() if name != "phases"},
        "phases": [phase_table(phase) for phase in experiment.settings.get("phases", ())],
        "parameters": nested(experiment.values),
        "bounds": nested(experiment.bounds),
        "priors": {
            name: {"distribution": prior.distribution}
            | dict(zip(DISTRIBUTIONS[prior.distribution], prior.arguments, strict=True))
            for name, prior in experiment.priors.items()
        },
        "recover": nested(experiment.ranges),
        "presets": {name: nested(values) for name, values in scenario.presets.items()},
        "game": scenario.game,
        **source_tables(scenario.source, folder),
        "view": view_table(scenario.view),
    }
    head = {
        "format": FORMAT,
        "title": scenario.title,
        "model": experiment.task.name,
        "seed": experiment.seed,
    }
    return tomli_w.dumps(head | {key: value for key, value in optional.items() if value})

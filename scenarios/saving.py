"""Writing a scenario so that it reopens as it was."""

from pathlib import Path

import tomli_w

from reward_lab.engine.core.files import write_text
from reward_lab.scenarios.document import FORMAT
from reward_lab.scenarios.learners.loading import learners_entry
from reward_lab.scenarios.phases import phase_table
from reward_lab.scenarios.priors import prior_table, source_entry
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.source import source_tables
from reward_lab.scenarios.values import nested
from reward_lab.scenarios.view import view_table


def save(scenario: Scenario, path: Path, overwrite: bool = False) -> None:
    write_text(path, [as_toml(scenario, path.parent)], overwrite)


def as_toml(scenario: Scenario, folder: Path) -> str:
    experiment = scenario.experiment
    is_usual = [x.builtin and x.name for x in experiment.learners] == [*experiment.task.learners]
    optional = {
        "description": scenario.description,
        "learner": not is_usual and learners_entry(experiment.learners),
        "task": {name: value for name, value in experiment.settings.items() if name != "phases"},
        "phases": [phase_table(phase) for phase in experiment.settings.get("phases", ())],
        "parameters": nested(experiment.values),
        "bounds": nested(experiment.bounds),
        "priors": {name: prior_table(prior) for name, prior in experiment.priors.items()},
        "recover": {name: source_entry(source) for name, source in experiment.ranges.items()},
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
    table = head | {key: value for key, value in optional.items() if value}
    return tomli_w.dumps(table, multiline_strings=not is_usual)

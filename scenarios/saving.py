"""Writing a scenario so that it reopens as it was."""

import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import tomli_w

from reward_lab.engine.files import write_text
from reward_lab.engine.priors import DISTRIBUTIONS
from reward_lab.scenarios.document import FORMAT
from reward_lab.scenarios.phases import phase_table
from reward_lab.scenarios.scenario import Scenario, View


def save(scenario: Scenario, path: Path, overwrite: bool = False) -> None:
    write_text(path, [as_toml(scenario, path.parent)], overwrite)


def as_toml(scenario: Scenario, folder: Path) -> str:
    """Data files are named relative to `folder`, so that the two can move together."""
    setup, source, usual = scenario.setup, scenario.source, asdict(View())
    data: dict[str, Any] = {}
    if source.files:
        data["files"] = [os.path.relpath(file.resolve(), folder.resolve()) for file in source.files]
    if source.participant:
        data["participant"] = source.participant
    if source.simulated is not None:
        data["simulated"] = _nested(source.simulated)
    view = {key: value for key, value in asdict(scenario.view).items() if value != usual[key]}
    if "pinned" in view:
        view["pinned"] = _nested(view["pinned"])
    optional = {
        "description": scenario.description,
        "task": {name: value for name, value in setup.task.items() if name != "phases"},
        "phases": [phase_table(phase) for phase in setup.task.get("phases", ())],
        "parameters": _nested(setup.values),
        "bounds": _nested(setup.bounds),
        "priors": {
            name: {"distribution": prior.distribution}
            | dict(zip(DISTRIBUTIONS[prior.distribution], prior.arguments, strict=True))
            for name, prior in setup.priors.items()
        },
        "recover": _nested(setup.ranges),
        "presets": {name: _nested(values) for name, values in scenario.presets.items()},
        "game": scenario.game,
        "columns": source.columns,
        "data": data,
        "view": view,
    }
    head = {
        "format": FORMAT,
        "title": scenario.title,
        "model": setup.model.name,
        "seed": setup.seed,
    }
    return tomli_w.dumps(head | {key: value for key, value in optional.items() if value})


def _nested(values: Mapping[str, object]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for name, value in values.items():
        group, dot, rest = name.partition(".")
        if dot:
            table.setdefault(group, {})[rest] = value
        else:
            table[name] = value
    return table

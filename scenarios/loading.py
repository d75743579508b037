"""This module finds a scenario, reads it with every key and value checked, and saves it."""

from dataclasses import replace
from pathlib import Path

import tomli_w

from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.core.files import write_text
from reward_lab.engine.core.parameters import Parameter
from reward_lab.engine.simulation.effects import ClassicEffect
from reward_lab.engine.simulation.experiment import SEEDS, Experiment
from reward_lab.engine.tasks.task import Settings, Task, TaskSetting
from reward_lab.scenarios.designs import design_entry, read_designs, with_designs
from reward_lab.scenarios.document import FORMAT, Section, is_file_name, read_document
from reward_lab.scenarios.effects.loading import effects_table, load_effects, read_effects
from reward_lab.scenarios.learners.loading import (
    learners_entry,
    load_learner,
    read_learners,
    usual_experiment,
    with_learners,
)
from reward_lab.scenarios.phases import phase_table, read_phases
from reward_lab.scenarios.priors import prior_table, source_entry
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.source import SOURCE_KEYS, read_source, source_tables
from reward_lab.scenarios.tasks.file_format import is_task
from reward_lab.scenarios.tasks.loading import read_task, task_entry, task_in, task_names
from reward_lab.scenarios.values import (
    read_priors,
    read_ranges,
    read_true_values,
    read_values,
    values_table,
)
from reward_lab.scenarios.view import VIEW_KEYS, View, read_view, view_table

BUILTIN = Path(__file__).parent / "builtin"
DEFAULT = "step"
# Every other task's default scenario has the task's own name.
_DEFAULT_SCENARIOS = {"rules": DEFAULT, "conditioning": "blocking"}
_KEYS = (
    *("format", "title", "description", "model", "learner", "seed", "task", "phases", "design"),
    *("parameters", "bounds", "priors", "recover", "presets", "game", *SOURCE_KEYS),
    *("effects", "view"),
)


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN.glob("*.toml"))


def default_name(task: str) -> str:
    return _DEFAULT_SCENARIOS.get(task, task)


def default_scenario(task: str) -> Scenario:
    """Return the simplest built-in scenario of a task, or that of a task's file."""
    return load(default_name(task))


def builtins() -> list[Scenario]:
    """Return the built-in scenarios by task, with each task's default scenario first."""

    def order(scenario: Scenario) -> tuple[int, bool]:
        task = scenario.task.name
        return task_names().index(task), scenario.origin != default_name(task)

    return sorted(map(load, builtin_names()), key=order)


def locate(name: str, folder: Path = Path()) -> Path:
    """Return the file of a built-in scenario, or else the named file, relative to `folder`."""
    if name.lower() in builtin_names():
        return BUILTIN / f"{name.lower()}.toml"
    if name.lower().endswith((".csv", ".tsv")):
        raise InputError(
            f"{name}: looks like data. Name a scenario first, such as two-step, and give this "
            "file with --data."
        )
    if is_file_name(name, folder):
        return folder / name
    raise unknown("scenario", name, builtin_names())


def load(name: str | Path, folder: Path = Path()) -> Scenario:
    """Return a scenario by its name or file. A file of a task, a learner or effects will do too."""
    path = locate(name, folder) if isinstance(name, str) else name
    top = read_document(path)
    if is_task(top):
        task = task_in(top, path.stem)
        experiment = _with_own_learners(usual_experiment(task), top, path.parent)
        return Scenario(task.title, experiment, _about(task), origin=str(path))
    if ("trial" in top or "step" in top) and "model" not in top:  # a learner's file
        learner = load_learner(path)
        return default_scenario(learner.task).with_learners([learner])
    if "effects" in top and "model" not in top:
        return replace(load("classic-effects"), effects=load_effects(path))
    origin = path.stem if path.parent == BUILTIN else str(path)
    return replace(read_scenario(top, path), origin=origin)


def read_scenario(top: Section, path: Path) -> Scenario:
    """Return the scenario in a document's top table. Other files are named from beside `path`."""
    if "steps" in top:
        raise InputError(f"{path}: is a lesson. Open it with: reward-lab learn {path}")
    top.allow(*_KEYS)
    top.require("model")
    task, task_table = read_task(top, path.parent)
    experiment = with_settings(_scheduled_experiment(top, task), top.section("task"))
    if "learner" in top or not task_table:
        experiment = _with_own_learners(experiment, top, path.parent)
    else:
        experiment = _with_own_learners(experiment, task_table, Path(task_table.source).parent)
    values = read_values(experiment, top.cased("parameters"))
    experiment = replace(
        experiment.with_values(values),
        seed=int(top.number("seed", SEEDS, default=1, integer=True)),
        bounds=read_ranges(experiment, top.cased("bounds")),
        recovery_ranges=read_true_values(experiment, top.cased("recover")),
        priors=read_priors(experiment, top.cased("priors")),
    )
    presets = top.section("presets")
    view = top.section("view")
    view.allow(*VIEW_KEYS)
    return Scenario(
        title=top.text("title", path.stem),
        description=top.text("description", _about(task)),
        experiment=experiment,
        presets={name: read_values(experiment, presets.cased(name)) for name in presets.content},
        game=_game(experiment, top.section("game")),
        source=read_source(experiment, top, path.parent),
        effects=_effects(top, path.parent),
        view=read_view(
            experiment, view, View(trial=experiment.task.opening_trial(experiment.trials))
        ),
    )


def _scheduled_experiment(top: Section, task: Task) -> Experiment:
    """Return a task's usual learners on the scenario's `design`, or else on its [[phases]]."""
    if "design" not in top:
        phases = read_phases(top, task)
        with top.at("phases"):
            return usual_experiment(task, phases)
    designs = read_designs(top, task)
    with top.at("design"):
        if not designs:
            raise InputError("there is no line. Write one, such as 20 A+ | A?")
        return with_designs(usual_experiment(task, designs[0].phases), designs)


def _effects(top: Section, folder: Path) -> tuple[ClassicEffect, ...]:
    """Return the effects that a scenario adds, which are its own tables or those of a file."""
    if isinstance(top.content.get("effects"), str):
        return load_effects(folder / top.text("effects"))
    return read_effects(top)


def _about(task: Task) -> str:
    return task.definition.about if task.definition else ""


def _with_own_learners(experiment: Experiment, table: Section, folder: Path) -> Experiment:
    """Return the experiment with the learners that a table names, if it names any."""
    if "learner" not in table:
        return experiment
    return with_learners(experiment, read_learners(table, experiment.task, folder))


def with_settings(experiment: Experiment, table: Section) -> Experiment:
    """Return the experiment with the task settings in a table."""
    known: dict[str, TaskSetting | Parameter] = {
        **experiment.task.settings,
        **experiment.task.sliders,
    }
    names = {name.lower(): name for name in known}
    table.allow(*names)
    for key, value in table.content.items():
        with table.at(key):
            known[names[key]].checked(value)
    with table.at():
        return experiment.with_settings({names[key]: value for key, value in table.content.items()})


def _game(experiment: Experiment, table: Section) -> Settings:
    """Return the task settings that differ when a person plays."""
    settings = _all_settings(with_settings(experiment, table))
    return {name: value for name, value in settings.items() if name.lower() in table}


def _all_settings(experiment: Experiment) -> dict[str, object]:
    """Return a scenario's [task] table, which holds the task's sliders too."""
    settings = {name: value for name, value in experiment.settings.items() if name != "phases"}
    sliders = experiment.task.sliders.items()
    return settings | {name: experiment.values[slider.name] for name, slider in sliders}


def _schedule(experiment: Experiment) -> dict[str, object]:
    if experiment.compared:
        return {"design": design_entry(experiment.designs)}
    return {"phases": [phase_table(phase) for phase in experiment.settings.get("phases", ())]}


def save(scenario: Scenario, path: Path, overwrite: bool = False) -> None:
    """Write the scenario, so that `load` gives it back as it is."""
    write_text(path, [as_toml(scenario, path.parent)], overwrite)


def as_toml(scenario: Scenario, folder: Path) -> str:
    """Return the text of a scenario's file, with its data files named from `folder`."""
    experiment, learners = scenario.experiment, scenario.experiment.learners
    are_builtin = all(learner.builtin for learner in learners)
    are_usual = are_builtin and [learner.name for learner in learners] == [
        *experiment.task.learners
    ]
    table: dict[str, object] = {
        "format": FORMAT,
        "title": scenario.title,
        "model": task_entry(experiment.task),
        "seed": experiment.seed,
    }
    sliders = [slider.name for slider in experiment.task.sliders.values()]
    values = {name: value for name, value in experiment.values.items() if name not in sliders}
    unless_empty = {
        "description": scenario.description,
        "learner": None if are_usual else learners_entry(learners),
        "task": _all_settings(experiment),
        **_schedule(experiment),
        "parameters": values_table(values),
        "bounds": values_table(experiment.bounds),
        "priors": {name: prior_table(prior) for name, prior in experiment.priors.items()},
        "recover": {
            name: source_entry(source) for name, source in experiment.recovery_ranges.items()
        },
        "presets": {name: values_table(values) for name, values in scenario.presets.items()},
        "game": scenario.game,
        **source_tables(scenario.source, folder),
        "effects": effects_table(scenario.effects),
        "view": view_table(scenario.view),
    }
    table |= {key: value for key, value in unless_empty.items() if value}
    has_lines = not are_usual or experiment.task.world is not None  # equations and maps keep theirs
    return tomli_w.dumps(table, multiline_strings=has_lines)

"""Finding a scenario, and reading it with every key and value checked."""

from dataclasses import replace
from pathlib import Path

from reward_lab.engine.core.errors import InputError, unknown
from reward_lab.engine.core.parameters import HUGE, Range, find
from reward_lab.engine.core.priors import Exponential, Prior
from reward_lab.engine.simulation.experiment import SEEDS, Experiment
from reward_lab.engine.tasks import TASKS
from reward_lab.engine.tasks.task import Settings
from reward_lab.scenarios.document import Section, read_document
from reward_lab.scenarios.learners.loading import (
    load_learner,
    read_learners,
    usual_experiment,
    with_learners,
)
from reward_lab.scenarios.phases import read_phases
from reward_lab.scenarios.priors import read_exponential, read_prior
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.source import SOURCE_KEYS, read_source
from reward_lab.scenarios.values import read_values
from reward_lab.scenarios.view import VIEW_KEYS, View, read_view

BUILTIN = Path(__file__).parent / "builtin"
DEFAULT = "step"
_PLAINEST = {"rules": DEFAULT, "conditioning": "blocking"}  # others have their task's name


def builtin_names() -> list[str]:
    return sorted(path.stem for path in BUILTIN.glob("*.toml"))


def plainest(task: str) -> Scenario:
    return load(_PLAINEST.get(task, task))


def builtins() -> list[Scenario]:
    """Grouped by task, with each task's plainest scenario first."""

    def order(scenario: Scenario) -> tuple[int, bool]:
        task = scenario.task.name
        return list(TASKS).index(task), scenario.origin != _PLAINEST.get(task, task)

    return sorted(map(load, builtin_names()), key=order)


def locate(name: str, folder: Path = Path()) -> Path:
    """A built-in by name, or else a file, with a relative path taken from `folder`."""
    if name.lower() in builtin_names():
        return BUILTIN / f"{name.lower()}.toml"
    if name.lower().endswith((".csv", ".tsv")):
        raise InputError(
            f"{name}: looks like data. Name a scenario first, such as two-step, and give this "
            "file with --data."
        )
    if "." in name or "/" in name or (len(name) < 200 and (folder / name).is_file()):
        return folder / name
    raise unknown("scenario", name, builtin_names())


def load(name: str | Path, folder: Path = Path()) -> Scenario:
    path = locate(name, folder) if isinstance(name, str) else name
    origin, top = path.stem if path.parent == BUILTIN else str(path), read_document(path)
    if "trial" in top and "model" not in top:  # a learner's file
        learner = load_learner(path)
        return plainest(learner.task).with_learners([learner])
    return replace(read_scenario(top, path), origin=origin)


def read_scenario(top: Section, path: Path) -> Scenario:
    if "steps" in top:
        raise InputError(f"{path}: is a lesson. Open it with: reward-lab learn {path}")
    top.allow(
        *(
            "format",
            "title",
            "description",
            "model",
            "learner",
            "seed",
            "task",
            "phases",
            "parameters",
        ),
        *("bounds", "priors", "recover", "presets", "game", *SOURCE_KEYS, "view"),
    )
    top.require("model")
    task = TASKS[top.choice("model", list(TASKS))]
    phases = read_phases(top, task)
    with top.at("phases"):
        experiment = usual_experiment(task, phases)
    if "learner" in top:
        experiment = with_learners(experiment, read_learners(top, task, path.parent))
    experiment = replace(
        with_settings(experiment, top.section("task")).with_values(
            read_values(experiment, top.cased("parameters"))
        ),
        seed=int(top.number("seed", SEEDS, 1, integer=True)),
        bounds=_ranges(experiment, top.cased("bounds")),
        ranges=_sources(experiment, top.cased("recover")),
        priors=_priors(experiment, top.cased("priors")),
    )
    presets = top.section("presets")
    view = top.section("view")
    view.allow(*VIEW_KEYS)
    return Scenario(
        title=top.text("title", path.stem),
        description=top.text("description"),
        experiment=experiment,
        presets={name: read_values(experiment, presets.cased(name)) for name in presets.content},
        game=_game(experiment, top.section("game")),
        source=read_source(experiment, top, path.parent),
        view=read_view(experiment, view, View()),
    )


def with_settings(experiment: Experiment, table: Section) -> Experiment:
    table.allow(*experiment.task.settings)
    for key, value in table.content.items():
        with table.at(key):
            experiment.task.settings[key].checked(value)
    with table.at():
        return experiment.with_settings(table.content)


def _game(experiment: Experiment, table: Section) -> Settings:
    settings = with_settings(experiment, table).settings
    return {name: settings[name] for name in table.content}


def _ranges(experiment: Experiment, table: Section) -> dict[str, Range]:
    table, ranges = table.flat(), {}
    for key in table.content:
        ends = table.numbers(key, (-HUGE, HUGE), count=2)
        with table.at(key):
            parameter = find(experiment.parameters, key)
            low, high = map(parameter.checked, ends)
            if low > high:
                raise InputError(f"found {low:g} then {high:g}; the lower end comes first.")
        ranges[parameter.name] = low, high
    return ranges


def _sources(experiment: Experiment, table: Section) -> dict[str, Range | Exponential]:
    """Ranges, or tables that name a distribution."""
    ranges, sources = dict(table.content), dict[str, Range | Exponential]()
    for key, value in table.content.items():
        if isinstance(value, dict) and "distribution" in value:
            with table.at(key):
                parameter = find(experiment.parameters, key)
            sources[parameter.name] = read_exponential(table.section(key), parameter)
            del ranges[key]
    return sources | _ranges(experiment, replace(table, content=ranges))


def _priors(experiment: Experiment, table: Section) -> dict[str, Prior]:
    priors = {}
    for key in table.content:
        with table.at(key):
            parameter = find(experiment.parameters, key)
        priors[parameter.name] = read_prior(table.section(key), parameter)
    return priors

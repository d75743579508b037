"""Every operation starts from a `Setup`: a checked experiment, and any people's trials.

The commands and the Python API both build theirs with `load_setup`, from the keywords declared
here. The app and the lessons already hold an experiment, and construct a `Setup` directly.

Messages name options as the command line does. `spelling` rewrites them for a Python caller.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Union, cast

from reward_lab.engine.checks.review import notices
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, listed, located, shown
from reward_lab.engine.core.parameters import Range, Values, checked_number, find_all, typed_number
from reward_lab.engine.core.work import MAX_JOBS
from reward_lab.engine.data.cells import written
from reward_lab.engine.data.recipe import ID_RULES, Option
from reward_lab.engine.simulation.experiment import SEEDS, Experiment
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.loading import load
from reward_lab.scenarios.previews import read_or_ask
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.source import DataSource

if TYPE_CHECKING:
    import pandas as pd

Name: TypeAlias = str | Path  # a built-in's name, or a file
Table: TypeAlias = Union["pd.DataFrame", Name]
Data: TypeAlias = Union["pd.DataFrame", Mapping[str, Any], Name, Sequence[Name], None]
ValuesByColumn: TypeAlias = Mapping[str, object] | None  # one value or a list for each column

_TRUTH_VALUES = {"true": True, "false": False}


class ModelKeywords(TypedDict, total=False):
    """These keywords change the scenario.

    learner: a built-in learner's name or a learner's file, or a list of them to compare.
    design: a line such as "20 A+ | 20 AB+ | B?", or a list of them to compare.
    edits: changes to the learner's equations, such as ["trial+=Q *= 0.9"].
    preset: one of the scenario's presets, which is applied before `parameters`.
    parameters: parameters and task settings by name, such as {"w": 0.8, "trials": 200}.
    free: parameters to estimate that a fit usually holds fixed, such as "q_init".
    trials: the task's length, which is short for parameters={"trials": ...}.
    seed: the seed of the random draws.
    """

    learner: Name | Sequence[Name] | None
    design: str | Sequence[str] | None
    edits: str | Sequence[str] | None
    preset: str | None
    parameters: Mapping[str, object] | None
    free: str | Sequence[str] | None
    trials: int | None
    seed: int | None


class DataKeywords(TypedDict, total=False):
    """These keywords say how to read the data.

    participant: the ID of the only person to use.
    columns: your own heading for each column, such as {"reward": "gold"}.
    missing: the codes that mark a missed trial, such as {"action": -1}.
    codes: what a column's values stand for, such as {"stake": ["low:1", "high:5"]}.
    where: the rows to keep or, with "!", to leave out, such as {"participant!": [3, 7]}.
    table: a workbook's sheet or a MAT-file's variable, or "all".
    ids: whether IDs that look alike are the "same" person or "different" people.
    encoding: that of the files, such as "windows-1252". By default it is detected.
    """

    participant: str | int | None
    columns: Mapping[str, str] | None
    missing: ValuesByColumn
    codes: ValuesByColumn
    where: ValuesByColumn
    table: str | None
    ids: str | None
    encoding: str | None


class SetupKeywords(ModelKeywords, DataKeywords, total=False):
    """An operation that may read data takes both kinds of keyword."""


@dataclass(frozen=True)
class Setup:
    """A setup holds the experiment and the people's trials that an operation works on."""

    experiment: Experiment
    data: Dataset | None = None
    fixed: Values = field(default_factory=dict)  # the values that the user set, which a fit holds
    title: str = ""  # the scenario's
    participant: str = ""  # the one person to whom the data were narrowed, if any
    trial: int | None = None  # the trial that the scenario opens on
    source: DataSource = field(default_factory=DataSource, compare=False)  # how the data were read

    @property
    def values(self) -> Values:
        """Return every parameter's value, on the data's scale of rewards."""
        return self.experiment.all_values(self.experiment.scale(self.data))

    @property
    def notes(self) -> list[str]:
        """Return the sentences that go with every result: how the data were read."""
        notes = notices(self.experiment, self.data)
        if self.participant:
            notes.append(f"Only participant {self.participant} is used.")
        return notes

    def require_choices(self) -> Dataset:
        """Return the people's trials, for an operation that needs their choices."""
        self.experiment.task.require_choices()
        if self.data is None:
            raise InputError("there is nothing to fit. Add --data.")
        return self.data


def load_setup(
    name: Name, data: Data, keywords: SetupKeywords, generate: bool = False, within: str = ""
) -> Setup:
    """Load the scenario, apply the keywords, and read the data that are given or that it names.

    `generate` says that agents will choose in the people's place, so the data need no choices.
    `within` is the column of each person's conditions, or "file".
    """
    frame = _as_frame(data)
    if frame is None:
        scenario, fixed = load_scenario(name, _as_files(data), keywords)
    else:
        scenario, fixed = load_scenario(name, None, keywords)
        scenario = scenario.with_source(files=(), participant="", simulated=None)
    if within:
        scenario = scenario.answered([Option("within", within)])
    has_people = frame is not None or bool(scenario.source.files)
    if has_people and keywords.get("design"):
        raise InputError("--design gives the trials, and so does --data. Give only one.")
    dataset = read_or_ask(scenario, frame, generate) if has_people else scenario.read_data()
    scenario = with_participant(scenario, keywords.get("participant"), has_people)
    if dataset and scenario.source.participant:
        dataset = scenario.person(dataset)
    return Setup(
        experiment=scenario.experiment,
        data=dataset,
        fixed=fixed,
        title=scenario.title,
        participant=scenario.source.participant,
        trial=scenario.view.trial,
        source=scenario.source,
    )


def load_design(name: Name, keywords: ModelKeywords) -> Setup:
    """Load the scenario and apply the keywords, for an operation that reads no data."""
    scenario, fixed = load_scenario(name, None, cast(SetupKeywords, keywords))
    if scenario.experiment.compared:
        labels = listed(design.label for design in scenario.experiment.designs)
        raise InputError(f"this takes one design, and found several: {labels}. Give one --design.")
    return Setup(scenario.experiment, fixed=fixed, title=scenario.title)


def load_scenario(
    name: Name, files: Sequence[Name] | None, keywords: SetupKeywords
) -> tuple[Scenario, Values]:
    """Return the scenario as the keywords change it, and the values that they set.

    The data files are noted in the scenario, but not yet read.
    """
    learners = [_checked_name("--learner", one) for one in as_list(keywords.get("learner"))]
    scenario = load(_checked_name("scenario", name))
    design = keywords.get("design")
    if isinstance(design, Mapping):
        design = [f"{name}: {line}" for name, line in design.items()]
    if lines := as_list(design):
        with located("--design"):
            scenario = scenario.with_design_lines(lines)
    scenario = scenario.with_learners(learners)
    if edits := as_list(keywords.get("edits")):
        from reward_lab.api.editing import with_edits  # few requests need the editor's code

        scenario = with_edits(scenario, edits)
    seed = keywords.get("seed")
    check_whole_number("--seed", seed, SEEDS)
    values = _values_to_set(scenario.task, keywords)
    scenario, fixed = scenario.adjusted(keywords.get("preset"), values, seed)
    scenario = _with_free(scenario, as_list(keywords.get("free")), fixed)
    scenario = scenario.answered(reading_options(keywords))
    if files is not None:
        scenario = scenario.with_files(files)
    return scenario, fixed


def _checked_name(place: str, name: object) -> Name:
    if not isinstance(name, str | Path):
        found = type(name).__name__
        raise InputError(f"{place}: found the type {found}; allowed is a name or a file's path.")
    return name


def with_participant(scenario: Scenario, participant: object, has_people: bool) -> Scenario:
    """Return the scenario with one person of its data chosen, if one is named."""
    if participant is None:
        return scenario
    if not has_people:
        raise InputError("--participant picks a person from --data, and no data were given.")
    return scenario.with_source(participant=written(participant))


def parsed_values(task: Task, option: str, given: Mapping[str, object]) -> dict[str, object]:
    """Return the values with any text read as a number, a list or a truth value.

    Text stays text for a task setting that takes text, such as `restart`.
    """
    values = {}
    for name, value in given.items():
        with located(f"{option} {name}"):
            values[name] = _parsed(task, name, value) if isinstance(value, str) else value
    return values


def _parsed(task: Task, name: str, text: str) -> object:
    setting = task.settings.get(name.removeprefix("task."))
    if setting and isinstance(setting.default, str):
        return text
    if setting and isinstance(setting.default, tuple):
        return [typed_number(item) for item in text.strip("[]").split(",")]
    if text.lower() in _TRUTH_VALUES:
        return _TRUTH_VALUES[text.lower()]
    return typed_number(text)


def _values_to_set(task: Task, keywords: ModelKeywords) -> dict[str, object]:
    values = parsed_values(task, "--set", _mapping("--set", keywords.get("parameters")))
    trials = keywords.get("trials")
    if trials is None:
        return values
    if "trials" not in task.settings:
        source = "its phases" if task.scheduled else f"{', '.join(task.settings)} (use --set)"
        raise InputError(f"--trials: this task's length comes from {source}.")
    if values.setdefault("trials", trials) != trials:
        raise InputError("--trials and --set give different numbers of trials. Give only one.")
    return values


def _with_free(scenario: Scenario, names: Sequence[str], fixed: Values) -> Scenario:
    if not names:
        return scenario
    with located("--free"):
        experiment = scenario.experiment.with_free(names)
    for name in names:
        if any(parameter.name in fixed for parameter in find_all(experiment.parameters, name)):
            raise InputError(f"--free estimates {name}, and --set holds it fixed. Give only one.")
    return replace(scenario, experiment=experiment)


def reading_options(keywords: DataKeywords) -> list[Option]:
    """Return the keywords about the data as the options that the reader takes."""
    headings = _mapping("--column", keywords.get("columns"))
    options = [Option("column", str(heading), name) for name, heading in headings.items()]
    options += _one_for_each_value("missing", keywords.get("missing"))
    options += _one_for_each_value("code", keywords.get("codes"))
    options += _one_for_each_value("where", keywords.get("where"))
    if table := keywords.get("table"):
        options.append(Option("table", str(table)))
    if ids := keywords.get("ids"):
        if ids not in ID_RULES:
            raise InputError(f"--ids: found {shown(ids)}; allowed are {listed(ID_RULES)}.")
        options.append(Option("ids", ids))
    if encoding := keywords.get("encoding"):
        options.append(Option("encoding", str(encoding)))
    return options


def _one_for_each_value(
    kind: Literal["missing", "code", "where"], given: ValuesByColumn
) -> list[Option]:
    options = []
    for name, values in _mapping(f"--{kind}", given).items():
        if not isinstance(values, list | tuple | set):
            values = [values]
        options += [Option(kind, written(value), name) for value in values]
    return options


def _mapping(option: str, given: Mapping[str, object] | None) -> dict[str, object]:
    if given is None:
        return {}
    if not hasattr(given, "items"):  # a pandas Series will do as well as a dict
        raise InputError(f"{option}: found {shown(given)}; allowed is a dict by name.")
    return {str(name): value for name, value in given.items()}


def _as_frame(data: Data) -> object:
    """Return the data as a DataFrame if they are a table in memory, and otherwise None."""
    # A DataFrame is recognised without importing pandas.
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return data
    if not isinstance(data, Mapping):
        return None
    import pandas as pd

    try:
        return pd.DataFrame(dict(data))
    except ValueError as error:
        raise InputError(f"--data: a dict must hold columns of one length ({error}).") from None


def _as_files(data: Data) -> list[Name] | None:
    if data is None:
        return None
    files = as_list(data)
    if not all(isinstance(file, str | Path) for file in files):
        raise InputError(
            "data must be one DataFrame (see pd.concat), a dict of columns, a file, or a list "
            "of files."
        )
    return files


def as_list(given: object) -> list[Any]:
    """Return a list for a keyword that takes nothing, one item or several."""
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [given]


def check_whole_number(option: str, value: object, valid: Range) -> None:
    """Refuse a value that is given and is not a whole number in the valid range."""
    if value is not None:
        with located(option):
            checked_number(value, valid, integer=True)


def check_jobs(jobs: int | None) -> None:
    check_whole_number("--jobs", jobs, (1, MAX_JOBS))

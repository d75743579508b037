"""From options to a scenario and its data."""

from argparse import Namespace
from collections.abc import Sequence
from typing import NamedTuple

from reward_lab.charts.text import Lines, bold, dim, line
from reward_lab.engine.checks.review import notices
from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.parameters import Values, typed_number
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks.task import Task
from reward_lab.scenarios.loading import load
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app.drawing.text import wrapped
from reward_lab.tui.cli.data_options import with_data
from reward_lab.tui.cli.edits import with_edits
from reward_lab.tui.cli.output import Output
from reward_lab.tui.cli.pairs import pairs


class Request(NamedTuple):
    scenario: Scenario
    given: Values  # by --set or --preset
    data: Dataset | None

    @property
    def experiment(self) -> Experiment:
        return self.scenario.experiment

    @property
    def values(self) -> Values:
        return self.experiment.resolved(self.experiment.scale(self.data))

    @property
    def notes(self) -> list[str]:
        return notices(self.experiment, self.data)

    def heading(self, width: int, leave_out: Sequence[str] = ()) -> Lines:
        values = " ".join(f"{n}={v:g}" for n, v in self.values.items() if n not in leave_out)
        title = line(bold(self.scenario.title), dim(f"  seed {self.experiment.seed}"))
        return [title, *wrapped(values, width, "dim"), []]

    def head(self) -> dict[str, object]:
        """What every JSON result begins with."""
        about = {"scenario": self.scenario.title, "model": self.experiment.task.name}
        return about | {
            "learners": [learner.name for learner in self.experiment.learners],
            "seed": self.experiment.seed,
            "parameters": self.values,
            "notes": self.notes,
        }


def settings(task: Task, option: str, texts: Sequence[str]) -> dict[str, object]:
    typed: dict[str, object] = {}
    for name, text in pairs(option, texts).items():
        with located(f"{option} {name}"):
            setting = task.settings.get(name.removeprefix("task."))
            if setting and setting.words:
                typed[name] = text
            elif setting and isinstance(setting.default, tuple):
                typed[name] = [typed_number(item) for item in text.strip("[]").split(",")]
            else:
                truth = {"true": True, "false": False}.get(text.lower())
                typed[name] = typed_number(text) if truth is None else truth
    return typed


def adjusted(options: Namespace) -> tuple[Scenario, Values]:
    scenario = load(options.scenario).with_learners(options.learner or ())
    scenario = with_edits(scenario, options.edit or ())
    typed = settings(scenario.task, "--set", options.set)
    if options.trials is not None:
        if "trials" not in scenario.task.settings:
            others = ", ".join(scenario.task.settings)
            how = "its phases" if scenario.task.scheduled else f"{others} (use --set)"
            raise InputError(f"--trials: this task's length comes from {how}.")
        typed["trials"] = options.trials
    scenario, given = scenario.adjusted(options.preset, typed, options.seed)
    scenario = with_data(scenario, options)
    return scenario, given


def with_participant(scenario: Scenario, options: Namespace) -> Scenario:
    if options.participant is None:
        return scenario
    if not scenario.source.files:
        raise InputError("--participant picks a person from --data, and no data were given.")
    return scenario.with_source(participant=options.participant)


def request(options: Namespace, output: Output | None) -> Request:
    """Says how the data were read, if given somewhere to say it."""
    scenario, given = adjusted(options)
    scenario = with_participant(scenario, options)
    data = scenario.read_data(bool(options.generate))
    asked = Request(scenario, given, scenario.narrowed(data))
    if output:
        output.notice(*asked.notes)
        if scenario.source.participant:
            output.notice(f"Only participant {scenario.source.participant} is used.")
    return asked

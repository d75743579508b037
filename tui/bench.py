"""The scenario on screen, and everything computed from it."""

from dataclasses import replace

import numpy as np

from reward_lab.engine.dataset import Dataset, Scale
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.parameters import Parameter, Range, Values
from reward_lab.engine.runs import Run, draw, run_one, traced
from reward_lab.engine.task import Task
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.background import Background
from reward_lab.tui.drawing.look import Pen
from reward_lab.tui.drawing.text import Lines
from reward_lab.tui.views import view_of
from reward_lab.tui.views.view import Scene, TaskDisplay

# Up to this many trials run here in plain Python, so that the first chart waits for nothing.
INLINE_TRIALS = 1500


class Bench:
    def __init__(self, scenario: Scenario, data: Dataset | None, background: Background) -> None:
        self.background = background
        self.data = data
        self.person = data and scenario.person(data)
        self.scenario = scenario
        self.on_offer: tuple[str, ...] | None = None  # in a lesson, the only sliders to show
        self._reach: dict[str, Range] = {}
        self._runs: dict[str, tuple[object, Run]] = {}
        self._drawn: tuple[Experiment, Dataset] | None = None

    def show(self, scenario: Scenario) -> None:
        """If its data cannot be read, InputError is raised and nothing changes."""
        old = self.scenario
        data = self.data if _data_key(scenario) == _data_key(old) else scenario.read_data()
        if data is not self.data or scenario.source.participant != old.source.participant:
            self.person = data and scenario.person(data)
        if data is not self.data or (scenario.task, scenario.experiment.settings) != (
            old.task,
            old.experiment.settings,
        ):
            self.background.forget()
            self._reach.clear()
        self.scenario, self.data = scenario, data

    @property
    def experiment(self) -> Experiment:
        return self.scenario.experiment

    @property
    def task(self) -> Task:
        return self.scenario.task

    @property
    def view(self) -> TaskDisplay:
        return view_of(self.task)

    @property
    def scale(self) -> Scale:
        return self.experiment.scale(self.data)

    @property
    def values(self) -> Values:
        return self.experiment.resolved(self.scale)

    @property
    def sliders(self) -> list[Parameter]:
        return [p for p in self.experiment.parameters if p.name in (self.on_offer or (p.name,))]

    @property
    def slider(self) -> Parameter:
        """The one in focus."""
        return next(
            (p for p in self.sliders if p.name == self.scenario.view.slider), self.sliders[0]
        )

    def reach(self, parameter: Parameter) -> Range:
        """A slider's ends: its bounds, widened to any value that it has been given."""
        value = self.values[parameter.name]
        low, high = self._reach.get(parameter.name, (value, value))
        self._reach[parameter.name] = low, high = min(low, value), max(high, value)
        bounds = self.experiment.bounds_of(parameter, self.scale)
        return min(low, bounds[0]), max(high, bounds[1])

    def ignoring(self, *parameters: Parameter) -> Experiment:
        """The setup for work that these sliders have no say in, so that they do not restart it."""
        usual = {p.name: p.valid[0] for p in parameters}
        return replace(self.experiment, values={**self.experiment.values, **usual})

    @property
    def unfitted(self) -> Experiment:
        return self.ignoring(*(p for p in self.experiment.parameters if p.fitted))

    @property
    def pinned(self) -> Experiment | None:
        values = self.scenario.view.pinned
        return None if values is None else replace(self.experiment, values=values)

    @property
    def trials(self) -> Dataset:
        """The person's trials, or else the task as it was drawn for the agent."""
        if self.person:
            return self.person
        design = self.experiment.design
        if self._drawn is None or self._drawn[0] != design:
            self._drawn = design, draw(design, range(1))
        return self._drawn[1]

    @property
    def cursor(self) -> int:
        return self.trials.nearest(self.scenario.view.trial)

    def run(self) -> Run | None:
        """The cursor's trial and all that bears on it.

        None until a long run first arrives; after that it may lag a moment behind the sliders.
        """
        return self._run("run", self.experiment)

    def stages(self) -> list[Lines]:
        """The arithmetic of the cursor's trial."""
        run, view = self.run(), self.scenario.view
        return self.view.stages(run, run.data.nearest(view.trial), view.hidden) if run else []

    def scene(self, pen: Pen) -> Scene | None:
        run, view = self.run(), self.scenario.view
        if run is None:
            return None
        pinned = self._run("pinned run", self.pinned) if self.pinned else None
        if pinned and len(pinned.rows) != len(run.rows):  # one of them is still the last person's
            pinned = None
        return Scene(run, run.data.nearest(view.trial), pinned, view.hidden, view.zoom, pen)

    def _run(self, lane: str, experiment: Experiment) -> Run | None:
        trials, restarts = self.trials, self.task.restarts
        part = trials.stretch(restarts, self.cursor) if restarts else slice(0, len(trials.rows))
        if part.stop - part.start > INLINE_TRIALS:
            return self.background.ask(lane, run_one, experiment, self.person).latest
        key = experiment, trials, part
        if lane not in self._runs or self._runs[lane][0] != key:
            rows = trials.rows[part]
            data = replace(trials, rows=rows, starts=np.array([0, len(rows)]))
            self._runs[lane] = key, traced(experiment, data, self.person is None, compiled=False)
        return self._runs[lane][1]


def _data_key(scenario: Scenario) -> object:
    """All that `read_data` depends on."""
    source, experiment = scenario.source, scenario.experiment
    seed = None if source.simulated is None else experiment.seed
    return (
        experiment.task,
        experiment.scale(),
        seed,
        seed is None or experiment.settings,
        replace(source, participant=""),
    )

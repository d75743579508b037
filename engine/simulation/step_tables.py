"""This module exports a run with a row for each time step of each trial."""

from collections.abc import Iterator

import numpy as np

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.simulation.runs import Run
from reward_lab.engine.simulation.trace import cell_columns, free_name

VALUES_AT_ONCE = 2_000_000  # in one table


def require_time_steps(experiment: Experiment) -> int:
    """Return how many time steps a trial has, or refuse an experiment whose learners take none."""
    models = experiment.models()
    if not models[0].timing:
        raise InputError(f"a trial of {experiment.task.name} has no time steps. Try dopamine.")
    if not any(model.is_timed for model in models):
        raise InputError("only a learner with a `step` text has time steps. Try --learner td.")
    return models[0].timing.steps


def step_tables(run: Run, anonymous: bool, rows: range | None = None) -> Iterator[dict[str, Array]]:
    """Yield the tables of the export, for all rows or for some. Each value is as after its step.

    Among several learners, each one's columns begin with its name.
    """
    steps, cues = (
        require_time_steps(run.experiment),
        run.experiment.task.cues(run.experiment.settings),
    )
    timed = [trace for trace in run.traces if trace.model.is_timed]
    rows = rows or range(len(run.rows))
    size = max(VALUES_AT_ONCE // (steps * sum(trace.program.kept for trace in timed)), 1)
    people = np.array(run.data.people, object).repeat(np.diff(run.data.starts))
    for first in rows[::size]:
        part = slice(first, min(first + size, rows.stop))
        trials, shown = run.rows[part], timed[0].part(part).within_trials(["cues", "reward"])
        table = {} if anonymous else {"participant": people[part].repeat(steps)}
        table |= {
            "trial": trials["trial"].repeat(steps),
            "time": np.tile(np.arange(steps), len(trials)),
            "phase": trials["phase"].repeat(steps),
            "reward": shown["reward"].ravel(),
            "probe": trials["probe"].astype(int).repeat(steps),
        }
        for index, cue in enumerate(cues):
            table[f"cue_{cue}"] = shown["cues"][..., index].ravel().astype(int)
        for trace in timed:
            prefix = f"{trace.learner.name}_" if len(run.traces) > 1 else ""
            found = trace.part(part).within_trials(set(trace.exported_places.values()))
            for name, place in trace.exported_places.items():
                values = found[place].reshape(len(trials) * steps, *found[place].shape[2:])
                for heading, cells in cell_columns(prefix + name, values, trace.cue_names):
                    table[free_name(heading, table)] = cells
        yield table

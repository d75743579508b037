"""This task is Pavlovian conditioning: some cues, and then a reward or none. There is no choice.

A type of trial is written as its cues' letters and then its outcome, such as "AB+".
"""

import numpy as np

from reward_lab.engine.core.dataset import Dataset, record
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.description import TaskVariable
from reward_lab.engine.tasks.schedules import CuePhase, phase_starts
from reward_lab.engine.tasks.task import Outcome, Settings, Task

MAX_CUES = 16
ROW = record(
    trial="i8", missed="?", fresh="?",
    probe="?",  # a trial that only tests, on which nothing is learned
    phase="i4",
    cues=("i1", (MAX_CUES,)),  # 1 for each cue that is present
    reward="f8",
    after=("f8", (MAX_CUES,)),  # each cue's value after the update
)  # fmt: skip
_REWARDS = {"+": 1.0, "-": 0.0, "?": np.nan}


def cue_names(settings: Settings) -> list[str]:
    """Return the letters of all the phases' cues, in alphabetical order."""
    types = (kind for phase in settings["phases"] for kind in phase.types)
    return sorted({letter for kind in types for letter in kind[:-1]})


def _length(settings: Settings) -> int:
    count = len(cue_names(settings))
    if not 1 <= count <= MAX_CUES:
        raise InputError(f"the phases have {count} cues; allowed are 1 to {MAX_CUES}.")
    return phase_starts(settings["phases"])[-1]


def _draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    phases, names = settings["phases"], cue_names(settings)
    starts = phase_starts(phases)
    rows["cues"] = 0
    for number, (phase, stream) in enumerate(zip(phases, rng.spawn(len(phases)), strict=True)):
        part = rows[:, starts[number] : starts[number + 1]]
        turns = np.arange(phase.trials) % len(phase.types)
        if phase.shuffle:  # each type keeps its number of trials
            turns = turns[stream.random(part.shape).argsort(axis=1)]
        present = np.array([[name in kind for name in names] for kind in phase.types])
        part["phase"] = number + 1
        part["cues"][..., : len(names)] = present[turns]
        part["reward"] = np.array([_REWARDS[kind[-1]] for kind in phase.types])[turns]
    rows["probe"] = np.isnan(rows["reward"])


def _cue_columns(data: Dataset, settings: Settings) -> dict[str, Array]:
    cues = {f"cue_{name}": data.rows["cues"][:, i] for i, name in enumerate(cue_names(settings))}
    return {"probe": data.rows["probe"].astype(int), **cues}


def _final_values(data: Dataset, sums: Array, counts: Array) -> None:
    rows, starts = data.rows, data.starts
    sums[:], counts[:] = rows["after"][starts[1:] - 1, : sums.shape[1]], 1


TASK = Task(
    name="conditioning",
    title="conditioning task",
    learners=("rescorla-wagner",),
    names={
        "cue_count": TaskVariable("how many cues there are"),
        "cues": TaskVariable("a table with 1 for each cue that is present, in alphabetical order"),
        "reward": TaskVariable("1 or 0"),
    },
    settings={},
    phase=CuePhase,
    row=ROW,
    columns=("phase", "reward"),
    derived=_cue_columns,
    probe="probe",
    length=_length,
    draw=_draw,
    options=lambda settings: len(cue_names(settings)),
    cues=cue_names,
    tally=_final_values,
    measures=("final_{}",),
    outcomes={"final_{}": Outcome("Final value of {}", {"final_{}": 1})},
)

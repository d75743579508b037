"""This task is Pavlovian conditioning: some cues, and then a reward or none. There is no choice."""

import functools

import numpy as np

from reward_lab.engine.core.dataset import Dataset, record
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.equations.description import TaskVariable
from reward_lab.engine.tasks.schedules import CuePhase, phase_starts
from reward_lab.engine.tasks.task import Outcome, Settings, Task, TaskSetting
from reward_lab.engine.tasks.timing import MAX_STEPS, Timing
from reward_lab.engine.tasks.trial_types import draw_types, trial_type

MAX_CUES = 16
ROW = record(
    trial="i8", missed="?", fresh="?",
    probe="?",  # a trial that only tests, on which nothing is learned
    phase="i4",
    pattern="i4",  # of the cues in time, as an index into `Timing.patterns`
    cues=("i1", (MAX_CUES,)),  # 1 for each cue that is present
    reward="f8",
    after=("f8", (MAX_CUES,)),  # each cue's value after the update
)  # fmt: skip


def _timing(settings: Settings) -> Timing:
    return _timing_of(settings["phases"], settings["duration"], settings["gap"])


@functools.lru_cache(maxsize=256)
def _timing_of(phases: tuple[CuePhase, ...], duration: int, gap: int) -> Timing:
    types = [trial_type(text) for phase in phases for text in phase.types]
    cues = sorted({cue for one in types for cue in one.cues})
    return Timing(tuple(cues), tuple(dict.fromkeys(one.periods for one in types)), duration, gap)


def _length(settings: Settings) -> int:
    timing = _timing(settings)
    if not 1 <= len(timing.cues) <= MAX_CUES:
        raise InputError(
            f"the design has {len(timing.cues)} cues; allowed are 1 to {MAX_CUES}. A cue is a "
            "letter, as in A+."
        )
    if timing.steps > MAX_STEPS:
        raise InputError(
            f"a trial has {timing.steps:,} time steps; the limit is {MAX_STEPS:,}. Lower "
            "duration or gap."
        )
    return phase_starts(settings["phases"])[-1]


def _draw(settings: Settings, rng: np.random.Generator, rows: Array) -> None:
    phases, timing = settings["phases"], _timing(settings)
    starts, patterns = phase_starts(phases), {one: n for n, one in enumerate(timing.patterns)}
    rows["cues"] = 0
    for number, (phase, stream) in enumerate(zip(phases, rng.spawn(len(phases)), strict=True)):
        part = rows[:, starts[number] : starts[number + 1]]
        turns, part["reward"] = draw_types(phase.types, phase.shuffle, stream, part.shape)
        types = list(map(trial_type, phase.types))
        present = np.array([[cue in one.cues for cue in timing.cues] for one in types])
        part["phase"] = number + 1
        part["pattern"] = np.array([patterns[one.periods] for one in types])[turns]
        part["cues"][..., : len(timing.cues)] = present[turns]
    rows["probe"] = np.isnan(rows["reward"])


def _cue_columns(data: Dataset, settings: Settings) -> dict[str, Array]:
    cues = {f"cue_{cue}": data.rows["cues"][:, i] for i, cue in enumerate(_timing(settings).cues)}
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
        "reward": TaskVariable("the reward's size, or 0"),
    },
    step_names={
        "steps": TaskVariable("how many time steps a trial has"),
        "time": TaskVariable("in `step`: the time step, from 0"),
        "moments": TaskVariable(
            "in `step`: cues × steps, with a 1 at [cue, steps since it came on]"
        ),
    },
    settings={
        "duration": TaskSetting(4, (1, MAX_STEPS)),  # of a period, in time steps
        "gap": TaskSetting(0, (0, MAX_STEPS)),  # from the end of the cues to the reward
    },
    timing=_timing,
    phase=CuePhase,
    row=ROW,
    columns=("phase", "reward"),
    derived=_cue_columns,
    probe="probe",
    length=_length,
    draw=_draw,
    options=lambda settings: len(_timing(settings).cues),
    cues=lambda settings: _timing(settings).cues,
    tally=_final_values,
    measures=("final_{}",),
    outcomes={"final_{}": Outcome("Final value of {}", {"final_{}": 1})},
)

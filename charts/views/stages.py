"""A trial's arithmetic, divided into stages that are shown one at a time."""

import itertools
from typing import NamedTuple

from reward_lab.charts.names import learner_thing
from reward_lab.charts.views.scene import Scene, Worked
from reward_lab.engine.simulation.trace import Trace

MOST_STEPS = 4  # in one stage
BOOKKEEPING = "remember"  # the app leaves out a stage by this name


class Stage(NamedTuple):
    name: str
    lines: list[Worked]
    learner: str = ""  # where the stages are learners


def worked(trace: Trace, index: int) -> list[Worked]:
    moves = itertools.count()
    return [Worked(s, trace, next(moves) if s.kind == "choose" else 0) for s in trace.steps(index)]


def stages_of(scene: Scene, whole: bool = False) -> list[Stage]:
    """Several learners that make no choice have a stage each, and then one with all updates."""
    if len(scene.visible) < 2 or scene.run.experiment.task.moves:
        return _of_one(worked(scene.trace, scene.at), whole)
    stages = [
        Stage(learner_thing(scene.run.experiment, name).name, worked(trace, scene.at), name)
        for trace in scene.visible
        for name in [trace.learner.name]
    ]
    updates = [[w for w in s.lines if w.step.name == w.trace.shown][-1:] for s in stages]
    together = [] if whole else [Stage("all", [line for lines in updates for line in lines])]
    return [stage for stage in stages + together if stage.lines]


def _of_one(lines: list[Worked], whole: bool) -> list[Stage]:
    """Lines under no comment of their own are named for where they stand."""
    last_choice = max((at for at, w in enumerate(lines) if w.step.kind == "choose"), default=-1)
    names = [
        w.step.stage or ("update" if at > last_choice else "choose") for at, w in enumerate(lines)
    ]
    stages = []
    for name, group in itertools.groupby(zip(names, lines, strict=True), lambda pair: pair[0]):
        own = [line for _, line in group]
        size = len(own) if whole else -(-len(own) // -(-len(own) // MOST_STEPS))
        for part, first in enumerate(range(0, len(own), size)):
            stages.append(Stage(f"{name} {part + 1}" if part else name, own[first : first + size]))
    return stages

"""This module finds what a task's file probably does not mean, although it runs."""

from dataclasses import replace

import numpy as np

from reward_lab.engine.core.findings import Finding
from reward_lab.engine.equations.world import SWITCHES, blocks_of
from reward_lab.engine.tasks.task import Settings, Task
from reward_lab.engine.tasks.written.cells import guessed_trials
from reward_lab.engine.tasks.written.reading import OFF_SCALE, far_outside


def with_findings(task: Task) -> Task:
    def findings(settings: Settings) -> list[Finding]:
        return [*_hidden_switches(task), *_rewards_off_the_scale(task)]

    return replace(task, design_findings=findings)


def _hidden_switches(task: Task) -> list[Finding]:
    assert task.world
    assigned = {name for block in blocks_of(task.world) for name in block.assigned}
    return [
        Finding(
            "caution",
            f"The task sets {name}, but does not show it",
            f"Only a shown {name} acts on the learner, so here it is a name like any other.",
            f'Add it under [shows] if it is meant, as in {name} = "1 on those trials".',
        )
        for name in SWITCHES
        if name in assigned and name not in task.world.shows
    ]


def _rewards_off_the_scale(task: Task) -> list[Finding]:
    scale, rewards = task.scale({}), guessed_trials(task).rows["reward"]
    rewards = rewards[np.isfinite(rewards)]
    if far_outside(scale, rewards).sum() <= OFF_SCALE * len(rewards):
        return []
    return [
        Finding(
            "problem",
            "The task pays rewards that are not on its scale",
            f"Its `rewards` are {scale}. Starting values, bounds and priors all follow that.",
            f"Write rewards = [{rewards.min():.3g}, {rewards.max():.3g}] in the task's file.",
        )
    ]

"""The operation `effects` scores conditioning learners on the classic effects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from reward_lab.api.request import (
    ModelKeywords,
    Name,
    Setup,
    SetupKeywords,
    as_list,
    load_design,
    load_scenario,
)
from reward_lab.charts.picture import Picture
from reward_lab.charts.scorecard import Column, scorecard_picture
from reward_lab.engine.core.errors import InputError, counted, listed, shown
from reward_lab.engine.core.export import Columns, as_columns
from reward_lab.engine.core.work import on_progress
from reward_lab.engine.simulation.effect_search import search
from reward_lab.engine.simulation.effects import (
    DRAWS,
    SHOWN_FROM,
    TASK,
    ClassicEffect,
    has_luck,
    scores,
)
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.document import read_document
from reward_lab.scenarios.effects.loading import after_the_builtin, builtin_effects, load_effects
from reward_lab.scenarios.learners.loading import builtin_learners
from reward_lab.scenarios.loading import default_scenario, locate

HEADINGS = ("effect", "learner", "size", "shown", "share")


@dataclass(frozen=True)
class EffectsRequest:
    """A scorecard is of an experiment's learners, at its values and within its sliders' ends."""

    experiment: Experiment
    effects: Sequence[ClassicEffect]


def on_usual_task(experiment: Experiment) -> Experiment:
    """Return the experiment without its own design and timing, which no effect uses."""
    settings = {name: setting.default for name, setting in TASK.settings.items()}
    design = builtin_effects()[0].more
    return experiment.with_designs([design]).with_settings(settings)


def load_request(file: Name | None, keywords: ModelKeywords) -> tuple[Setup, EffectsRequest]:
    """Load the effects and the learners. By default they are all that are built in."""
    if keywords.get("design"):
        raise InputError("--design: each effect has its own two. Write yours in a file of effects.")
    if file is not None and not isinstance(file, str | Path):
        raise InputError(f"effects: found {shown(file)}; allowed is a file's path.")
    if file is not None and "model" in read_document(locate(str(file))):
        return _of_scenario(file, keywords)
    effects = builtin_effects() if file is None else load_effects(Path(file))
    learners = as_list(keywords.get("learner")) or [one.name for one in builtin_learners(TASK)]
    setup = load_design(default_scenario(TASK.name).origin, {**keywords, "learner": learners})
    return replace(setup, title="Classic effects"), EffectsRequest(setup.experiment, effects)


def _of_scenario(name: Name, keywords: ModelKeywords) -> tuple[Setup, EffectsRequest]:
    """Take a scenario's learners at its values, and add any effects of its own."""
    scenario, fixed = load_scenario(name, None, cast(SetupKeywords, keywords))
    if scenario.task.name != TASK.name:
        raise InputError(
            f"{name} is a scenario of the {scenario.task.name} task, and the effects are of "
            "conditioning. Leave it out, and choose learners with --learner."
        )
    experiment = on_usual_task(scenario.experiment)
    setup = Setup(experiment, fixed=fixed, title="Classic effects")
    return setup, EffectsRequest(experiment, after_the_builtin(scenario.effects))


@dataclass(frozen=True)
class Scorecard:
    """A column for each learner, with a cell for each effect."""

    request: EffectsRequest
    columns: Sequence[Column]

    def table(self) -> Columns:
        rows = [
            (
                effect.name,
                one.learner,
                one.scores[n].size,
                int(one.scores[n].is_shown),
                one.share(n),
            )
            for n, effect in enumerate(self.request.effects)
            for one in self.columns
        ]
        return as_columns(HEADINGS, rows)

    def picture(self) -> Picture:
        return scorecard_picture(self.request.effects, self.columns)

    @property
    def notes(self) -> list[str]:
        """Say what was assumed, and which cells cannot be trusted."""
        experiment, effects = self.request.experiment, self.request.effects
        tried = sorted({found.tried for one in self.columns for found in one.searches or ()})
        notes = [
            f"A learner shows an effect from a size of {SHOWN_FROM:g}. “Never” means at none of "
            f"{tried[0]:,} or more settings within its sliders' ends, and is not a proof."
        ]
        timing = {name: experiment.settings[name] for name in TASK.settings}
        if any(model.is_timed for model in experiment.models()):
            notes.append(
                "A period lasts {duration} time steps, and the gap is {gap}.".format(**timing)
            )
        if lucky := [one.name for one in effects if has_luck(one.more) or has_luck(one.less)]:
            notes.append(
                f"Luck plays a part in {listed(lucky)}, so sizes are means of {DRAWS} runs."
            )
        for model, column in zip(experiment.models(), self.columns, strict=True):
            if model.cue_table and not model.names_its_prediction:
                notes.append(
                    f"{column.learner} sets no `prediction`, so it is taken to be "
                    f"sum({model.cue_table} * cues)."
                )
            searched = zip(effects, column.scores, column.searches or (), strict=False)
            if swinging := [
                x.name for x, now, at in searched if at.only_swinging and not now.is_shown
            ]:
                notes.append(
                    f"{column.learner} could show {listed(swinging)} only at settings where its "
                    "prediction swings to and fro."
                )
            if problems := [score.problem for score in column.scores if score.problem]:
                count = counted(len(problems), "effect")
                notes.append(f"{column.learner} fails on {count}. {problems[0]}")
        return notes


def scorecard(request: EffectsRequest) -> Scorecard:
    """Score each learner, and search its parameters. One that can score nothing is refused."""
    columns, report = [], on_progress.get()
    alone = request.experiment.one_per_learner()
    for done, experiment in enumerate(alone):
        report(done, len(alone))
        own = scores(experiment, request.effects)
        if all(math.isnan(score.size) for score in own):
            raise InputError(own[0].problem)
        outer = on_progress.set(lambda done, total: None)
        columns.append(Column(experiment.learner.name, own, search(experiment, request.effects)))
        on_progress.reset(outer)
    return Scorecard(request, columns)

"""Keys that change the settings, or what they are compared with."""

from dataclasses import replace
from typing import TYPE_CHECKING

from reward_lab.engine.errors import InputError
from reward_lab.engine.experiment import SEEDS
from reward_lab.engine.parameters import find, typed_number
from reward_lab.tui.screens.motion import stop
from reward_lab.tui.screens.moving import after, look_at
from reward_lab.tui.widgets.dialogs import Menu, Option, Prompt

if TYPE_CHECKING:
    from reward_lab.tui.screens.lab import LabScreen


def pick(lab: "LabScreen", by: int) -> None:
    look_at(lab, slider=after(lab.bench.sliders, lab.bench.slider, by).name)


def adjust(lab: "LabScreen", steps: int) -> None:
    bench, parameter = lab.bench, lab.bench.slider
    value = parameter.stepped(bench.values[parameter.name], steps, bench.reach(parameter))
    lab.change(lab.scenario.with_values({parameter.name: value}))


def drag(lab: "LabScreen", name: str, share: float | None) -> None:
    look_at(lab, slider=name)
    if share is not None:
        parameter = find(lab.bench.experiment.parameters, name)
        low, high = lab.bench.reach(parameter)
        value = parameter.stepped(low, round(share * (high - low) / parameter.step), (low, high))
        lab.change(lab.scenario.with_values({name: value}))


def type_value(lab: "LabScreen") -> None:
    parameter = lab.bench.slider

    def accept(text: str) -> None:
        lab.change(lab.scenario.with_values({parameter.name: typed_number(text)}))

    current = f"{lab.bench.values[parameter.name]:.15g}"
    lab.dialog = Prompt(parameter.name, f"{parameter.symbol}: {parameter.help}", accept, current)


def pin(lab: "LabScreen") -> None:
    is_pinned = lab.scenario.view.pinned is not None
    look_at(lab, pinned=None if is_pinned else lab.bench.values)
    lab.say(
        "Unpinned."
        if is_pinned
        else "Pinned. Move a slider to compare, on the same draws. p unpins."
    )


def hide(lab: "LabScreen") -> None:
    learner, hidden = lab.bench.slider.group, lab.scenario.view.hidden
    if not learner:
        raise InputError("This model has one learner, so there is none to hide.")
    look_at(
        lab, hidden=tuple(g for g in lab.bench.experiment.groups if (g in hidden) != (g == learner))
    )


def reseed(lab: "LabScreen") -> None:
    experiment = lab.bench.experiment
    lab.change(
        replace(
            lab.scenario, experiment=experiment.with_seed((experiment.seed + 1) % (SEEDS[1] + 1))
        )
    )
    lab.say(f"New random draws: seed {lab.bench.experiment.seed}.")


def reset(lab: "LabScreen") -> None:
    stop(lab)
    source = lab.scenario.source if lab.scenario.source.files else lab.opened.source
    view = (
        lab.opened.view if lab.guide else replace(lab.scenario.view, hidden=lab.opened.view.hidden)
    )
    lab.change(replace(lab.opened, source=source, view=view))
    lab.say("Reset.")


def choose_preset(lab: "LabScreen") -> None:
    def option(name: str) -> Option:
        values = lab.scenario.presets[name]
        experiment = replace(
            lab.bench.experiment, values={**lab.opened.experiment.values, **values}
        )
        about = ", ".join(f"{key} = {value:g}" for key, value in values.items())
        return Option(
            name, lambda: lab.change(replace(lab.scenario, experiment=experiment)), about=about
        )

    if not lab.scenario.presets:
        raise InputError("This scenario has no presets.")
    lab.dialog = Menu("Presets", [option(name) for name in lab.scenario.presets])

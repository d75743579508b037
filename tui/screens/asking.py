"""Actions that need an answer first. Each returns a dialog, whose acts return the new state."""

from functools import partial

from reward_lab.engine.errors import InputError
from reward_lab.engine.parameters import checked_number, typed_number
from reward_lab.tui.state import adjusting, navigating
from reward_lab.tui.state.state import State
from reward_lab.tui.widgets.dialogs import Menu, Option, Prompt


def value(state: State) -> Prompt:
    parameter = state.slider
    return Prompt(
        parameter.name,
        f"{parameter.symbol}: {parameter.help}",
        lambda text: state.with_values({parameter.name: typed_number(text)}),
        f"{state.values[parameter.name]:.15g}",
    )


def trial(state: State) -> Prompt:
    first, last = state.trials.rows["trial"][[0, -1]].tolist()

    def accept(text: str) -> State:
        number = checked_number(typed_number(text), (first, last), integer=True)
        return navigating.go_to_trial(state, int(number))

    return Prompt("Go to a trial", f"From {first} to {last}:", accept)


def preset(state: State) -> Menu:
    if not state.scenario.presets:
        raise InputError("This scenario has no presets.")
    options = [
        Option(
            name,
            partial(adjusting.use_preset, state, name),
            about=", ".join(f"{key} = {value:g}" for key, value in values.items()),
        )
        for name, values in state.scenario.presets.items()
    ]
    return Menu("Presets", options)


def person(state: State) -> Menu:
    people, current = navigating.people(state)
    options = [Option(name, partial(navigating.show_person, state, name)) for name in people]
    return Menu("Participants", options, people.index(current))

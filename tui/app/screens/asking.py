"""Actions that need an answer first. Each returns a dialog, whose acts return the new state."""

import re
from collections.abc import Callable
from functools import partial

from reward_lab.engine.core.errors import InputError, shown
from reward_lab.engine.core.parameters import checked_number, typed_number
from reward_lab.engine.simulation.editing import offered
from reward_lab.tui.app.state import adjusting, editing, navigating
from reward_lab.tui.app.state.state import State
from reward_lab.tui.app.widgets.dialogs import Dialog, Menu, MenuOption, Prompt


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
        MenuOption(
            name,
            partial(adjusting.use_preset, state, name),
            about=", ".join(f"{key} = {value:g}" for key, value in values.items()),
        )
        for name, values in state.scenario.presets.items()
    ]
    return Menu("Presets", options)


def person(state: State) -> Menu:
    people, current = navigating.people(state)
    options = [MenuOption(name, partial(navigating.show_person, state, name)) for name in people]
    return Menu("Participants", options, people.index(current))


def slider_range(state: State) -> Prompt:
    def accept(text: str) -> State:
        ends = re.split(r"\s*(?:to|:|;|\.\.|,\s|\s)\s*", text)
        if len(ends) != 2:
            raise InputError(f"found {shown(text)}; allowed are two numbers, such as -1 to 1.")
        return editing.set_range(state, typed_number(ends[0]), typed_number(ends[1]))

    low, high = state.experiment.bounds_of(state.slider, state.scale)
    question = "Its lowest and highest value, on the slider and in a fit:"
    return Prompt(f"The range of {state.slider.long}", question, accept, f"{low:g} to {high:g}")


def name(state: State, insert: Callable[[str], object]) -> Dialog:
    """A function is typed as far as its bracket."""
    from reward_lab.tui.app.widgets.glossary import Glossary

    learner = state.experiment.learners[state.edited]
    own = [((*p.aliases, p.name)[0], p.help.rstrip(".")) for p in learner.parameters]
    entries = [*offered(state.task), *((n, "a column of the data") for n in learner.inputs), *own]
    heading = "Names and functions that this task offers"
    return Glossary(heading, entries, lambda usage: insert("".join(usage.partition("(")[:2])))

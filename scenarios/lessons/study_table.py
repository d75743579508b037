"""Reading a step's [steps.study] table."""

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import HUGE, Range, find
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.lessons.study import SimulatedStudy, StudyGroup
from reward_lab.scenarios.values import read_values

MAX_GROUPS, MAX_PEOPLE = 3, 200


def read_study(table: Section, experiment: Experiment, rival: Experiment | None) -> SimulatedStudy:
    table.allow("groups", "shows", "free", "rival")
    table.require("groups", "rival" if "shows" not in table else "shows")
    groups = tuple(_group(entry, experiment) for entry in table.sections("groups"))
    with table.at("groups"):
        experiment.task.require_choices()
        if not 1 <= len({group.name for group in groups}) == len(groups) <= MAX_GROUPS:
            raise InputError(f"allowed are 1 to {MAX_GROUPS} groups, each with its own name.")
    shows, free = table.text("shows"), table.texts("free")
    with table.at("shows"):
        shows = shows and find(experiment.parameters, shows).name
    with table.at("free"):
        return SimulatedStudy(
            groups, shows, tuple(find(experiment.parameters, n).name for n in free), rival
        )


def _group(entry: Section, experiment: Experiment) -> StudyGroup:
    entry.allow("name", "people", "set", "spread")
    table, spread = entry.section("spread").flat(), dict[str, Range]()
    for key in table.content:
        low, high = table.numbers(key, (-HUGE, HUGE), count=2)
        with table.at(key):
            parameter = find(experiment.parameters, key)
            spread[parameter.name] = parameter.checked(low), parameter.checked(high)
    people = int(entry.number("people", (2, MAX_PEOPLE), 20, integer=True))
    values = read_values(experiment, entry.section("set"))
    return StudyGroup(entry.text("name", "people"), people, values, spread)

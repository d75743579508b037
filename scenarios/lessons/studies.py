"""This module reads a step's `[steps.study]`: its groups of people, and what is fitted to them."""

from pathlib import Path

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import HUGE, find
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.scenarios.document import Section
from reward_lab.scenarios.learners.loading import read_learners
from reward_lab.scenarios.lessons.lesson import LessonStep, SimulatedStudy, StudyGroup
from reward_lab.scenarios.scenario import Scenario
from reward_lab.scenarios.values import read_values

MAX_GROUPS = 3
MAX_PEOPLE = 200  # in one group of a study
DEFAULT_PEOPLE = 20


def read_study(
    table: Section, scenario: Scenario, folder: Path, previous: LessonStep | None
) -> SimulatedStudy | None:
    """Return the step's study. If it does not mention one, that is the previous step's."""
    if "study" not in table:
        return previous.study if previous else None
    if table.content["study"] is False:
        return None
    study, experiment = table.section("study"), scenario.experiment
    study.allow("groups", "shows", "free", "rival")
    study.require("groups", "shows" if "shows" in study else "rival")
    groups = tuple(_read_study_group(entry, experiment) for entry in study.sections("groups"))
    with study.at("groups"):
        experiment.task.require_choices()
        names_differ = len({group.name for group in groups}) == len(groups)
        if not (1 <= len(groups) <= MAX_GROUPS and names_differ):
            raise InputError(f"allowed are 1 to {MAX_GROUPS} groups, each with its own name.")
    shows, free, rival = study.text("shows"), study.texts("free"), None
    if shows:
        with study.at("shows"):
            shows = find(experiment.parameters, shows).name
    with study.at("free"):
        free = tuple(find(experiment.parameters, name).name for name in free)
    if "rival" in study:
        learners = read_learners(study, scenario.task, folder, "rival")
        rival = scenario.with_learners(learners[:1]).experiment
    return SimulatedStudy(groups=groups, shows=shows, free=free, rival=rival)


def _read_study_group(table: Section, experiment: Experiment) -> StudyGroup:
    table.allow("name", "people", "set", "spread")
    ranges, spread = table.section("spread").flat(), {}
    for key in ranges.content:
        low, high = ranges.numbers(key, (-HUGE, HUGE), count=2)
        with ranges.at(key):
            parameter = find(experiment.parameters, key)
            spread[parameter.name] = parameter.checked(low), parameter.checked(high)
    return StudyGroup(
        name=table.text("name", "people"),
        people=int(table.number("people", (2, MAX_PEOPLE), DEFAULT_PEOPLE, integer=True)),
        values=read_values(experiment, table.section("set")),
        spread=spread,
    )

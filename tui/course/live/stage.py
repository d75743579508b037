"""The stage is what the lecturer's screen shows, in the form in which students follow it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from reward_lab.scenarios.document import Section
from reward_lab.scenarios.lessons.loading import MAX_STEPS
from reward_lab.scenarios.scenario import Scenario
from reward_lab.tui.app.state.state import State
from reward_lab.tui.course.live.wire import token, whole_number

LARGEST_COUNT = 1_000_000


class Stage(NamedTuple):
    """This says where the class is. The scenario on screen travels beside it, as a text."""

    lesson: str = ""  # the ID of its document. It is empty in the lab
    step: int = 0  # counted from 0
    is_finished: bool = False  # whether the lecturer has gone past the lesson's last step
    game: str = ""  # the ID of the game that is being played now
    editing: bool = False
    edits_experiment: bool = False
    edited_index: int = 0
    arithmetic_stage: int = 0  # from 1, once the lecturer steps through a trial's arithmetic
    all_arithmetic: bool = False
    has_data: bool = False  # whether the lecturer sees people's data, which are not sent
    # These two count first answers, and are 0 until the lecturer reveals them.
    answered: int = 0
    right: int = 0

    @property
    def place(self) -> tuple[str, int, str]:
        """This changes when the class goes to another step, lesson or game."""
        return self.lesson, self.step, self.game

    def showing(self, state: State) -> "Stage":
        """Return the stage with those parts of the lab's state that are not in its scenario."""
        return self._replace(
            editing=state.editing,
            edits_experiment=state.edits_experiment,
            edited_index=state.edited_index,
            arithmetic_stage=0 if state.stage is None else state.stage + 1,
            all_arithmetic=state.all_arithmetic,
            has_data=state.has_data_files,
        )


def read_stage(table: Section) -> Stage:
    facts: dict[str, Any] = {}
    defaults: Mapping[str, object] = Stage._field_defaults
    for key, default in defaults.items():
        if isinstance(default, bool):
            facts[key] = table.flag(key, default)
        elif isinstance(default, int):
            facts[key] = whole_number(table, key, MAX_STEPS if key == "step" else LARGEST_COUNT)
        else:
            facts[key] = token(table, key)
    return Stage(**facts)


def following(state: State, stage: Stage, scenario: Scenario) -> State:
    """Return the state that shows what the lecturer's does. None of it counts as unsaved work."""
    learners = scenario.experiment.learners
    # An edited rule comes with a pin of the rule as it was, which some pages compare it with.
    as_it_was = next((pin.learners for pin in scenario.view.pins if pin.follows), ())
    is_edit = [x.name for x in as_it_was] == [x.name for x in learners]
    return replace(
        state.with_scenario(scenario),
        opened=scenario,
        saved=scenario,
        unedited=as_it_was if is_edit else learners,
        typed={},
        mistakes={},
        editing=stage.editing,
        typing=False,
        edits_experiment=stage.edits_experiment,
        edited_index=min(stage.edited_index, len(learners) - 1),
        stage=stage.arithmetic_stage - 1 if stage.arithmetic_stage else None,
        all_arithmetic=stage.all_arithmetic,
        playing=False,
        wants_fit=False,
        glide=None,
    )


def shows_the_same(state: State, other: State) -> bool:
    """Return whether two states differ only in things of one's own, such as a notice."""
    return (
        state.scenario == other.scenario
        and Stage().showing(state) == Stage().showing(other)
        and (state.typing, state.playing) == (other.typing, other.playing)
    )

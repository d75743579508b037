"""These tests cover what a lesson can say and mark about time steps, designs, effects and mazes."""

import math
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from support import write

from reward_lab.charts.chart import Chart, HeatMap
from reward_lab.charts.maze import MazeGrid
from reward_lab.charts.picture import leaves
from reward_lab.engine import InputError
from reward_lab.scenarios.lessons.course import terms_in
from reward_lab.scenarios.lessons.lesson import with_equations
from reward_lab.scenarios.lessons.loading import load_lesson
from reward_lab.scenarios.loading import load
from reward_lab.tui.app.jobs import Job, Results
from reward_lab.tui.app.state.state import State
from reward_lab.tui.course.lessons.proving import progress_to_goal
from reward_lab.tui.course.lessons.quantities import Quantities, evaluate
from reward_lab.tui.course.lessons.review import review
from reward_lab.tui.course.lessons.step_page import StepPage, narrowed_to

MANUAL = Path(__file__).parents[2] / "docs" / "lessons.md"


builtin_lesson = cache(load_lesson)


def step_of(lesson, name):
    [exercise] = (one for one in builtin_lesson(lesson).exercises if one.key == name)
    return builtin_lesson(lesson).steps[exercise.step - 1]


def number(step, expression):
    return evaluate(expression, Quantities(step.scenario))


class ComputedAtOnce(Results):
    def of(self, work):
        return Job(work, work.function(*work.arguments), done=True)


def drawn(step, is_asking, kind):
    state = narrowed_to(step, State.of(step.scenario, step.scenario.read_data()))
    picture = StepPage(step, is_asking).draw(state, ComputedAtOnce(), (78, 14))
    return [leaf for leaf in leaves(picture) if isinstance(leaf, kind)]


@pytest.mark.parametrize(
    ("lesson", "name", "expression", "by_hand"),
    [
        # With α = 0.7, the first reward leaves a prediction of 0.7 on the step before it.
        ("dopamine", "second-burst", "delta", 0.3),
        ("dopamine", "second-burst", "at(delta, time=reward_time - 1)", 0.7),
        ("dopamine", "second-burst", "mean(delta, time, 0, steps - 1)", 1 / 12),
        ("dopamine", "second-burst", "peak(delta, time, 0, steps - 1) - cue_time", 5),
        ("what-fails", "familiar-cue", 'at(prediction, design="new")', 1 - 0.7**3),
        ("what-fails", "familiar-cue", 'at(prediction, design="1 A+ | A?", trial=1)', 0.3),
        ("what-fails", "familiar-cue", "size(overshadowing)", 1 - 0.7**20 - (1 - 0.4**20) / 2),
        ("what-fails", "familiar-cue", 'could("latent-inhibition")', 0),
        ("what-fails", "familiar-cue", 'at(shows(latent_inhibition), learner="pearce-hall")', 1),
        # The fork is three moves from G and two from H, which pays 0.6, and γ is 0.8.
        ("devaluation", "at-the-fork", "value(3)", 0.8**2),
        ("devaluation", "at-the-fork", 'at(value(3), learner="planner")', 0.8 * 0.6),
        ("devaluation", "at-the-fork", "at(route_moves, trial=599)", 8),
        ("devaluation", "at-the-fork", "route_moves", math.inf),
        ("devaluation", "at-the-fork", "at(arrivals(G) + arrivals(H), episode=20)", 20),
        ("devaluation", "at-the-fork", "episode_return", 0.6),
    ],
)
def test_a_quantity_has_its_value_by_hand(lesson, name, expression, by_hand):
    assert number(step_of(lesson, name), expression) == pytest.approx(by_hand)


@pytest.mark.parametrize(
    ("scenario", "expression", "complaint"),
    [
        ("dopamine", "at(delta, time=500)", "time"),
        ("blocking", "size(blockin)", "Did you mean 'blocking'?"),
        ("blocking", "value(3)", "needs a maze"),
        ("bandit", "shows(blocking)", "need the conditioning task"),
        ("devaluation", "arrivals(J)", "unknown goal"),
        ("devaluation", "value(-1)", "value()"),
        ("devaluation", "at(reward, episode=0)", "episode"),
        ("step", "mean(rl, trial, 5, 4)", "rising values"),
        ("step", "mean(mean(rl, trial, 0, 99), seed, 1, 99)", "rising values"),
    ],
)
def test_a_quantity_that_makes_no_sense_is_refused(scenario, expression, complaint):
    with pytest.raises(InputError, match=re.escape(complaint)):
        evaluate(expression, Quantities(load(scenario)))


@pytest.mark.parametrize(
    ("line", "is_mended"),
    [
        ("attention += 0.2 * cues * (abs(delta) - attention)", True),
        ("attention -= 0.02 * cues * attention", True),  # another idea: novelty wears off
        ("attention = 0.9 * attention", False),  # a new cue loses as much as a familiar one
        ("attention -= cues * attention", False),  # this gains it, and loses extinction
    ],
)
def test_any_rule_that_gains_the_effect_and_loses_none_is_a_mend(line, is_mended):
    step = step_of("what-fails", "mend")
    learner = step.scenario.experiment.learner
    typed = with_equations(step.scenario, learner.start, f"{learner.trial}\n{line}")
    assert progress_to_goal(step, typed).reached == is_mended


def test_habit_and_plan_disagree_at_the_fork_whatever_the_luck():
    disagree = 'Q_15 > Q_13 and at(Q_13 > Q_15, learner="planner")'
    after_the_news = f"at(at({disagree}, trial=trial + 5), episode=at(episode, trial=600))"
    assert number(step_of("devaluation", "at-the-fork"), f"mean({after_the_news}, seed, 4, 7)") == 1


def test_a_hidden_maze_shows_nothing_that_was_learned_and_then_its_route():
    step = step_of("cliff", "q-route")
    [hidden], [shown] = drawn(step, True, MazeGrid), drawn(step, False, MazeGrid)
    assert np.isnan(hidden.values).all()
    assert not (hidden.best.any() or hidden.path)
    assert [one.end for one in shown.path] == [*range(16, 24), 31]


def test_a_hidden_heat_map_keeps_only_its_first_trials():
    [errors] = drawn(step_of("dopamine", "where-it-ends"), True, HeatMap)
    assert np.array(errors.up)[np.isfinite(errors.shares).any(axis=0)].tolist() == [1, 0]


def test_a_hidden_verdict_is_not_in_the_table():
    step = step_of("what-fails", "another-rate")
    for is_asking, cell in (True, "?"), (False, "× never"):
        [table] = drawn(step, is_asking, list)
        text = "\n".join("".join(span.text for span in row) for row in table)
        assert re.search(rf"latent inhibition +{re.escape(cell)}", text)


def test_the_manuals_example_is_proved_and_a_mark_keeps_to_its_panel():
    [text] = re.findall(
        r'```toml\n(format = 1\ntitle = "A second cue".*?)```', MANUAL.read_text("utf-8"), re.S
    )
    text = text[: text.index('[[steps]]\nscenario = "dopamine"')]  # test_docs.py checks the rest
    lesson = load_lesson(str(write("mine.toml", text)))
    assert [finding.level for finding in review(lesson)] == ["note"]
    charts = drawn(lesson.steps[0], False, Chart)
    assert [any(mark.label == "half" for mark in one.marks) for one in charts] == [False, True]
    astray = replace(lesson.steps[0], marks=(replace(lesson.steps[0].marks[0], panel="contrl"),))
    assert "unknown panel 'contrl'" in review(replace(lesson, steps=(astray,)))[0].reason


def test_an_empty_definition_removes_a_term():
    assert list(terms_in("It leads to a reward.", {"lead": ""})) == ["reward"]

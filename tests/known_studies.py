"""This module simulates studies whose true effects are known, and fits them as the command does."""

from dataclasses import replace

from reward_lab.engine.core.dataset import Origin, Visit
from reward_lab.engine.inference.group.contrasts import read_contrasts
from reward_lab.engine.inference.group.fit import design_for, fit_group
from reward_lab.engine.inference.group.predictors import Predictor, conditions_of
from reward_lab.engine.inference.people.problem import problem_named
from reward_lab.engine.inference.people.simulated import simulate
from reward_lab.engine.tasks.schedules import ArmPhase
from reward_lab.scenarios.loading import load


def reversals(learner="q-learning"):
    """Return a bandit with four phases of 25 trials, in which α is 0.2 to 0.6 and β 3 to 8."""
    experiment = load("bandit").with_learners([learner]).experiment
    phases = (ArmPhase(25, (0.2, 0.8)), ArmPhase(25, (0.8, 0.2))) * 2
    return replace(
        experiment,
        settings={**experiment.settings, "phases": phases},
        recovery_ranges={"alpha": (0.2, 0.6), "beta": (3, 8)},
    )


def fitted(experiment, rows, seed, by=(), contrasts=()):
    """Simulate each row, and return the group fit.

    A row holds `values`, each of `by`, and within people a `person` and a `condition`.
    """
    data = simulate(experiment.with_seed(seed), [row["values"] for row in rows])
    within = None
    if "condition" in rows[0]:
        visits = [Visit(str(row["person"]), row["condition"]) for row in rows]
        origins = [Origin(visit.person, "", {}, visit) for visit in visits]
        data = replace(data, origins=dict(zip(data.people, origins, strict=True)))
        within = conditions_of(data, "condition")
    predictors = [Predictor(name, [row[name] for row in rows]) for name in by]
    design = design_for(replace(data, scale_is_confirmed=True), predictors, within)
    problem = problem_named(experiment, data, None, {})
    (own,) = read_contrasts(contrasts, [problem], design)
    return fit_group(problem, data, design, seed, jobs=1, contrasts=own)

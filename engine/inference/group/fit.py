"""This module fits the group model. It samples until the chains agree, or time runs out."""

import functools
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.parameters import checked_number, clipped
from reward_lab.engine.core.work import in_parallel, on_pause, on_progress, threads_for
from reward_lab.engine.data.scales import require_shared_scale
from reward_lab.engine.inference.group.chains import Chains
from reward_lab.engine.inference.group.contrasts import Contrast
from reward_lab.engine.inference.group.design import Design, checked_design
from reward_lab.engine.inference.group.hierarchy import links
from reward_lab.engine.inference.group.likelihood import Likelihood
from reward_lab.engine.inference.group.paired import Pairing
from reward_lab.engine.inference.group.posterior import (
    MAX_RHAT,
    MIN_ESS,
    GroupFit,
    Term,
    summarised,
)
from reward_lab.engine.inference.group.predictors import Predictor
from reward_lab.engine.inference.group.sampler import (
    FIRST_TUNING,
    KEPT_GROUP_DRAWS,
    Sampler,
    ThinnedDraws,
)
from reward_lab.engine.inference.group.starts import starts_at_optima
from reward_lab.engine.inference.group.terms import CohortDraws, GroupDraws
from reward_lab.engine.inference.people.fit import refuse_if_too_many
from reward_lab.engine.inference.people.problem import Problem

MINUTES = 10.0  # the default time limit
MOST_MINUTES = 7 * 24 * 60
MAX_PEOPLE = 5_000
COST_IN_FITS = 10  # a group fit costs about as much as fitting each person this many times
FIRST_CHECK = 300  # sweeps before convergence is first checked
LEAST_GROWTH, MOST_GROWTH = 1.1, 1.5  # of the number of sweeps, from one check to the next
MOST_VALUES_KEPT = 40_000_000  # of people's z; a fit that has more keeps fewer draws of those
FEWEST_STATES_KEPT = 125
PROGRESS_STEPS, SWEEPS_PER_REPORT = 1000, 8


def fit_group(
    problem: Problem,
    data: Dataset,
    design: Design | None = None,
    seed: int = 1,
    minutes: float = MINUTES,
    jobs: int | None = None,
    contrasts: Sequence[Contrast] = (),
) -> GroupFit:
    """Return the posterior of the group and of each person. By default, all are one group."""
    deadline = time.monotonic() + 60 * checked_minutes(minutes)
    design, linked = design or design_for(data), links(problem)
    if not linked:
        raise InputError(f"{problem.name} has no free parameter, so there is nothing to estimate.")
    pairings = [Pairing(linked, cohort.visits) for cohort in design.cohorts]
    threads = threads_for(jobs)
    with ThreadPoolExecutor(threads) as pool:
        samplers = []
        for number, (cohort, pairing) in enumerate(zip(design.cohorts, pairings, strict=True)):
            members, count = data.picked(cohort.people), len(cohort.people)
            start = functools.partial(starts_at_optima, problem, linked, members)
            starts = np.hstack(list(in_parallel(start, range(count), count, jobs)))
            chains = Chains(
                pairing.links,
                pairing.likelihood(Likelihood(problem, linked, members, pool, threads)),
                covariate=cohort.covariates,
                starts=pairing.of_people(starts),
                rng=np.random.default_rng([seed, number]),
            )
            samplers.append(Sampler(chains))

        values = sum(sampler.chains.z.size for sampler in samplers)
        kept = int(clipped(MOST_VALUES_KEPT // values, (FEWEST_STATES_KEPT, KEPT_GROUP_DRAWS)))
        states = [ThinnedDraws(kept) for _ in samplers]

        def sweep(number: int) -> None:
            for sampler, record in zip(samplers, states, strict=True):
                sampler.sweep()
                chains = sampler.chains
                record.record(
                    number, chains.z.astype(np.float32), chains.group, *chains.shares.values()
                )

        def draws_so_far() -> GroupDraws:
            cohorts = [
                CohortDraws(cohort, pairing, *sampler.group_draws())
                for cohort, pairing, sampler in zip(design.cohorts, pairings, samplers, strict=True)
            ]
            return GroupDraws(
                design, sorted(linked, key=lambda link: problem.names.index(link.name)), cohorts
            )

        draws, terms = _sample_until_converged(sweep, draws_so_far, deadline)
    people = [sampler.people_draws() for sampler in samplers]
    of_contrasts = draws.contrast_centres(contrasts, people)
    contrast_draws = draws.contrast_terms(of_contrasts)
    return GroupFit(
        variant=problem.name,
        parameters=problem.free,
        design=design,
        centres={**draws.centres, **of_contrasts},
        people=tuple(data.people),
        terms=(*terms, *(summarised(key, own) for key, own in contrast_draws.items())),
        draws=draws.terms | contrast_draws,
        people_draws=draws.people_values(people, len(data.people)),
        mostly_prior_terms=frozenset(draws.mostly_prior()),
        sweeps=samplers[0].sweeps,
        states=[record.after_warm_up for record in states],
    )


def checked_minutes(minutes: float) -> float:
    """Return the time limit, or raise an InputError if it is not a possible one."""
    with located("minutes"):
        return checked_number(minutes, (0, MOST_MINUTES))


def design_for(
    data: Dataset, by: Sequence[Predictor] = (), within: Predictor | None = None
) -> Design:
    """Return who is fitted with whom. It is quick, so a bad request is refused before any fit."""
    if len(data.people) > MAX_PEOPLE:
        raise InputError(
            f"the data have {len(data.people):,} people; a group fit's limit is {MAX_PEOPLE:,}."
        )
    refuse_if_too_many(len(data.rows), len(data.people), COST_IN_FITS)
    design = checked_design(data, by, within)
    for one in design.predictors:
        if one.levels:
            groups = {level: np.flatnonzero(one.column == level) for level in one.levels}
            require_shared_scale(data, one.name, groups)
    return design


def _sample_until_converged(
    sweep: Callable[[int], None], draws_so_far: Callable[[], GroupDraws], deadline: float
) -> tuple[GroupDraws, list[Term]]:
    """Return the draws and each term's summary. Cohorts keep in step, so their draws pair up."""
    report, pause, began = on_progress.get(), on_pause.get(), time.monotonic()
    sweeps, next_check = 0, FIRST_CHECK
    expected_sweeps, progress = 4.0 * FIRST_CHECK, 0.0
    report(0, PROGRESS_STEPS)
    while True:
        pause()
        sweep(sweeps)
        sweeps, now = sweeps + 1, time.monotonic()
        is_late = now > deadline and sweeps >= FIRST_TUNING
        if sweeps % SWEEPS_PER_REPORT == 0:
            time_used = (now - began) / max(deadline - began, 1e-9)
            progress = max(progress, sweeps / expected_sweeps, time_used)
            done = min(max(int(PROGRESS_STEPS * progress), 1), PROGRESS_STEPS - 1)
            report(done, PROGRESS_STEPS)
        if sweeps < next_check and not is_late:
            continue
        draws = draws_so_far()
        terms = [summarised(key, term_draws) for key, term_draws in draws.terms.items()]
        if is_late or all(term.has_converged for term in terms):
            return draws, terms
        # Both R-hat's excess over 1 and the lack of draws fall in proportion to the sweeps.
        shortfall = max(max((term.rhat - 1) / (MAX_RHAT - 1), MIN_ESS / term.ess) for term in terms)
        # That forecast is noisy and tuning improves on it, so the next check comes sooner.
        growth = min(max(shortfall**0.7, LEAST_GROWTH), MOST_GROWTH)
        next_check = math.ceil(sweeps * growth)
        expected_sweeps = 1.1 * max(sweeps * shortfall, next_check)

"""This module fits the group model. It samples until the chains agree, or time runs out."""

import functools
import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import checked_number
from reward_lab.engine.core.work import in_parallel, on_pause, on_progress, threads_for
from reward_lab.engine.data.scales import require_shared_scale
from reward_lab.engine.inference.group.chains import Chains
from reward_lab.engine.inference.group.cohorts import Cohort, Predictor, split_into_cohorts
from reward_lab.engine.inference.group.hierarchy import WHOLE, Link, links
from reward_lab.engine.inference.group.kernels import CHAINS, MEAN, SLOPE, SPREAD
from reward_lab.engine.inference.group.likelihood import Likelihood
from reward_lab.engine.inference.group.posterior import (
    MAX_RHAT,
    MIN_ESS,
    GroupFit,
    Term,
    TermKey,
    summarised,
)
from reward_lab.engine.inference.group.sampler import FIRST_TUNING, Sampler
from reward_lab.engine.inference.group.starts import starts_at_optima
from reward_lab.engine.inference.people.fit import refuse_if_too_many
from reward_lab.engine.inference.people.problem import Problem

MINUTES = 10.0  # the default time limit
MOST_MINUTES = 7 * 24 * 60
MAX_PEOPLE = 5_000
COST_IN_FITS = 10  # a group fit costs about as much as fitting each person this many times
FIRST_CHECK = 400  # sweeps before convergence is first checked
LEAST_GROWTH, MOST_GROWTH = 1.15, 2  # of the number of sweeps, from one check to the next
PROGRESS_STEPS, SWEEPS_PER_REPORT = 1000, 8
SHARES_LISTED = 8  # a whole number with more values than this gets a centre and a spread only
HALF_NORMAL_MEAN, HALF_NORMAL_SD = math.sqrt(2 / math.pi), math.sqrt(1 - 2 / math.pi)


def fit_group(
    problem: Problem,
    data: Dataset,
    by: Predictor | None = None,
    seed: int = 1,
    minutes: float = MINUTES,
    jobs: int | None = None,
) -> GroupFit:
    """Return the posterior of the group and of each person. Named groups are fitted separately."""
    deadline = time.monotonic() + 60 * checked_minutes(minutes)
    cohorts, linked = checked_cohorts(data, by), links(problem)
    if not linked:
        raise InputError(f"{problem.name} has no free parameter, so there is nothing to estimate.")
    threads = threads_for(jobs)
    with ThreadPoolExecutor(threads) as pool:
        samplers = []
        for number, cohort in enumerate(cohorts):
            members, count = data.picked(cohort.people), len(cohort.people)
            start = functools.partial(starts_at_optima, problem, linked, members)
            chains = Chains(
                linked,
                Likelihood(problem, linked, members, pool, threads),
                covariate=cohort.covariate,
                starts=np.hstack(list(in_parallel(start, range(count), count, jobs))),
                rng=np.random.default_rng([seed, number]),
            )
            samplers.append(Sampler(chains))
        draws, terms = _sample_until_converged(samplers, cohorts, deadline)
    people_draws = _people_draws(samplers, cohorts, len(data.people))
    return GroupFit(
        variant=problem.name,
        parameters=problem.free,
        links={link.name: link for link in linked},
        by=by,
        cohorts=tuple(cohorts),
        people=tuple(data.people),
        terms=tuple(sorted(terms, key=lambda term: problem.names.index(term.parameter))),
        draws=draws,
        people_draws={name: people_draws[name] for name in problem.names},
        mostly_prior_terms=frozenset(
            key
            for sampler, cohort in zip(samplers, cohorts, strict=True)
            for key in _mostly_prior(sampler, cohort)
        ),
        sweeps=samplers[0].sweeps,
    )


def checked_minutes(minutes: float) -> float:
    """Return the time limit, or raise an InputError if it is not a possible one."""
    with located("minutes"):
        return checked_number(minutes, (0, MOST_MINUTES))


def checked_cohorts(data: Dataset, by: Predictor | None) -> list[Cohort]:
    """Return who is fitted with whom. It is quick, so a bad request is refused before any fit."""
    if len(data.people) > MAX_PEOPLE:
        raise InputError(
            f"the data have {len(data.people):,} people; a group fit's limit is {MAX_PEOPLE:,}."
        )
    refuse_if_too_many(len(data.rows), len(data.people), COST_IN_FITS)
    cohorts = split_into_cohorts(by, has_answers=data.per_person(~data.rows["missed"]) > 0)
    if by is not None and len(cohorts) > 1:
        require_shared_scale(data, by.name, {cohort.name: cohort.people for cohort in cohorts})
    return cohorts


def _sample_until_converged(
    samplers: Sequence[Sampler], cohorts: Sequence[Cohort], deadline: float
) -> tuple[dict[TermKey, Array], list[Term]]:
    """Return every term's draws and summary. Cohorts keep in step, so that their draws pair up."""
    report, pause, began = on_progress.get(), on_pause.get(), time.monotonic()
    sweeps, next_check = 0, FIRST_CHECK
    expected_sweeps, progress = 4.0 * FIRST_CHECK, 0.0
    report(0, PROGRESS_STEPS)
    while True:
        pause()
        for sampler in samplers:
            sampler.sweep()
        sweeps, now = sweeps + 1, time.monotonic()
        is_late = now > deadline and sweeps >= FIRST_TUNING
        if sweeps % SWEEPS_PER_REPORT == 0:
            time_used = (now - began) / max(deadline - began, 1e-9)
            progress = max(progress, sweeps / expected_sweeps, time_used)
            done = min(max(int(PROGRESS_STEPS * progress), 1), PROGRESS_STEPS - 1)
            report(done, PROGRESS_STEPS)
        if sweeps < next_check and not is_late:
            continue
        draws = _term_draws(samplers, cohorts)
        terms = [summarised(key, term_draws) for key, term_draws in draws.items()]
        if is_late or all(term.has_converged for term in terms):
            return draws, terms
        # Both R-hat's excess over 1 and the lack of draws fall in proportion to the sweeps.
        shortfall = max(max((term.rhat - 1) / (MAX_RHAT - 1), MIN_ESS / term.ess) for term in terms)
        # That forecast is noisy and tuning improves on it, so the next check comes sooner.
        growth = min(max(shortfall**0.7, LEAST_GROWTH), MOST_GROWTH)
        next_check = math.ceil(sweeps * growth)
        expected_sweeps = 1.1 * max(sweeps * shortfall, next_check)


def _term_draws(samplers: Sequence[Sampler], cohorts: Sequence[Cohort]) -> dict[TermKey, Array]:
    """Return each term's [chain, draw]. A difference is a centre less the first cohort's."""
    draws, first = {}, cohorts[0]
    for sampler, cohort in zip(samplers, cohorts, strict=True):
        group, shares = sampler.group_draws()
        for j, link in enumerate(sampler.chains.links):
            if link.kind == WHOLE:
                terms = _whole_number_terms(link, shares[j])
            else:
                terms = {"centre": link.value(group[:, MEAN, j]), "spread": group[:, SPREAD, j]}
                if cohort.has_slope:
                    terms["slope"] = group[:, SLOPE, j]
            for term, values in terms.items():
                draws[TermKey(cohort.name, link.name, term)] = values.T
                if term == "centre" and cohort is not first:
                    difference = values.T - draws[TermKey(first.name, link.name, term)]
                    draws[TermKey(cohort.name, link.name, "difference")] = difference
    return draws


def _whole_number_terms(link: Link, shares: Array) -> dict[str, Array]:
    """Return the mean, the deviation and the shares, from shares as [draw, level, chain]."""
    values = link.value(np.arange(link.levels))
    mean = (shares * values[:, None]).sum(axis=1)
    variance = (shares * (values[:, None] - mean[:, None]) ** 2).sum(axis=1)
    terms = {"centre": mean, "spread": np.sqrt(variance)}
    if link.levels <= SHARES_LISTED:
        terms |= {f"share_{value:g}": shares[:, level] for level, value in enumerate(values)}
    return terms


def _people_draws(
    samplers: Sequence[Sampler], cohorts: Sequence[Cohort], people: int
) -> dict[str, Array]:
    """Return each parameter's [chain, draw, person], with NaN for people who are in no cohort."""
    everyone: dict[str, Array] = {}
    for sampler, cohort in zip(samplers, cohorts, strict=True):
        for name, draws in sampler.people_draws().items():
            if name not in everyone:
                everyone[name] = np.full((CHAINS, draws.shape[1], people), np.nan)
            everyone[name][..., cohort.people] = draws
    return everyone


def _mostly_prior(sampler: Sampler, cohort: Cohort) -> Iterator[TermKey]:
    """Yield the terms whose prior has neither lost half its variance nor moved by a deviation."""
    group, shares = sampler.group_draws()
    for j, link in enumerate(sampler.chains.links):
        # Each term has its draws, and then its prior's mean and standard deviation.
        terms: dict[str, tuple[Array, float, float]] = {}
        if link.kind == WHOLE:
            levels = np.arange(link.levels)
            mean_level = np.tensordot(shares[j], levels, (1, 0))
            terms["centre"] = mean_level, levels.mean(), levels.std() / math.sqrt(link.levels + 1)
        else:
            spread = group[:, SPREAD, j]
            terms["centre"] = group[:, MEAN, j], link.m, link.s
            terms["spread"] = spread, HALF_NORMAL_MEAN * link.s, HALF_NORMAL_SD * link.s
            if cohort.has_slope:
                terms["slope"] = group[:, SLOPE, j], 0, link.s
        for term, (draws, prior_mean, prior_sd) in terms.items():
            if draws.var() > prior_sd**2 / 2 and abs(draws.mean() - prior_mean) < prior_sd:
                yield TermKey(cohort.name, link.name, term)

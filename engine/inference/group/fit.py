"""Sampling a group's posterior until the chains agree, or time runs out."""

import functools
import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import Dataset
from reward_lab.engine.core.errors import InputError, located
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.core.parameters import checked_number
from reward_lab.engine.core.work import in_parallel, on_pause, on_progress, threads_for
from reward_lab.engine.inference.group.by import By, Cohort, cohorts
from reward_lab.engine.inference.group.chains import Chains
from reward_lab.engine.inference.group.hierarchy import WHOLE, links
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
from reward_lab.engine.inference.group.sampler import FIRST_TUNING, Sampler, starts
from reward_lab.engine.inference.people.fit import refuse_if_too_many
from reward_lab.engine.inference.people.problem import Problem

MINUTES = 10.0
MAX_PEOPLE = 5_000
FIRST_CHECK = 400  # sweeps
SHARES_LISTED = 8  # a whole number with more values than this gets a centre and a spread only


def fit_group(
    problem: Problem,
    data: Dataset,
    by: By | None = None,
    seed: int = 1,
    minutes: float = MINUTES,
    jobs: int | None = None,
) -> GroupFit:
    deadline = time.monotonic() + 60 * checked_minutes(minutes)
    groups, linked = checked_cohorts(data, by), links(problem)
    if not linked:
        raise InputError(f"{problem.name} has no free parameter, so there is nothing to estimate.")
    guided, threads = replace(problem, penalised=True), threads_for(jobs)
    with ThreadPoolExecutor(threads) as pool:
        samplers = []
        for number, cohort in enumerate(groups):
            own = data.picked(cohort.people)
            start = functools.partial(starts, guided, linked, own)
            z = in_parallel(start, range(len(own.people)), len(own.people), jobs)
            likelihood = Likelihood(problem, linked, own, pool, threads)
            rng = np.random.default_rng([seed, number])
            samplers.append(Sampler(Chains(linked, likelihood, cohort.x, np.hstack(list(z)), rng)))
        draws, terms = _run(samplers, groups, deadline)
    order = {name: place for place, name in enumerate(problem.names)}
    return GroupFit(
        problem.name,
        problem.free,
        {link.name: link for link in linked},
        by,
        tuple(groups),
        tuple(data.people),
        tuple(sorted(terms, key=lambda term: order[term.parameter])),
        draws,
        _own_draws(samplers, groups, len(data.people), problem.names),
        frozenset(key for pair in zip(samplers, groups, strict=True) for key in _prior_led(*pair)),
        samplers[0].sweeps,
    )


def checked_minutes(minutes: float) -> float:
    with located("minutes"):
        return checked_number(minutes, (0, 10_080))


def checked_cohorts(data: Dataset, by: By | None) -> list[Cohort]:
    """Quick, so that a request that cannot work is refused before any fitting."""
    if len(data.people) > MAX_PEOPLE:
        raise InputError(
            f"the data have {len(data.people):,} people; a group fit's limit is {MAX_PEOPLE:,}."
        )
    refuse_if_too_many(len(data.rows), len(data.people), 10)
    return cohorts(by, data.per_person(~data.rows["missed"]) > 0)


def _run(
    samplers: Sequence[Sampler], groups: Sequence[Cohort], deadline: float
) -> tuple[dict[TermKey, Array], list[Term]]:
    """The groups keep in step, so that their draws pair up."""
    report, pause, began = on_progress.get(), on_pause.get(), time.monotonic()
    sweeps, check, expected, shown = 0, FIRST_CHECK, 4.0 * FIRST_CHECK, 0.0
    report(0, 1000)
    while True:
        pause()
        for sampler in samplers:
            sampler.sweep()
        sweeps, now = sweeps + 1, time.monotonic()
        is_late = now > deadline and sweeps >= FIRST_TUNING
        if sweeps % 8 == 0:
            shown = max(shown, sweeps / expected, (now - began) / max(deadline - began, 1e-9))
            report(max(min(int(1000 * shown), 999), 1), 1000)
        if sweeps < check and not is_late:
            continue
        draws = _group_draws(samplers, groups)
        terms = [summarised(key, own) for key, own in draws.items()]
        if is_late or all(term.is_settled for term in terms):
            return draws, terms
        # Both R-hat's excess over 1 and the lack of draws fall in proportion to the sweeps.
        short = max(max((t.rhat - 1) / (MAX_RHAT - 1), MIN_ESS / t.ess) for t in terms)
        check = math.ceil(sweeps * min(max(short**0.7, 1.15), 2))
        expected = max(sweeps * short, check) * 1.1


def _group_draws(samplers: Sequence[Sampler], groups: Sequence[Cohort]) -> dict[TermKey, Array]:
    draws = {}
    for sampler, cohort in zip(samplers, groups, strict=True):
        for name, term, own in _terms(sampler, has_slope=bool(cohort.x.any())):
            draws[TermKey(cohort.name, name, term)] = own.T
            if term == "centre" and cohort is not groups[0]:
                first = draws[TermKey(groups[0].name, name, term)]
                draws[TermKey(cohort.name, name, "difference")] = own.T - first
    return draws


def _terms(sampler: Sampler, has_slope: bool) -> Iterator[tuple[str, str, Array]]:
    group, *shares = sampler.groups.kept()
    for j, link in enumerate(sampler.chains.links):
        if link.kind != WHOLE:
            yield link.name, "centre", link.value(group[:, MEAN, j])
            yield link.name, "spread", group[:, SPREAD, j]
            if has_slope:
                yield link.name, "slope", group[:, SLOPE, j]
            continue
        own, values = shares[j - sampler.chains.size], link.value(np.arange(link.levels))[:, None]
        mean = (own * values).sum(axis=1)
        yield link.name, "centre", mean
        yield link.name, "spread", np.sqrt((own * (values - mean[:, None]) ** 2).sum(axis=1))
        for level in range(link.levels if link.levels <= SHARES_LISTED else 0):
            yield link.name, f"share_{values[level, 0]:g}", own[:, level]


def _own_draws(
    samplers: Sequence[Sampler], groups: Sequence[Cohort], people: int, names: Sequence[str]
) -> dict[str, Array]:
    draws: dict[str, Array] = {}
    for sampler, cohort in zip(samplers, groups, strict=True):
        z = sampler.people.kept()[0]
        for j, link in enumerate(sampler.chains.links):
            own = draws.setdefault(link.name, np.full((CHAINS, len(z), people), np.nan))
            values = link.value(z[:, j]).reshape(len(z), -1, CHAINS)
            own[..., cohort.people] = values.transpose(2, 0, 1)
    return {name: draws[name] for name in names}


def _prior_led(sampler: Sampler, cohort: Cohort) -> Iterator[TermKey]:
    """The data have neither halved the prior's variance nor moved its mean by a deviation."""
    group, *shares = sampler.groups.kept()
    cases: dict[str, tuple[Array, float, float]]  # draws, and the prior's mean and deviation
    for j, link in enumerate(sampler.chains.links):
        if link.kind == WHOLE:
            levels = np.arange(link.levels)
            means = np.tensordot(shares[j - sampler.chains.size], levels, (1, 0))
            cases = {"centre": (means, levels.mean(), levels.std() / math.sqrt(link.levels + 1))}
        else:
            cases = {
                "centre": (group[:, MEAN, j], link.m, link.s),
                "spread": (group[:, SPREAD, j], 0.798 * link.s, 0.603 * link.s),
            } | ({"slope": (group[:, SLOPE, j], 0, link.s)} if cohort.x.any() else {})
        for term, (draws, mean, sd) in cases.items():
            if draws.var() > sd**2 / 2 and abs(draws.mean() - mean) < sd:
                yield TermKey(cohort.name, link.name, term)

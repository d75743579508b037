"""This module writes the methods paragraph of a paper, from a fit and its record."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from reward_lab.api.record import LINK_NAMES
from reward_lab.engine.core.errors import counted
from reward_lab.engine.data.scales import MOVED_TO_IT
from reward_lab.engine.inference.group.design import ABSENT, Design
from reward_lab.engine.inference.group.hierarchy import WHOLE, Link, links
from reward_lab.engine.inference.group.layout import CHAINS
from reward_lab.engine.inference.group.posterior import GroupFit
from reward_lab.engine.inference.group.sentences import joined
from reward_lab.engine.inference.study import StudyFit, VariantFit

DIGEST_SHOWN = 12  # characters


def methods_paragraph(study: StudyFit, record: Mapping[str, Any]) -> str:
    """Return a paragraph on the data, the models, the estimation and the software."""
    sentences = list(_data(study))
    for one in study.learners:
        sentences += _model(one, record["equations"][one.problem.name])
    if study.groups:
        sentences += _group_model(study)
    else:
        sentences += _one_by_one(study)
    if len(study.variants) > 1:
        sentences += _comparison(study)
    sentences.append(
        f"The analysis used reward-lab {record['version']} with seed {record['seed']}, on data "
        f"whose SHA-256 hash begins {record['data']['sha256'][:DIGEST_SHOWN]}."
    )
    return " ".join(sentences)


def _number(value: float) -> str:
    return f"{value:z.3g}".replace("-", "−") if abs(value) < 1000 else f"{value:,.0f}"


def _data(study: StudyFit) -> Iterator[str]:
    data, task = study.data, study.variants[0].problem.model.task
    places, everyone = np.arange(len(data.people)), {x.person for x in data.visits} or data.people
    count = len(everyone)
    if study.groups:
        visits = study.groups[0].design.visits
        places, count = visits[visits != ABSENT], len(visits)
    missed = int(data.per_person(data.rows["missed"])[places].sum())
    misses = f", of which {missed:,} had no response and were not scored" if missed else ""
    trials = counted(int(np.diff(data.starts)[places].sum()), "trial")
    people = counted(count, "participant")
    yield f"We analysed {trials} of the {task.name} task from {people}{misses}."
    if others := len(everyone) - count:
        yield (
            f"We left out {counted(others, 'participant')} with no answered trials, or with a "
            "missing predictor."
        )
    low, high = map(_number, data.scale)
    yield f"Rewards were taken to range from {low} to {high}."
    for fact in data.account:
        if fact.topic == "Left out":
            yield f"We left out {fact.text}."
        elif fact.topic == "Reward scale" and MOVED_TO_IT in fact.text:
            yield f"To share that scale, {fact.text.partition('(')[2].removesuffix(')')}."
        elif fact.topic == "Learning" and fact.text.startswith(("starts", "carries")):
            yield f"In the model, learning {fact.text}."
    if data.visits:
        yield "No learning was carried from one condition to another."


def _model(one: VariantFit, equations: Mapping[str, Any]) -> Iterator[str]:
    problem = one.problem
    free = counted(len(problem.free), "free parameter")
    if problem.free:
        free += f": {joined([parameter.full_name for parameter in problem.free])}"
    yield f"The model {problem.name} ({problem.model.learner.title}) had {free}."
    own = {parameter.name for parameter in problem.model.learner.parameters}
    held = [f"{name} at {_number(x)}" for name, x in equations["held"].items() if name in own]
    held += [f"{name} equal to {leader}" for name, leader in equations["tied"].items()]
    if held:
        yield f"It held {joined(held)}."


def _one_by_one(study: StudyFit) -> Iterator[str]:
    first = study.learners[0]
    method = "maximum a posteriori estimation" if first.method == "MAP" else "maximum likelihood"
    yield f"Each participant was fitted alone by {method}, from several starting points."
    uses_priors = first.method == "MAP" or len(study.variants) > 1
    for one in study.learners:
        rows = [
            f"{row.parameter} from {row.bounds}" + (f", with the prior {row.prior}" * uses_priors)
            for row in one.bounds_and_priors()
        ]
        if rows:
            yield f"{_whose(study, one)} bounds were: {'; '.join(rows)}."
    if any(fit.intervals for fit in first.fits):
        yield "Intervals are 95% profile-likelihood intervals."
    for one in study.learners:
        yield from _doubts(study, one)


def _whose(study: StudyFit, one: VariantFit) -> str:
    return f"In {one.problem.name}, the" if len(study.learners) > 1 else "The"


def _doubts(study: StudyFit, one: VariantFit) -> Iterator[str]:
    """Yield what a reader must know to judge one variant's estimates."""
    where = f" under {one.problem.name}" if len(study.learners) > 1 else ""
    if failed := sum(bool(fit.failure) for fit in one.alone):
        yield f"{counted(failed, 'fit')} failed{where}."
    if at_bound := sum(bool(fit.at_bound) for fit in one.fits):
        yield f"{counted(at_bound, 'participant')} had an estimate at a bound{where}."
    for conflict in one.conflicts:
        yield f"A check of the assumptions{where} found: {conflict.title}."


def _group_model(study: StudyFit) -> Iterator[str]:
    design = study.groups[0].design
    yield (
        "Parameters were estimated in a hierarchical Bayesian model. After a link function, each "
        "was normally distributed over participants with mean μ and standard deviation σ, "
        "independently of the others."
    )
    yield from _design(design)
    priors = ["Normal(m, s) on μ", "half-Normal(s) on σ"]
    if design.within:
        priors += ["Normal(0, s) on δ", "half-Normal(s) on τ"]
    if design.by and not design.separate:
        priors.append("Normal(0, s) on each slope")
    yield f"Each parameter had the priors {joined(priors)}."
    for one in study.learners:
        if one.group:
            linked = "; ".join(_link(one.group, link) for link in links(one.problem))
            yield f"{_whose(study, one)} links and priors were: {linked}."
            yield from _sampling(one.group)
            yield from _doubts(study, one)
    yield (
        "We report posterior means and central 95% credible intervals for the median participant, "
        "with no correction for the number of parameters."
    )
    if contrasts := list(dict.fromkeys(name for fit in study.groups for name in fit.contrasts)):
        yield (
            f"We computed {joined(contrasts)} for each posterior draw of the median participant, "
            "allowing for the parameters' correlation over participants."
        )


def _design(design: Design) -> Iterator[str]:
    if design.within:
        sizes = (design.visits != ABSENT).sum(axis=0)
        conditions = [
            f"{design.label(design.within, name)}, n = {size}"
            for name, size in zip(design.conditions, sizes, strict=True)
        ]
        yield (
            f"Conditions were compared within participants ({'; '.join(conditions)}). On the "
            "link's scale, each participant had a mean level and a difference from "
            f"{design.label(design.within, design.conditions[0])} for each other condition, and "
            "those differences were normally distributed with mean δ and standard deviation τ."
        )
    if design.separate:
        groups = [
            f"{design.label(design.separate, one.name)} (n = {len(one.visits)})"
            for one in design.cohorts
        ]
        yield f"The groups {joined(groups)} each had their own distributions."
    elif design.by:
        names = [
            one.name if one.is_number else f"{one.name} ({', '.join(one.levels)})"
            for one in design.by
        ]
        how = "standardised" if len(names) == 1 else "standardised and decorrelated"
        yield (
            f"The means depended linearly on {joined(names)}, {how}, in the "
            f"{counted(len(design.visits), 'participant')} with complete values."
        )


def _link(fit: GroupFit, link: Link) -> str:
    symbol = fit.parameter(link.name).symbol
    if link.kind == WHOLE:
        return (
            f"{symbol}, a whole number with a uniform Dirichlet prior on the shares of its values"
        )
    return f"{symbol}, {LINK_NAMES[link.kind]}, m = {_number(link.m)}, s = {_number(link.s)}"


def _sampling(fit: GroupFit) -> Iterator[str]:
    terms = [term for term in fit.terms if term.parameter not in fit.contrasts]
    draws = next(iter(fit.draws.values())).size
    yield (
        f"Adaptive Markov chain Monte Carlo with {CHAINS} chains gave {draws:,} draws after "
        f"warm-up, with R-hat at most {max(term.rhat for term in terms):.3f} and a bulk effective "
        f"sample size of at least {min(term.ess for term in terms):,.0f}."
    )
    if fit.not_converged:
        yield f"The chains did not converge for {joined(list(fit.not_converged))}."
    if fit.mostly_prior:
        yield f"The posterior of {joined(list(fit.mostly_prior))} was mostly the prior."


def _comparison(study: StudyFit) -> Iterator[str]:
    if not study.standings:
        return
    score = "the sum of participants' log marginal likelihoods under the priors"
    if study.standings[0].is_by_prediction:
        score = (
            "the summed log likelihood of each participant under a group distribution that was "
            "fitted to the others"
        )
    if study.data.visits:
        score += ", with each condition scored as a participant of its own"
    yield f"The comparison of models, which included one that does not learn, used {score}."

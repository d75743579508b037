"""This module puts a group fit's results into sentences."""

import math
from collections.abc import Iterator

from reward_lab.engine.core.errors import counted
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.inference.group.centres import applies, two_sides
from reward_lab.engine.inference.group.design import ABSENT, Comparison, Design
from reward_lab.engine.inference.group.posterior import (
    GroupFit,
    PosteriorInterval,
    posterior_interval,
)

FEWEST_DECIMALS, MOST_DECIMALS = 2, 12
STEPS_IN_AN_INTERVAL = 5  # of the last decimal that is shown, at least


def figures(mean: float, low: float, high: float) -> list[str]:
    """Return the three numbers as text, with more than two decimals if the interval needs them."""
    step = max((high - low) / STEPS_IN_AN_INTERVAL or 1, 10.0**-MOST_DECIMALS)
    decimals = max(FEWEST_DECIMALS, math.ceil(-math.log10(step)))
    return [f"{number:z.{decimals}f}".replace("-", "−") for number in (mean, low, high)]


def joined(words: list[str]) -> str:
    """Return words such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def sentences(fit: GroupFit) -> list[str]:
    """Return a sentence for each contrast, and for each effect or else each centre.

    Effects within people come before those between them, and clear ones before the others.
    """
    contrasts = [name for name in fit.contrasts if fit.can_state(name)]
    parameters = [one.name for one in fit.parameters if fit.can_state(one.name)]
    of_contrasts = [text for name in contrasts for text in _contrast_sentences(fit, name)]
    if not fit.design.predictors:
        return [*of_contrasts, *(_centre_sentence(fit, name) for name in parameters)]
    effects = [
        _effect_sentence(fit, name, comparison)
        for comparison in fit.design.comparisons
        for name in (*contrasts, *parameters)
        if not comparison.among and applies(fit.centres[name], comparison)
    ]
    effects.sort(key=lambda effect: effect[0].low <= 0 <= effect[0].high)
    return [*of_contrasts, *(text for _, text in effects)]


def design_sentences(design: Design) -> list[str]:
    """Say who was compared with themselves, and what each effect is adjusted for."""
    said = []
    if design.within:
        conditions = [design.label(design.within, name) for name in design.conditions]
        paired = int(((design.visits != ABSENT).sum(axis=1) > 1).sum())
        said.append(f"{paired:,} people are compared with themselves, in {joined(conditions)}.")
        if others := len(design.visits) - paired:
            said.append(f"{counted(others, 'other has', 'others have')} only one condition.")
    if len(design.by) > 1:
        rest = "the other" if len(design.by) == 2 else "the others"
        names = joined([one.name for one in design.by])
        said.append(f"The effects of {names} are each adjusted for {rest}.")
    return said


def _centre_sentence(fit: GroupFit, name: str) -> str:
    parameter, term = fit.parameter(name), fit.term(name)
    whose = "The mean" if parameter.integer else "The median person's"
    mean, low, high = figures(term.mean, term.low, term.high)
    doubt = ", which is mostly the prior" if name in fit.mostly_prior else ""
    return f"{whose} {parameter.symbol} is {mean} (95%: {low} to {high}){doubt}."


def _contrast_sentences(fit: GroupFit, name: str) -> Iterator[str]:
    """Yield the contrast's value for everyone, and in each group or condition."""
    design = fit.design
    places = {
        design.name_of(one, level): f" in {design.label(one, level)}"
        for one in design.predictors
        for level in one.levels
    }
    rests_on_prior = set(fit.contrasts[name].parameters) & set(fit.mostly_prior)
    for term in fit.terms:
        if (term.parameter, term.term) == (name, "contrast"):
            mean, low, high = figures(term.mean, term.low, term.high)
            doubt = ", so it may be 0" if term.low < 0 < term.high else ""
            if rests_on_prior:
                doubt += ". That rests largely on the prior"
            where = places.get(term.group, "")
            yield f"{name} is {mean}{where} (95%: {low} to {high}){doubt}."


def _effect_sentence(
    fit: GroupFit, name: str, comparison: Comparison
) -> tuple[PosteriorInterval, str]:
    """Return an effect, and its sentence.

    A slope is straight only on the link's scale. As a rate in the parameter's own units, it would
    lead a reader past the ends of the parameter's range. So it is given as two values.
    """
    design, predictor = fit.design, comparison.predictor
    subject = name if name in fit.contrasts else fit.parameter(name).symbol
    if predictor.is_number:
        low, high = design.low_and_high(predictor)
        comparison = comparison._replace(first=low, second=high)
    first, second = two_sides(fit.centres[name], comparison)
    effect = posterior_interval(second - first)

    def where(value: str | float) -> str:
        if isinstance(value, str):
            return f"in {design.label(predictor, value)}"
        return f"at {predictor.name} " + f"{value:z.12g}".replace("-", "−")

    if not (predictor.is_number or comparison.of):
        place = f" {where(comparison.second)}"
        if len(design.predictors) > 1 or predictor is design.within or len(predictor.levels) > 2:
            place += f" than {where(comparison.first)}"
        return effect, f"{subject} is {_higher_or_lower(effect, place)}."
    if of := comparison.of:
        before, after = (design.label(of.predictor, str(one)) for one in (of.first, of.second))
        subject = f"The change in {subject} from {before} to {after}"
    return effect, (
        f"{subject} is {_mean(first)} {where(comparison.first)} and "
        f"{_mean(second)} {where(comparison.second)}, which is {_higher_or_lower(effect)}."
    )


def _mean(draws: Array) -> str:
    return figures(*posterior_interval(draws))[0]


def _higher_or_lower(difference: PosteriorInterval, where: str = "") -> str:
    """Put a difference and its interval into words, with no signs."""
    size, low, high = (text.lstrip("−") for text in figures(*difference))
    if difference.low > 0:
        return f"{size} higher{where} (95%: {low} to {high})"
    if difference.high < 0:
        return f"{size} lower{where} (95%: {high} to {low} lower)"
    direction = "higher" if difference.mean >= 0 else "lower"
    return f"{size} {direction}{where} (95%: {low} lower to {high} higher), so it may not differ"

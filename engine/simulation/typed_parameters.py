"""What is assumed of a typed parameter whose file gives no unit or no prior.

Left alone, its fit would depend on the rewards' unit, and a flat prior over wide bounds would lose
every comparison with a built-in.
"""

from collections.abc import Sequence
from dataclasses import replace

from reward_lab.engine.core.parameters import HUGE, Parameter
from reward_lab.engine.core.priors import Prior
from reward_lab.engine.equations.lower import lower
from reward_lab.engine.equations.parse import EquationError
from reward_lab.engine.equations.units import reward_powers
from reward_lab.engine.simulation.learner import Learner
from reward_lab.engine.simulation.model import Model


def with_assumptions(model: Model, builtins: Sequence[Learner]) -> tuple[Parameter, ...]:
    """The model's parameters, with units from its equations, and priors like the built-ins'."""
    if model.learner.builtin or not model.task.moves:
        return model.parameters
    open_units = {p.name for p in model.parameters if "unit" in p.unstated and _may_have_unit(p)}
    powers: dict[str, int] = {}
    if open_units:
        plain = {p.name for p in model.parameters if not p.reward_power and p.default is not None}
        try:
            program = lower(model.task, model.equations, model.options, "likelihood")
        except EquationError:  # reported, with its file, by whoever runs it
            return model.parameters
        powers = reward_powers(program, frozenset(plain - open_units))
    known = [parameter for learner in builtins for parameter in learner.parameters]
    with_units = (
        replace(p, reward_power=powers.get(p.name, 0)) if p.name in open_units else p
        for p in model.parameters
    )
    return tuple(_with_prior(p, known) if "prior" in p.unstated else p for p in with_units)


def _may_have_unit(p: Parameter) -> bool:
    return not p.integer and p.default is not None and max(map(abs, p.valid)) > 1


def _with_prior(p: Parameter, known: Sequence[Parameter]) -> Parameter:
    """That of the built-in parameter with its name or its unit, or else a broad one."""
    if p.integer or p.default is None:
        return p
    if p.reward_power:
        alike = [
            k for k in known if (k.reward_power, k.valid[0] < 0) == (p.reward_power, p.valid[0] < 0)
        ]
    else:
        named = (k for k in known if p.name in (k.name, k.symbol, *k.aliases))
        alike = [k for k in named if (k.valid, k.reward_power) == (p.valid, 0)]
    if alike:
        usual, group_prior = (
            p.plausible or alike[0].plausible,
            p.group_prior or alike[0].group_prior,
        )
        return replace(p, prior=alike[0].prior, plausible=usual, group_prior=group_prior)
    size = 1 if p.reward_power else max(abs(p.default), 1)
    priors = {
        (0, 1): Prior("beta", (2, 2)),
        (0, HUGE): Prior("gamma", (1.5, size)),
        (-HUGE, HUGE): Prior("normal", (0, 2 * size)),
    }
    return replace(p, prior=priors.get(p.valid, p.prior))

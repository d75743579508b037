"""Reading and writing distributions: a parameter's prior, and what `recover` draws from."""

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import ANY_NUMBER, HUGE, ZERO_TO_ONE, Parameter, Range
from reward_lab.engine.core.priors import DISTRIBUTIONS, Exponential, Prior
from reward_lab.scenarios.document import Section

SMALLEST_SCALE = 1e-9
# A shape below 1 has infinite density at the edge, where the MAP estimate would then always be.
_SHAPES = (1, HUGE)
_SCALES = (SMALLEST_SCALE, HUGE)
_VALID_ARGUMENTS = {
    "a": _SHAPES,
    "b": _SHAPES,
    "shape": _SHAPES,
    "scale": _SCALES,
    "sd": _SCALES,
    "mean": ANY_NUMBER,
    "centre": ANY_NUMBER,
}
_SUPPORTS = {"beta": ZERO_TO_ONE, "gamma": (0, HUGE)}  # the others cover any number


def read_prior(entry: Section, parameter: Parameter) -> Prior:
    """Read a table such as `{ distribution = "beta", a = 2, b = 2 }`."""
    entry.require("distribution")
    distribution = entry.choice("distribution", list(DISTRIBUTIONS))
    names = DISTRIBUTIONS[distribution]
    entry.allow("distribution", *names)
    entry.require(*names)
    arguments = tuple(entry.number(name, _VALID_ARGUMENTS[name]) for name in names)
    low, high = _SUPPORTS.get(distribution, ANY_NUMBER)
    if parameter.valid[0] < low or parameter.valid[1] > high:
        with entry.at("distribution"):
            others = "gamma or normal" if parameter.valid[0] >= 0 else "normal"
            raise InputError(
                f"{parameter.name} ranges beyond what {distribution} covers. Use {others}."
            )
    return Prior(distribution, arguments)


def prior_table(prior: Prior) -> dict[str, object]:
    """Return the table that `read_prior` reads back."""
    arguments = zip(DISTRIBUTIONS[prior.distribution], prior.arguments, strict=True)
    return {"distribution": prior.distribution, **dict(arguments)}


def read_exponential(entry: Section, parameter: Parameter) -> Exponential:
    """Read a table such as `{ distribution = "exponential", least = 1, mean = 1 }`."""
    keys = ("distribution", "least", "mean")
    entry.allow(*keys)
    entry.require(*keys)
    entry.choice("distribution", ["exponential"])
    least = entry.number("least", parameter.valid, 0)
    return Exponential(least, mean=entry.number("mean", (1 / HUGE, HUGE), 1))


def source_entry(source: Range | Exponential) -> object:
    """Return what a scenario's [recover] table holds for one parameter."""
    if isinstance(source, Exponential):
        return {"distribution": "exponential", "least": source.least, "mean": source.mean}
    return source

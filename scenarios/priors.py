"""A prior as a TOML table, read and written."""

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.core.parameters import HUGE, Parameter, Range
from reward_lab.engine.core.priors import DISTRIBUTIONS, Exponential, Prior
from reward_lab.scenarios.document import Section


def read_prior(entry: Section, parameter: Parameter) -> Prior:
    entry.require("distribution")
    distribution = entry.choice("distribution", list(DISTRIBUTIONS))
    names = DISTRIBUTIONS[distribution]
    entry.allow("distribution", *names)
    entry.require(*names)
    # A shape below 1 has infinite density at the edge, where the estimate would then always be.
    lowest = {"mean": -HUGE, "sd": 1e-9, "scale": 1e-9}
    arguments = tuple(entry.number(name, (lowest.get(name, 1), HUGE)) for name in names)
    low, high = {"beta": (0, 1), "gamma": (0, HUGE)}.get(distribution, (-HUGE, HUGE))
    if parameter.valid[0] < low or parameter.valid[1] > high:
        with entry.at("distribution"):
            others = "gamma or normal" if parameter.valid[0] >= 0 else "normal"
            raise InputError(
                f"{parameter.name} ranges beyond what {distribution} covers. Use {others}."
            )
    return Prior(distribution, arguments)


def prior_table(prior: Prior) -> dict[str, object]:
    arguments = zip(DISTRIBUTIONS[prior.distribution], prior.arguments, strict=True)
    return {"distribution": prior.distribution, **dict(arguments)}


def read_exponential(entry: Section, parameter: Parameter) -> Exponential:
    keys = ("distribution", "least", "mean")
    entry.allow(*keys)
    entry.require(*keys)
    entry.choice("distribution", ["exponential"])
    return Exponential(
        entry.number("least", parameter.valid, 0), entry.number("mean", (1e-12, HUGE), 1)
    )


def source_entry(source: Range | Exponential) -> object:
    """What [recover] holds for one parameter."""
    is_table = isinstance(source, Exponential)
    return {"distribution": "exponential", **vars(source)} if is_table else source

"""A learner: its parameters, and the variants that hold some of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from reward_lab.engine.errors import unknown
from reward_lab.engine.parameters import Parameter, Values


@dataclass(frozen=True)
class Variant:
    name: str
    fixed: Values = field(default_factory=dict)
    tied: Mapping[str, str] = field(default_factory=dict)  # follower: leader


@dataclass(frozen=True)
class Learner:
    name: str
    title: str
    parameters: tuple[Parameter, ...]
    variants: tuple[Variant, ...]  # the first is the default
    starts: int  # how many starts a fit needs in order to find the best optimum

    def variant(self, name: str | None = None) -> Variant:
        variants = {variant.name: variant for variant in self.variants}
        if name is not None and name not in variants:
            raise unknown("variant", name, variants)
        return variants[name or next(iter(variants))]

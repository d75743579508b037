"""A learner: equations, their parameters, and the variants that hold some of them."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import NamedTuple

from reward_lab.engine.core.errors import unknown
from reward_lab.engine.core.findings import Level
from reward_lab.engine.core.parameters import Parameter, Values
from reward_lab.engine.equations.locating import located_in

NO_LEARNING = "no-learning"  # the variant that has only biases, which any learner must beat
ALL_VARIANTS = "all"  # stands for every variant, where variants are named
MAX_PARAMETERS = 24
STARTS = 32  # that a fit tries, unless the learner's file gives a number


@dataclass(frozen=True)
class Variant:
    """A special case of a learner, which holds some parameters or ties them to others."""

    name: str
    fixed: Values = field(default_factory=dict)
    tied: Mapping[str, str] = field(default_factory=dict)  # follower: leader


class DeclaredCheck(NamedTuple):
    """A finding that `check` reports if `when` is true. Its texts may hold {expressions}."""

    when: str
    level: Level
    title: str
    reason: str
    remedy: str


@dataclass(frozen=True)
class Learner:
    """All that a learner's file holds. docs/learners.md describes each key."""

    name: str
    title: str
    task: str  # its default task: a built-in's name, or a file's path
    start: str  # the equations that run once for each person, and at each restart
    trial: str  # the equations that run on each trial
    parameters: tuple[Parameter, ...]
    variants: tuple[Variant, ...]  # the first is the default
    about: str = ""
    step: str = ""  # the equations that run on each time step, in conditioning
    inputs: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # the values to draw from
    columns: Mapping[str, str] = field(default_factory=dict)  # expressions; "" hides a name
    checks: tuple[DeclaredCheck, ...] = ()
    shows: str = ""  # the remembered name that is charted, if not the usual one
    starts: int = STARTS  # how many a fit needs in order to find the best optimum
    builtin: bool = False
    # What --learner would take to load it: a name, a path, or nothing. An edit keeps it.
    origin: str = field(default="", compare=False)
    # The name and the text of the file that it was read from. An edit clears them.
    source: tuple[str, str] = field(default=("", ""), compare=False, repr=False)
    # Parameters that an edit left unused, so that typing one again brings it back as it was.
    retired: tuple[Parameter, ...] = field(default=(), compare=False, repr=False)
    retired_values: Values = field(default_factory=dict, compare=False, repr=False)

    def variant(self, name: str | None = None) -> Variant:
        """Return the variant of that name, or the default one."""
        variants = {variant.name: variant for variant in self.variants}
        if name is not None and name not in variants:
            raise unknown("variant", name, variants)
        return variants[name or next(iter(variants))]

    def is_written_for(self, task: str) -> bool:
        """Return whether its default task, which may be a file, is the one with this name."""
        return task in (self.task, PurePath(self.task).stem)

    def locating(self, occasion: str = "") -> AbstractContextManager[None]:
        """Give any EquationError raised inside its line and column in the learner's file."""
        texts = {"start": self.start, "trial": self.trial, "step": self.step, "shows": self.shows}
        texts |= {f"columns.{name}": text for name, text in self.columns.items()}
        return located_in(self.source, {key: [text] for key, text in texts.items()}, occasion)

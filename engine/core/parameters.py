"""One declaration per parameter drives its slider, validation, `--set`, help and fitting."""

import math
import numbers
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import TypeAlias

from reward_lab.engine.core.errors import InputError, shown, unknown
from reward_lab.engine.core.priors import Prior

Range: TypeAlias = tuple[float, float]
Values: TypeAlias = Mapping[str, float]

# Stands in for "any number": products of three such numbers still cannot overflow.
HUGE = 1e12
ASSUMED = frozenset({"unit", "prior"})  # for a typed parameter, unless its file gives them
UNIFORM = Prior("uniform")


@dataclass(frozen=True)
class Parameter:
    name: str
    symbol: str
    help: str
    default: float | None  # None: the midpoint of the reward scale
    valid: Range = (0, 1)
    bounds: Range | None = None  # of sliders and fits, for rewards of 0 to 1; None: all valid
    step: float = 0.05
    label: str = ""  # a word beside the symbol on a slider
    aliases: tuple[str, ...] = ()
    prefix: str = ""  # the learner it belongs to, where an experiment has several
    owner: str = ""  # that learner's name even if it is alone, so that wm.phi always finds it
    new: bool = field(
        default=False, compare=False
    )  # it appeared while the equations were being typed
    integer: bool = False
    fitted: bool = True
    prior: Prior = UNIFORM  # for rewards of 0 to 1
    plausible: Range | None = None  # where `recover` draws from, for rewards of 0 to 1
    group_prior: tuple[float, float] | None = None  # a group fit's m and s, for rewards of 0 to 1
    reward_power: int = 0  # its unit is reward to this power
    unstated: frozenset[str] = frozenset()  # of ASSUMED

    @property
    def own_name(self) -> str:
        """The name without its learner's prefix: `phi` for `wm.phi`."""
        return self.name.removeprefix(f"{self.prefix}.")

    @property
    def short(self) -> str:
        """As on its slider."""
        return f"{self.symbol} {self.label}".strip()

    @property
    def long(self) -> str:
        is_spelt_out = self.symbol.isascii() and len(self.symbol) > 1
        return (
            self.name
            if is_spelt_out or self.symbol == self.name
            else f"{self.symbol} ({self.name})"
        )

    @property
    def has_implied_unit(self) -> bool:
        """From the equations. Its default and bounds may then be for any scale of rewards."""
        return bool(self.reward_power) and "unit" in self.unstated

    def checked(self, value: object) -> float:
        return checked_number(value, self.valid, self.integer)

    def stepped(self, value: float, steps: int, limits: Range) -> float:
        """Decimal arithmetic, so that steps up and down cancel exactly."""
        step, (low, high) = Decimal(repr(self.step)), self.bounds or (0, 1)
        if self.reward_power and limits[0] < limits[1] and low < high:  # as the rewards' unit
            step = step.scaleb(round(math.log10((limits[1] - limits[0]) / (high - low))))
        moved = float(Decimal(repr(value)) + steps * step)
        return min(max(moved, limits[0]), limits[1])


def checked_number(value: object, valid: Range, integer: bool = False) -> float:
    low, high = valid
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if is_number and low <= value <= high and not (integer and value % 1):  # type: ignore[operator]
        return float(value)  # type: ignore[arg-type]
    kind = "a whole number" if integer else "a number"
    found = f"{value:.15g}" if isinstance(value, float) else shown(value)
    raise InputError(f"found {found}; allowed is {kind} from {_limit(low)} to {_limit(high)}.")


def _limit(number: float) -> str:
    return f"{number:g}" if abs(number) >= HUGE else f"{number:,.10g}"


def typed_number(text: str) -> float:
    """A number as people type it: with a decimal point or comma, or as a fraction."""
    top, slash, bottom = text.replace(",", ".").replace("−", "-").partition("/")
    try:
        number = float(top) / float(bottom) if slash else float(top)
    except (ValueError, ZeroDivisionError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"found {shown(text)}; allowed is a number, such as 0.5.")
    if "," in text and len(text.partition(",")[2].strip()) == 3 and abs(number) >= 1:
        raise InputError(f"found {shown(text)}, which reads two ways. Write it with no comma.")
    return number


def _spelling(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower().replace(".", "_").replace("-", "_")


def _matches(parameters: Sequence[Parameter], name: str) -> list[Parameter]:
    """By its very name, or else in any letter case, or else by an alias or a symbol."""

    def others(p: Parameter) -> list[str]:
        names = [p.name.removeprefix(f"{p.prefix}."), p.symbol, *p.aliases]
        return [*names, *(f"{p.owner}.{short}" for short in names)]

    wanted = _spelling(name)
    return (
        [p for p in parameters if p.name == name]
        or [p for p in parameters if _spelling(p.name) == wanted]
        or [p for p in parameters if wanted in map(_spelling, others(p))]
    )


def lookup(parameters: Sequence[Parameter], name: str) -> Parameter | None:
    matches = _matches(parameters, name)
    return matches[0] if len(matches) == 1 else None


def find(parameters: Sequence[Parameter], name: str, others: Iterable[str] = ()) -> Parameter:
    """`others` are further names that the user may have meant."""
    matches = _matches(parameters, name)
    if len(matches) > 1:
        names = " or ".join(parameter.name for parameter in matches)
        raise InputError(f"{shown(name)} could be {names}. Give the whole name.")
    if not matches:
        aliases = [alias for known in parameters for alias in known.aliases]
        raise unknown("parameter", name, [*(p.name for p in parameters), *aliases, *others])
    return matches[0]


def find_all(
    parameters: Sequence[Parameter], name: str, others: Iterable[str] = ()
) -> list[Parameter]:
    """Return what `find` does, except that a starting value's name means every learner's.

    Learners that are compared should start from the same value, so `q_init` is not ambiguous.
    """
    matches = _matches(parameters, name)
    if matches and all(parameter.default is None for parameter in matches):
        return matches
    return [find(parameters, name, others)]


def round_step(bounds: Range) -> float:
    """1, 2 or 5 times a power of ten, such that a slider has 20 to 50 of them."""
    most = (bounds[1] - bounds[0]) / 20 or 1
    steps = (float(f"{digit}e{math.floor(math.log10(most))}") for digit in (5, 2, 1))
    return next((step for step in steps if step <= most * 1.000001), most)

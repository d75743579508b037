"""A parameter's declaration, which drives its slider, its validation, `--set`, help and fits."""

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

# This stands in for infinity: a product of three such numbers still cannot overflow.
HUGE = 1e12
ANY_NUMBER = (-HUGE, HUGE)
ZERO_TO_ONE = (0.0, 1.0)
# In place of an infinite end, a slider stops at the larger of 5 and four times the default.
SLIDER_REACH, SLIDER_REACH_IN_DEFAULTS = 5, 4
FEWEST_SLIDER_STEPS = 20


@dataclass(frozen=True)
class Parameter:
    """A parameter as its file declares it. What the file leaves out is None.

    `bounds`, `prior`, `plausible` and `group_prior` are written for rewards of 0 to 1. On another
    scale they are multiplied by the rewards' range to the power `reward_power`.
    """

    name: str
    symbol: str
    help: str
    default: float | None  # None stands for the midpoint of the reward scale
    valid: Range = ZERO_TO_ONE
    bounds: Range | None = None  # the ends of its slider and of fits
    step: float = 0.05
    label: str = ""  # a word beside the symbol on its slider
    title: str = field(default="", compare=False)  # the field's term, such as "learning rate"
    aliases: tuple[str, ...] = ()
    prefix: str = ""  # its learner's name, where an experiment has several learners
    owner: str = ""  # its learner's name in any case, so that wm.phi always finds it
    new: bool = field(default=False, compare=False)  # it appeared while equations were being typed
    integer: bool = False
    fitted: bool = True
    prior: Prior | None = None
    plausible: Range | None = None  # where `recover` draws true values from
    group_prior: tuple[float, float] | None = None  # a group fit's m and s
    reward_power: int = 0  # 1 for a bonus, −1 for an inverse temperature
    range_is_assumed: bool = False  # `valid` is 0 to 1 only because the file gives no range

    @property
    def own_name(self) -> str:
        """The name without its learner's prefix: `phi` for `wm.phi`."""
        return self.name.removeprefix(f"{self.prefix}.")

    @property
    def slider_name(self) -> str:
        """The name on its slider, such as "α learn"."""
        return f"{self.symbol} {self.label}".strip()

    @property
    def full_name(self) -> str:
        """The name in a sentence, such as "α (alpha)"."""
        is_spelt_out = self.symbol.isascii() and len(self.symbol) > 1
        if is_spelt_out or self.symbol == self.name:
            return self.name
        return f"{self.symbol} ({self.name})"

    @property
    def proper_name(self) -> str:
        """The name in a figure, such as "inverse temperature β"."""
        if not self.title:
            return self.full_name
        is_a_word = len(self.symbol) > 2
        name = self.title if is_a_word else f"{self.title} {self.symbol}"
        return f"{name} ({self.prefix})" if self.prefix else name

    @property
    def is_endless(self) -> bool:
        """Whether its valid range has an infinite end."""
        return self.valid[0] <= -HUGE or self.valid[1] >= HUGE

    @property
    def is_wide(self) -> bool:
        """Whether it is a real number that can pass ±1, and so might be of any size."""
        return not self.integer and (self.valid[0] < -1 or self.valid[1] > 1)

    @property
    def slider_range(self) -> Range:
        """The ends of its slider for rewards of 0 to 1. They are always finite."""
        if self.bounds:
            return self.bounds
        if self.default is None:
            return ZERO_TO_ONE
        low, high = self.valid
        reach = math.ceil(max(SLIDER_REACH, SLIDER_REACH_IN_DEFAULTS * abs(self.default)))
        return (
            low if low > -HUGE else min(high, 0) - reach,
            high if high < HUGE else max(low, 0) + reach,
        )

    def checked(self, value: object) -> float:
        """Return the value as a float, or raise InputError if this parameter cannot take it."""
        return checked_number(value, self.valid, self.integer)

    def stepped(self, value: float, steps: int, limits: Range) -> float:
        """Return the value after so many steps of its slider, whose ends are `limits`."""
        step = Decimal(repr(self.step))  # decimal, so that steps up and down cancel exactly
        if self.reward_power and limits[0] < limits[1]:
            # The step follows the rewards' unit, to the nearest power of ten.
            low, high = self.slider_range
            step = step.scaleb(round(math.log10((limits[1] - limits[0]) / (high - low))))
        return clipped(float(Decimal(repr(value)) + steps * step), limits)


def clipped(value: float, limits: Range) -> float:
    """Return the nearest number to `value` that lies within the limits."""
    return min(max(value, limits[0]), limits[1])


def round_step(ends: Range) -> float:
    """Return 1, 2 or 5 times a power of ten, such that a slider has 20 to 50 of these steps."""
    largest = (ends[1] - ends[0]) / FEWEST_SLIDER_STEPS or 1
    exponent = math.floor(math.log10(largest))
    for digit in 5, 2, 1:
        step = float(f"{digit}e{exponent}")
        if step <= largest * 1.000001:  # with room for rounding error
            return step
    return largest


def checked_number(value: object, valid: Range, integer: bool = False) -> float:
    """Return the value as a float, or raise InputError if it is not a number in that range."""
    low, high = valid
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if is_number and low <= value <= high and not (integer and value % 1):  # type: ignore[operator]
        return float(value)  # type: ignore[arg-type]
    kind = "a whole number" if integer else "a number"
    found = f"{value:.15g}" if isinstance(value, float) else shown(value)
    raise InputError(
        f"found {found}; allowed is {kind} from {_limit_text(low)} to {_limit_text(high)}."
    )


def _limit_text(number: float) -> str:
    return f"{number:g}" if abs(number) >= HUGE else f"{number:,.10g}"


def typed_number(text: str) -> float:
    """Read a number as people type it: with a decimal point or comma, or as a fraction."""
    top, slash, bottom = text.replace(",", ".").replace("−", "-").partition("/")
    try:
        number = float(top) / float(bottom) if slash else float(top)
    except (ValueError, ZeroDivisionError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"found {shown(text)}; allowed is a number, such as 0.5.")
    after_comma = text.partition(",")[2].strip()
    if len(after_comma) == 3 and abs(number) >= 1:  # 1,000 may be one or a thousand
        raise InputError(f"found {shown(text)}, which reads two ways. Write it with no comma.")
    return number


def lookup(parameters: Sequence[Parameter], name: str) -> Parameter | None:
    """Return the one parameter that this name can mean, or None if there is not just one."""
    matches = _matches(parameters, name)
    return matches[0] if len(matches) == 1 else None


def find(parameters: Sequence[Parameter], name: str, others: Iterable[str] = ()) -> Parameter:
    """Return the one parameter that this name can mean, or raise InputError.

    `others` are further names to suggest in the message.
    """
    matches = _matches(parameters, name)
    if len(matches) > 1:
        *first, last = (p.name for p in parameters if p in matches or _is_a_kind_of(p, name))
        raise InputError(
            f"{shown(name)} could be {', '.join(first)} or {last}. Give the whole name."
        )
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


def _matches(parameters: Sequence[Parameter], name: str) -> list[Parameter]:
    """Match by the exact name, or else in any spelling, or else by an alias or a symbol."""
    wanted = _plain_spelling(name)
    return (
        [p for p in parameters if p.name == name]
        or [p for p in parameters if _plain_spelling(p.name) == wanted]
        or [p for p in parameters if wanted in map(_plain_spelling, _other_names(p))]
    )


def _is_a_kind_of(parameter: Parameter, name: str) -> bool:
    """Tell whether the parameter has this name with an ending, as alpha_pos and α₊ do."""
    stem = _plain_spelling(name)
    spellings = map(_plain_spelling, _other_names(parameter))
    return any(one.startswith(stem) and not one[len(stem) :][:1].isalpha() for one in spellings)


def _other_names(parameter: Parameter) -> list[str]:
    names = [parameter.own_name, parameter.symbol, *parameter.aliases]
    return names + [f"{parameter.owner}.{name}" for name in names]


def _plain_spelling(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().lower().replace(".", "_").replace("-", "_")

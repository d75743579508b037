"""What the two two-step tasks share: the learner's rules, its parameters and its checks."""

from reward_lab.engine.dataset import Scale
from reward_lab.engine.findings import Finding
from reward_lab.engine.jit import rule
from reward_lab.engine.learner import Variant
from reward_lab.engine.numerics import logistic
from reward_lab.engine.parameters import HUGE, Parameter, Range, Values
from reward_lab.engine.priors import Prior

# A product of this many factors of at most 2 cannot overflow, even at two a trial.
TRIALS_PER_LOG = 256


@rule
def hybrid_value(weight: float, model_based: float, model_free: float) -> float:
    """Daw et al. (2011)."""
    return weight * model_based + (1 - weight) * model_free


@rule
def sarsa_update(
    q_mf: float, q2: float, reward: float, rate: float, trace: float
) -> tuple[float, float, float, float]:
    """SARSA(λ) over two stages: both errors, then both new values."""
    first_error, second_error = q2 - q_mf, reward - q2
    q_mf += rate * first_error + trace * rate * second_error
    return first_error, second_error, q_mf, q2 + rate * second_error


def stickiness(name: str, symbol: str, label: str, alias: str, help: str) -> Parameter:
    return Parameter(
        name, symbol, help, 0, (-HUGE, HUGE), (-5, 5), label=label, aliases=(alias,),
        prior=Prior("normal", (0, 1)), plausible=(-0.2, 0.2), reward_power=1,
    )  # fmt: skip


def _share(
    name: str, symbol: str, label: str, alias: str, plausible: Range, help: str
) -> Parameter:
    return Parameter(
        name, symbol, help, 0.5, label=label, aliases=(alias,),
        prior=Prior("beta", (2, 2)), plausible=plausible,
    )  # fmt: skip


def inverse_temperature(default: float, highest: float, step: float, plausible: Range) -> Parameter:
    return Parameter(
        "inv_temperature", "β", "how firmly the better-looking action is chosen. 0 is a coin toss.",
        default, (0, HUGE), (0, highest), step, label="greed", aliases=("beta",),
        prior=Prior("gamma", (2, 3)), plausible=plausible, reward_power=-1,
    )  # fmt: skip


LEARNING = (
    _share("learning_rate", "α", "learn", "alpha", (0.1, 1),
           "the share of each prediction error that is taken in."),
    _share("eligibility_trace", "λ", "trace", "lambda", (0, 1),
           "how much the reward directly credits the first choice."),
    _share("mb_weight", "w", "plan", "w", (0, 1),
           "the weight on planning: 0 is model-free, 1 is model-based."),
    stickiness("choice_stickiness", "π", "stick", "pi",
               "a bonus for repeating the last choice, whatever it paid."),
)  # fmt: skip
Q_INIT = Parameter(
    "q_init", "Q₀", "where all values start. Unless set, the middle of the reward scale.",
    None, (-HUGE, HUGE), label="start", fitted=False,
)  # fmt: skip
VARIANTS = (
    Variant("hybrid"),
    Variant("model-based", {"mb_weight": 1}),
    Variant("model-free", {"mb_weight": 0}),
)
_VALUE_PARAMETERS = ("eligibility_trace", "mb_weight")


def inert(values: Values) -> dict[str, str]:
    if values.get("inv_temperature") == 0:
        rest = ("learning_rate", *_VALUE_PARAMETERS, "choice_stickiness", "response_stickiness")
        return dict.fromkeys(rest, "β is 0, so every choice is a coin toss")
    if values.get("learning_rate") == 0:
        return dict.fromkeys(_VALUE_PARAMETERS, "α is 0, so no value ever changes")
    if values.get("mb_weight") == 1:
        return {
            "eligibility_trace": "w is 1, so the model-free values that λ shapes are never used"
        }
    return {}


def findings(values: Values, scale: Scale, typical_gap: float) -> list[Finding]:
    """`typical_gap` is how far apart the two options' values usually are."""
    found = _temperature(values["inv_temperature"], scale, typical_gap)
    for name, symbol in ("choice_stickiness", "π"), ("response_stickiness", "ρ"):
        if abs(values.get(name, 0)) > 1.5 * typical_gap and values["inv_temperature"] > 0:
            found.append(
                Finding(
                    "problem",
                    f"Stickiness swamps value: {symbol} = {values[name]:g}",
                    f"{symbol} is added to values that typically differ by {typical_gap:.2g}, so "
                    "the last response counts for more than what was learned.",
                    f"Keep {name} within ±{1.5 * typical_gap:.2g} on this reward scale.",
                )
            )
    if not scale.low <= values["q_init"] <= scale.high:
        found.append(
            Finding(
                "problem",
                f"q_init = {values['q_init']:g} is off the reward scale of {scale}",
                "Early choices will reflect the starting value and not the rewards.",
                f"Leave q_init unset, or set it near {scale.midpoint:g}.",
            )
        )
    elif scale.span > 1 and abs(values["q_init"] - scale.midpoint) > 0.4 * scale.span:
        found.append(
            Finding(
                "caution",
                f"q_init = {values['q_init']:g} is at the edge of the reward scale of {scale}",
                "Almost every early reward falls on one side of it, which biases exploration.",
                f"Unless you mean that, leave q_init unset or set it near {scale.midpoint:g}.",
            )
        )
    return found


def _temperature(beta: float, scale: Scale, gap: float) -> list[Finding]:
    better = logistic(beta * gap)
    if 0.55 <= better <= 0.995:
        return []
    kind = "random" if better < 0.55 else "deterministic"
    return [
        Finding(
            "problem",
            f"Choices are near {kind}: β = {beta:g} with rewards of {scale}",
            f"Values typically differ by {gap:.2g}, so the better option is chosen {better:.1%} of "
            "the time. Such choices say little about the other parameters.",
            f"On this reward scale, try β from {0.5 / gap:.2g} to {1.65 / gap:.2g}.",
        )
    ]

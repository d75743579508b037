"""What the set-size model's settings imply."""

from reward_lab.engine.dataset import Scale
from reward_lab.engine.findings import Finding
from reward_lab.engine.parameters import Values
from reward_lab.engine.task import Settings
from reward_lab.engine.tasks.set_size.kernels import GAIN, START, load_weight

_SLOW = ("learning_rate", "slow_bias", "r0")
_WM = ("wm_decay", "wm_bias", "capacity")


def inert(values: Values) -> dict[str, str]:
    if values.get("lapse") == 1:
        rest = (*_SLOW, *_WM, "stickiness", "wm_weight")
        return dict.fromkeys(rest, "lapse is 1, so every choice is a guess")
    reasons: dict[str, str] = {}
    if values.get("wm_weight") == 0:
        reasons |= dict.fromkeys(_WM, "wm_weight is 0, so working memory is never consulted")
    if values.get("slow_bias") == 0:
        reasons["r0"] = "slow_bias is 0, so errors leave the slow process as it is"
    if values.get("learning_rate") == 0:
        reasons |= dict.fromkeys(_SLOW[1:], "learning_rate is 0, so the slow process never learns")
    return reasons


def findings(values: Values, settings: Settings, scale: Scale) -> list[Finding]:
    found = []
    if values["lapse"] > 0.75:
        found.append(
            Finding(
                "problem",
                f"Choices are near random: lapse = {values['lapse']:g}",
                f"{values['lapse']:.0%} of choices ignore all that was learned.",
                "Fits to people put lapse below 0.2.",
            )
        )
    if abs(values["stickiness"]) > 1 - START - 0.3:
        found.append(
            Finding(
                "problem",
                f"Stickiness swamps value: stickiness = {values['stickiness']:g}",
                f"It is added to values that a reward raises by at most {1 - START:.2f}, and then "
                f"multiplied by {GAIN:g}, so the last key press outweighs a fading memory.",
                "Fits to people put stickiness within ±0.1.",
            )
        )
    largest = max(settings["set_sizes"])
    weight = load_weight(values["wm_weight"], values["capacity"], largest)
    if weight > 0.95:
        found.append(
            Finding(
                "caution",
                f"The slow process hardly shows: working memory has weight {weight:.2f} or more",
                f"No set size exceeds the capacity of {values['capacity']:g}, so choices say "
                "little about learning_rate, slow_bias and r0.",
                "Add larger set sizes, or lower capacity or wm_weight.",
            )
        )
    effect = "strengthens" if values["r0"] > START else "weakens"
    if "r0" not in inert(values):
        found.append(
            Finding(
                "note",
                f"A first error {effect} that action in the slow process",
                f"An error pulls its value from 1/3 towards r0 = {values['r0']:g}. At set size "
                f"{largest} the slow process has {1 - weight:.0%} of the say.",
            )
        )
    return found

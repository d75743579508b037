"""Which parameters are in the rewards' unit, by dimensional analysis of the likelihood.

Each value has a power of the reward. What is added or compared has one power, a product has their
sum, and what goes into exp has none. A number written in a sum fits any power.
"""

import functools
from collections.abc import Iterator, Mapping

from reward_lab.engine.equations.graph import Node, Value
from reward_lab.engine.equations.lower import SCORE, Program
from reward_lab.engine.equations.memory import Effect

Balance = Mapping[Node | str, float]  # the powers of these, so weighted, sum to 0


@functools.lru_cache(maxsize=64)
def reward_powers(program: Program, plain: frozenset[str]) -> dict[str, int]:
    """For each parameter that the program reads. Those named in `plain` have no unit."""
    powers: dict[Node | str, float] = dict.fromkeys(("#low", "#high", "#midpoint", "#reward"), 1)
    powers |= dict.fromkeys((*SCORE, *(f"#theta {name}" for name in plain)), 0)
    steps = (*program.start, *program.trial)
    balances = [balance for step in steps for balance in _balances(step)]
    places = [place for place, _ in program.operands("load")]
    # What the rewards leave open has no unit: remembered names first, and then parameters.
    for place in ("#reward", *sorted(places, key=lambda place: place.startswith("#theta"))):
        powers.setdefault(place, 0)
        balances = _solved(balances, powers)
    thetas = (place for place in places if place.startswith("#theta "))
    return {p.removeprefix("#theta "): int(powers[p]) for p in thetas if abs(powers[p]) == 1}


def _solved(balances: list[Balance], powers: dict[Node | str, float]) -> list[Balance]:
    """Fill in all that follows, and return the balances that remain open."""
    count = -1
    while count < len(powers):
        count, still_open = len(powers), []
        for balance in balances:
            unknown = [key for key in balance if key not in powers]
            if len(unknown) == 1:
                rest = sum(weight * powers.get(key, 0) for key, weight in balance.items())
                powers[unknown[0]] = -rest / balance[unknown[0]]
            elif unknown:
                still_open.append(balance)
        balances = still_open[::-1]  # to and fro, as a unit passes both ways
    return balances


def _balances(step: Node | Effect) -> Iterator[Balance]:
    def alike(first: Value | str, *others: Value) -> Iterator[Balance]:
        if not isinstance(first, float):
            yield from ({first: 1, x: -1} for x in others if isinstance(x, Node) and x is not first)

    if isinstance(step, Effect):
        yield from alike(step.place, step.value) if step.kind == "store" else ()
    elif step.op == "load":
        yield from alike(step.detail[0], step)
    elif step.op == "field":
        yield {step: 1, "#reward": -1} if step.detail[0] == "reward" else {step: 1}
    elif step.op in ("add", "sub", "abs", "select"):
        yield from alike(step, *step.arguments[step.op == "select" :])
    elif step.op in ("mul", "div", "sqrt"):
        balance: dict[Node | str, float] = {step: -1}
        weights = {"mul": (1, 1), "div": (1, -1), "sqrt": (0.5,)}[step.op]
        for factor, weight in zip(step.arguments, weights, strict=True):
            if isinstance(factor, Node):
                balance[factor] = balance.get(factor, 0) + weight
        yield {key: weight for key, weight in balance.items() if weight}
    elif step.op != "pow":
        yield {step: 1}
        if step.op in ("exp", "fade"):
            yield {x: 1 for x in step.arguments if isinstance(x, Node)}
        elif step.op in ("lt", "le"):
            yield from alike(*step.arguments)

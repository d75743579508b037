"""One name and one colour for each thing, in the games and the charts alike."""

from typing import NamedTuple

from reward_lab.engine.simulation.experiment import Experiment


class Thing(NamedTuple):
    name: str
    style: str


# For things that have no colour of their own, in the order in which they take them.
STYLES = ("blue", "orange", "green", "purple", "yellow", "text", "bad", "good")

PLANETS, PLANET_STYLES = ("Purple", "Yellow"), ("purple", "yellow")  # by state
PORTS = ("Port A", "Port B")  # by start
SHIPS = ("COMET", "FALCON")  # by action
PORT_SHIPS = (SHIPS, ("OTTER", "ZEPHYR"))  # by start and action
MINES = (("CAVE", "CRATER"), ("DUNE", "RIDGE"))  # by state and second action

PLANET_THINGS = tuple(map(Thing, PLANETS, PLANET_STYLES))
SHIP_THINGS = (
    tuple(map(Thing, PORT_SHIPS[0], ("blue", "orange"))),
    tuple(map(Thing, PORT_SHIPS[1], ("text", "green"))),
)
MINE_THINGS = tuple(
    tuple(Thing(mine, style) for mine in mines)
    for mines, style in zip(MINES, PLANET_STYLES, strict=True)
)
ARM_THINGS = tuple(map(Thing, "ABCDEFGH", STYLES))
KEY_THINGS = tuple(Thing(f"key {key}", "text") for key in (1, 2, 3))

_LEARNERS = {
    "wm": Thing("WM", "blue"),
    "rl": Thing("RL", "orange"),
    "habit": Thing("Habit", "green"),
}

WORDS = """
APPLE BADGER CANDLE DRUM EAGLE FERN GLOVE HARP IGLOO JACKET KETTLE LEMON MAPLE NEEDLE OYSTER PIANO
QUILT ROBOT SADDLE TIGER UMBRELLA VIOLIN WAGON YACHT ZEBRA ANCHOR BRIDGE CASTLE DAISY ENGINE
FOREST GARLIC HELMET ISLAND JUNGLE KAYAK LADDER MAGNET NUTMEG ORCHID PEPPER RABBIT SPIDER TUNNEL
WALNUT
""".split()  # noqa: SIM905
WORDS_APART = 9  # between one block's first word and the next's


def word(block: int, stimulus: int) -> str:
    return WORDS[(block * WORDS_APART + stimulus) % len(WORDS)]


def learner_thing(experiment: Experiment, name: str) -> Thing:
    """The built-in three keep their colours, and other learners take those that are left."""
    if name in _LEARNERS:
        return _LEARNERS[name]
    names = [learner.name for learner in experiment.learners]
    taken = {_LEARNERS[known].style for known in names if known in _LEARNERS}
    free = [style for style in STYLES if style not in taken]
    others = [other for other in names if other not in _LEARNERS]
    return Thing(name, free[others.index(name) % len(free) if name in others else 0])

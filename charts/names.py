"""Each cue, arm, ship, planet and learner has one name and one colour, in games and charts."""

import itertools
from itertools import cycle
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from reward_lab.charts.text import Span, emphasised
from reward_lab.engine.simulation.experiment import Experiment
from reward_lab.engine.tasks.task import Task


class Label(NamedTuple):
    """The name and the colour by which something is known on screen."""

    name: str
    style: str

    def span(self, bold: bool) -> Span:
        """Return the name as text in its colour."""
        return Span(self.name, emphasised(self.style, bold=bold))


# Whatever has no colour of its own takes the next of these.
STYLES = ("blue", "orange", "green", "purple", "yellow", "text", "bad", "good")
_PIN_STYLES = ("orange", "green", "text", "purple", "yellow", "bad", "blue", "good")
_ACTION_STYLES = STYLES[:6]  # red and green could be the two of one pair, and look alike

PLANETS = ("Purple", "Yellow")  # by second state
PLANET_STYLES = ("purple", "yellow")
PORTS = ("Port A", "Port B")  # by first state
SHIPS = ("COMET", "FALCON")  # by action
PORT_SHIPS = (SHIPS, ("OTTER", "ZEPHYR"))  # by first state and action
MINES = (("CAVE", "CRATER"), ("DUNE", "RIDGE"))  # by second state and second action

PLANET_LABELS = tuple(map(Label, PLANETS, PLANET_STYLES))
SHIP_LABELS = (
    tuple(map(Label, PORT_SHIPS[0], ("blue", "orange"))),
    tuple(map(Label, PORT_SHIPS[1], ("text", "green"))),
)
MINE_LABELS = tuple(
    tuple(Label(mine, style) for mine in mines)
    for mines, style in zip(MINES, PLANET_STYLES, strict=True)
)
ARM_LABELS = tuple(map(Label, ascii_uppercase + ascii_lowercase, cycle(STYLES)))
KEY_LABELS = tuple(Label(f"key {key}", "text") for key in range(1, 9))

_BUILT_IN_LEARNERS = {
    "wm": Label("WM", "blue"),
    "rl": Label("RL", "orange"),
    "habit": Label("Habit", "green"),
    "maze-q-learning": Label("Q-learning", "blue"),
    "sarsa": Label("Sarsa", "orange"),
    "planner": Label("Planner", "green"),
}

WORDS = """
APPLE BADGER CANDLE DRUM EAGLE FERN GLOVE HARP IGLOO JACKET KETTLE LEMON MAPLE NEEDLE OYSTER PIANO
QUILT ROBOT SADDLE TIGER UMBRELLA VIOLIN WAGON YACHT ZEBRA ANCHOR BRIDGE CASTLE DAISY ENGINE
FOREST GARLIC HELMET ISLAND JUNGLE KAYAK LADDER MAGNET NUTMEG ORCHID PEPPER RABBIT SPIDER TUNNEL
WALNUT
""".split()  # noqa: SIM905
WORDS_PER_BLOCK = 9


def nth_style(index: int) -> str:
    """Return the colour of the item at this index of a list. After the last, the colours repeat."""
    return STYLES[index % len(STYLES)]


def action_labels(task: Task) -> tuple[Label, ...]:
    """Return the name and colour of each action of a task that is written as a file."""
    names = task.definition.actions if task.definition else ()
    return tuple(map(Label, names, itertools.cycle(_ACTION_STYLES)))


def word(block: int, stimulus: int) -> str:
    """Return the word that stands for a stimulus of the set-size task."""
    return WORDS[(block * WORDS_PER_BLOCK + stimulus) % len(WORDS)]


def learner_label(experiment: Experiment, name: str) -> Label:
    """Return a learner's label. Some built-in ones keep their colours, and others take the rest."""
    names = [learner.name for learner in experiment.learners]
    # Of two that have the same colour of their own, the first keeps it.
    owners = {_BUILT_IN_LEARNERS[x].style: x for x in reversed(names) if x in _BUILT_IN_LEARNERS}
    if name in _BUILT_IN_LEARNERS and owners.get(_BUILT_IN_LEARNERS[name].style, name) == name:
        return _BUILT_IN_LEARNERS[name]
    free = [style for style in STYLES if style not in owners]
    others = [other for other in names if other not in owners.values()]
    index = others.index(name) if name in others else 0
    if name in _BUILT_IN_LEARNERS:
        name = _BUILT_IN_LEARNERS[name].name
    return Label(name, free[index % len(free)])


def pin_style(experiment: Experiment, pin: int) -> str:
    """Return the colour of a pin, counted from 1. It is none of the learners' colours."""
    taken = {learner_label(experiment, learner.name).style for learner in experiment.learners}
    free = [style for style in _PIN_STYLES if style not in taken] or ["dim"]
    return free[(pin - 1) % len(free)]

"""This view shows any written task as a game: cards for its cues, above cards for its actions."""

import heapq
import itertools
import re
from collections.abc import Iterator, Mapping

import numpy as np

from reward_lab.charts.text import Line, Lines, Span, bold, dim, line
from reward_lab.engine.core.dataset import blank_rows
from reward_lab.engine.core.errors import InputError
from reward_lab.engine.equations.formulas import names_in
from reward_lab.engine.equations.world import SWITCHES
from reward_lab.engine.tasks.task import Task
from reward_lab.engine.tasks.written import playing
from reward_lab.tui.app.drawing.text import length
from reward_lab.tui.course.games.cards import Card, card_list, card_rows
from reward_lab.tui.course.games.faces import PRACTICE_BLOCK, Face, Faces, shuffled
from reward_lab.tui.course.games.view import ARROW_SIGNS, GameMoment, GameView, amount, keys_for

MOST_NAMES_UNMASKED = 12  # the results tell what this many faces stood for
LONGER_PAUSE = 2  # when there is more to read than the reward
_A_SIDE = re.compile(r"(?<![a-z])(left|right)(?![a-z])", re.IGNORECASE)


def written_view(task: Task, seed: int) -> GameView:
    """Return the view of a written task, with the faces and the sides that this seed gives."""
    scene = _Scene(task, seed)
    return GameView(
        instructions=scene.instructions(),
        score_name="score",
        offer=lambda moment: scene.drawn(moment, is_answered=False),
        outcome=lambda moment: scene.drawn(moment, is_answered=True),
        choices=scene.choices,
        news=_news,
        pause=lambda moment: LONGER_PAUSE if scene.results and not moment.row["probe"] else 1,
        practice_note="The results in practice are random, so they tell you nothing.",
        debriefing=scene.debriefing(),
    )


def _news(moment: GameMoment) -> list[str]:
    """Announce a new block, and the first trial with no feedback."""
    earlier, row, news = moment.rows[:-1], moment.row, []
    if row["fresh"] and len(earlier) and not earlier["fresh"][1:][-1:].any():
        news.append("A new block begins. Start afresh, and do not rely on what you learned before.")
    if row["probe"] and not earlier["probe"].any():
        news.append("You will not be shown the result of the next trial, or of others like it.")
    return news


def _block(moment: GameMoment) -> int:
    return PRACTICE_BLOCK if moment.is_practice else 1 + int(moment.rows["fresh"][1:].sum())


def _is_told_by_offers(task: Task, name: str) -> bool:
    """Return whether a name needs no card, as each of its values gives other offers."""
    assert task.world
    if name not in names_in("offers", task.world.offers or "0"):
        return False
    rows = blank_rows(task.world.shows[name], task.row)
    for other in task.world.shows:
        rows[other] = 0
    rows[name] = np.arange(len(rows))
    try:
        return len({tuple(playing.offer_list(task, row)) for row in rows}) == len(rows)
    except InputError:  # the task never shows these values together
        return False


class _Scene:
    """The scene decides what a task shows, and where each action stands."""

    def __init__(self, task: Task, seed: int) -> None:
        assert task.definition
        self._task, self._definition, self._seed = task, task.definition, seed
        self._faces = Faces(task, seed)
        self._longest: dict[tuple[str, int], list[Face]] = {}
        shows = [one for one in self._definition.shows if one.name not in SWITCHES]
        self.results = [one for one in shows if task.names[one.name].after]
        self._cues = [
            one
            for one in shows
            if one not in self.results and not _is_told_by_offers(task, one.name)
        ]
        # Offers usually list the better action first, so they change sides, unless sides matter.
        actions, offers = self._definition.actions, self._definition.offers
        self._are_masked = "action" in self._faces.masked
        are_sides = not self._are_masked and any(map(_A_SIDE.search, actions))
        self._keeps_places = not offers or are_sides
        self._shuffles_offers = not self._keeps_places and not _A_SIDE.search(offers)

    # Words.

    def instructions(self) -> tuple[str, ...]:
        own = self._definition.instructions
        if not own:
            own = "On each trial you make a choice, and then you see its result. "
            if self._cues:
                own += "The best choice may depend on what is shown above the options. "
            own += "Try the options to find out which are best, and score as much as you can."
        keys = "To choose an option, press its key or click on it."
        if self._shuffles_offers:
            keys += " The options change places, and their places do not matter."
        return own, keys

    def debriefing(self) -> str:
        """Return the task's description, and what the faces stood for if they never changed."""
        pairs = [
            f"{self._faces.of(name, code, block=1).name} was “{label}”"
            for name in self._faces.masked
            for code, label in enumerate(self._definition.labels(name))
        ]
        has_blocks = any(one.name == "fresh" for one in self._definition.shows)
        if has_blocks or not 0 < len(pairs) <= MOST_NAMES_UNMASKED:
            return self._definition.about
        return f"{self._definition.about} {', '.join(pairs)}.".strip()

    # Places and keys.

    def _places(self, moment: GameMoment) -> dict[str, int | None]:
        """Return the action in each place from the left, by its key. A place may be empty."""
        offers, labels = playing.offer_list(self._task, moment.row), self._definition.actions
        places: list[int | None]
        if not self._keeps_places:
            places = [None if x in offers[:place] else x for place, x in enumerate(offers)]
            if self._shuffles_offers:
                places = shuffled(places, self._seed, moment.is_practice, len(moment.rows))
            return dict(zip(keys_for(len(places)), places, strict=True))
        names = [label.lower() for label in labels]
        if self._are_masked:
            order = shuffled(range(len(labels)), self._seed, "places", _block(moment))
            keyed = dict(zip(keys_for(len(order)), order, strict=True))
        elif set(names) <= ARROW_SIGNS.keys():
            keyed = {key: names.index(key) for key in ARROW_SIGNS if key in names}
        else:
            keys = keys_for(len(labels), from_zero=labels[0] == "0")
            keyed = {key: action for action, key in enumerate(keys)}
        return {key: action if action in offers else None for key, action in keyed.items()}

    def choices(self, moment: GameMoment) -> Mapping[str, int]:
        return {key: action for key, action in self._places(moment).items() if action is not None}

    # Drawing.

    def drawn(self, moment: GameMoment, is_answered: bool) -> Lines:
        """Return the largest drawing that fits. An offer is as tall as its outcome will be."""
        width, height = moment.size
        words = self._outcome(moment) if is_answered else [self._prompt(moment)]
        words += [line()] * (min(1 + len(self.results), 3) - len(words))
        for cues, actions in self._layouts(moment, is_answered, width - 2):
            lines = [*cues, [], *actions, [], *words] if cues else [*actions, [], *words]
            if len(lines) <= height:
                break
        return lines

    def _layouts(
        self, moment: GameMoment, is_answered: bool, width: int
    ) -> Iterator[tuple[Lines, Lines]]:
        """Yield the cues and the actions, ever smaller."""
        cues, actions = self._cue_cards(moment), self._action_cards(moment, is_answered)
        block = _block(moment)
        cue_faces = [face for one in self._cues for face in self._longest_faces(one.name, block)]
        action_faces = self._longest_faces("action", block)
        numbers = [self._stated(one.name, moment) for one in self._cues if not one.labels]
        for large_cues, large_actions in itertools.product((True, False), repeat=2):
            yield (
                [*card_rows(cues, cue_faces, width, large_cues), *_packed(numbers, width)],
                card_rows(actions, action_faces, width, large_actions),
            )
        stated = _packed([self._stated(one.name, moment) for one in self._cues], width)
        yield stated, card_rows(actions, action_faces, width, large=False)
        yield stated, card_list(actions, width)

    def _longest_faces(self, name: str, block: int) -> list[Face]:
        """Return those of a name's faces that decide the size of its cards."""
        if (name, block) not in self._longest:
            codes = range(len(self._definition.labels(name)))
            faces = (self._faces.of(name, code, block) for code in codes)
            self._longest[name, block] = heapq.nlargest(3, faces, lambda x: length(line(x.name)))
        return self._longest[name, block]

    def _face(self, name: str, moment: GameMoment) -> Face:
        return self._faces.of(name, int(moment.row[name]), _block(moment))

    def _cue_cards(self, moment: GameMoment) -> list[Card]:
        """A masked cue has no caption, as its name could tell as much as its labels."""
        return [
            Card(self._face(name, moment), dim("" if name in self._faces.masked else _words(name)))
            for name, labels, _ in self._cues
            if labels
        ]

    def _action_cards(self, moment: GameMoment, is_answered: bool) -> list[Card]:
        cards = []
        for key, action in self._places(moment).items():
            if action is None:
                cards.append(Card(None, Span("")))
                continue
            is_chosen = is_answered and action == moment.row["action"]
            is_faded = is_answered and not is_chosen
            caption = Span(ARROW_SIGNS.get(key, key), "dim" if is_faded else "accent bold")
            face = self._faces.of("action", action, _block(moment))
            cards.append(Card(face, caption, key, is_chosen, is_faded))
        return cards

    def _stated(self, name: str, moment: GameMoment) -> Line:
        """Return a shown name and its value, as in "What the card won: 100"."""
        about = next(one.about for one in self._definition.shows if one.name == name)
        if self._definition.labels(name):
            face = self._face(name, moment)
            value = Span(face.name, f"{face.style} bold".strip())
        else:
            value = bold(amount(float(moment.row[name])))
        words = about.rstrip(".") or _words(name)
        return line(f"{words[:1].upper()}{words[1:]}: ", value)

    def _prompt(self, moment: GameMoment) -> Line:
        is_forced = len(self.choices(moment)) == 1
        return line("There is only one option this time. Take it." if is_forced else "Choose one.")

    def _outcome(self, moment: GameMoment) -> Lines:
        if moment.row["probe"]:
            return [line(dim("The result of this trial is not shown."))]
        width, _ = moment.size
        stated = [self._stated(one.name, moment) for one in self.results]
        return [[_verdict(moment)], *(stated if len(stated) <= 2 else _packed(stated, width - 2))]


def _verdict(moment: GameMoment) -> Span:
    """Return the reward in words. Only its sign has a colour: a 0 may be the best there is."""
    reward = float(moment.row["reward"])
    if reward > 0:
        return Span(f"▲ You win {amount(reward)}.", "good bold")
    if reward < 0:
        return Span(f"▼ You lose {amount(-reward)}.", "bad bold")
    return bold("You get 0.")


def _words(name: str) -> str:
    return name.replace("_", " ")


def _packed(entries: Lines, width: int) -> Lines:
    """Return the entries on as few lines as hold them."""
    lines: Lines = []
    gap = Span("    ")
    for entry in entries:
        if lines and length([*lines[-1], gap, *entry]) <= width:
            lines[-1] = [*lines[-1], gap, *entry]
        else:
            lines.append(entry)
    return lines

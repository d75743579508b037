"""A card shows one cue or one action. Cards are laid out here in rows that fit the screen."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from reward_lab.charts.text import Line, Lines, Span, line
from reward_lab.tui.app.drawing.text import centred, fitted, length, wrapped
from reward_lab.tui.course.games.faces import PICTURE_ROWS, Face

NARROWEST, WIDEST = 5, 24  # cells inside a card
PICTURE_CARD = 12
MOST_NAME_ROWS = 3
GAPS = (8, 4, 2, 1)  # between cards. The widest that fits is used
_FRAMES = {False: tuple("╭─╮│╰╯"), True: tuple("┏━┓┃┗┛")}  # by whether it is chosen


class Card(NamedTuple):
    """A card has a face, and a caption below it."""

    face: Face | None  # None leaves its place empty
    caption: Span
    key: str = ""  # what a click on it presses
    is_chosen: bool = False
    is_faded: bool = False


def card_rows(cards: Sequence[Card], like: Sequence[Face], width: int, large: bool) -> Lines:
    """Return the cards side by side, on as few rows as hold them.

    `like` has the longest faces that they could show, so that all trials have one size.
    Pictures are drawn only on `large` cards.
    """
    if not cards:
        return []
    has_pictures = large and any(face.picture for face in like)
    longest = max(length(line(face.name)) for face in like)
    longest = max(longest, *(length([card.caption]) for card in cards))
    inside = min(max(longest + 2, PICTURE_CARD if has_pictures else NARROWEST), WIDEST)
    inside = min(inside, max(width // len(cards) - 3, PICTURE_CARD))  # long names wrap
    name_rows = min(max(len(wrapped(face.name, inside)) for face in like), MOST_NAME_ROWS)
    height = name_rows + PICTURE_ROWS if has_pictures else name_rows + (2 if large else 0)

    rows = math.ceil(len(cards) / max(width // (inside + 3), 1))
    across = math.ceil(len(cards) / rows)
    gap = next((gap for gap in GAPS if across * (inside + 2 + gap) <= width), 1)
    drawn = [_drawn(card, inside, height, has_pictures) for card in cards]
    lines = []
    for first in range(0, len(cards), across):
        for leftmost, *others in zip(*drawn[first : first + across], strict=True):
            lines.append([*leftmost, *(span for x in others for span in line(" " * gap, *x))])
    return lines


def card_list(cards: Sequence[Card], width: int) -> Lines:
    """Return the cards as a table of plain entries, for when they are too many to draw."""
    entries = []
    for card in cards:
        name = card.face.name if card.face else ""
        style = f"{_style(card)} chosen" if card.is_chosen else _style(card)
        caption = card.caption._replace(key=card.key)
        entries.append(line(caption, Span(" ", key=card.key), Span(name, style, card.key)))
    each = min(max(map(length, entries), default=0) + 2, WIDEST + 2)
    across = max(width // each, 1)
    return [
        fitted(
            [span for one in entries[first : first + across] for span in fitted(one, each)],
            each * min(across, len(entries)),
        )
        for first in range(0, len(entries), across)
    ]


def _style(card: Card) -> str:
    return "dim" if card.is_faded or not card.face else f"{card.face.style} bold".strip()


def _drawn(card: Card, inside: int, height: int, has_pictures: bool) -> Lines:
    if card.face is None:
        return [line(" " * (inside + 2))] * (height + 3)
    picture = card.face.picture if has_pictures else ()
    names = [spans[-1].text for spans in wrapped(card.face.name, inside)]
    texts = [*picture, *names][:height]
    above = (height - len(texts)) // 2
    texts = [""] * above + texts + [""] * (height - len(texts) - above)
    top_left, rule, top_right, side, bottom_left, bottom_right = _FRAMES[card.is_chosen]
    edge = "dim" if card.is_faded else "bold"

    def middle(text: str) -> Line:
        content = fitted(centred([Span(text, _style(card))], inside), inside)
        return [Span(side, edge), *content, Span(side, edge)]

    lines = [
        [Span(top_left + rule * inside + top_right, edge)],
        *map(middle, texts),
        [Span(bottom_left + rule * inside + bottom_right, edge)],
        fitted(centred([card.caption], inside + 2), inside + 2),
    ]
    return [[span._replace(key=card.key) for span in spans] for spans in lines]

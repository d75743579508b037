"""This module reads which of a bandit's options each trial offers.

A file can say so by the options on the left and on the right, by a pair's name, or by a flag for
each option. The result is the field `offered`, which has a bit for each option.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reward_lab.engine.core.dataset import MAX_OFFERS, offered_actions
from reward_lab.engine.core.errors import counted, listed
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import natural_order
from reward_lab.engine.data.codes import count_codes, counted_from, positions_in, refuse_extra_codes
from reward_lab.engine.data.columns import Column, words_of
from reward_lab.engine.data.detectors.choices import forced_rows
from reward_lab.engine.data.order import place_in_run
from reward_lab.engine.data.table import TrialTable

SIDES = ("left", "right")
LAYOUT = (
    *(Column(side, asked=True, options=2, raw=True, about=f"the option on the {side}", hints=side)
      for side in SIDES),
    Column("pair", asked=True, options=2, raw=True, hints="pair cue context stim cond",
           about="which of several problems the trial is of"),
    *(Column(f"offered_{n}", (f"available_{n}", f"avail_{n}")) for n in range(MAX_OFFERS + 1)),
)  # fmt: skip
_KEYBOARD = "qazwsxedcrfvtgbyhnujmikolp"  # from left to right
_SIDE_WORDS = re.compile(r"(?:arrow)?(left|right)(?:arrow)?|^(l|r)$")


def column_per_arm(table: TrialTable, stem: str) -> list[str]:
    """Return the names of the table's columns such as `reward_0` and `reward_1`."""
    return [name for name in table.places if re.fullmatch(rf"{stem}_\d+", name)]


def named_sides(table: TrialTable) -> list[str]:
    return [side for side in SIDES if table.was_named(side)]


def shows_options(table: TrialTable) -> bool:
    """Return whether the file names the options on offer, so that they show how many there are."""
    return bool(named_sides(table)) or len(column_per_arm(table, "offered")) > 1


def with_options_shown(table: TrialTable) -> TrialTable:
    flags = column_per_arm(table, "offered")
    return _with_flags(table, flags) if len(flags) > 1 else _with_sides(table)


def _with_flags(table: TrialTable, flags: list[str]) -> TrialTable:
    codes = [name.removeprefix("offered_") for name in flags]
    offered = np.sum([table.flag(name).astype(np.int64) << n for n, name in enumerate(flags)], 0)
    chosen = count_codes(table, "action", table.answered).keys()
    if "action" in table.sheet.computed:
        codes = counted_from(0, len(flags))
    elif not chosen <= set(codes):  # the headings and the choices may count differently
        codes = counted_from(0 if "0" in chosen else 1, len(flags))
    action = np.where(table.answered, positions_in(table, "action", codes), -1)
    is_absent = (action < 0) | (offered >> np.maximum(action, 0) & 1 == 0)
    refuse_extra_codes(table, "action", table.answered, is_absent, "allowed is an option on offer")
    return replace(table, action_codes=codes).with_fields(action=action, offered=offered)


def _with_sides(table: TrialTable) -> TrialTable:
    """Make `action` one of the options shown. A trial that shows only one is forced."""
    answered, sides = table.answered, named_sides(table)
    names = sorted(options_shown(table), key=natural_order)
    shown = {side: _places_among(table, side, names) for side in sides}
    if len(sides) == 1:
        [(side, given)] = shown.items()
        table.refuse(answered & (given < 0), side, "an answered trial needs its options")
        table.refuse(given > 1, side, "with over two options, name both sides")
        names += ["the other"][: 2 - len(names)]
        shown[SIDES[1 - SIDES.index(side)]] = 1 - given
    left, right = shown["left"], shown["right"]
    chosen = _places_among(table, "action", names)
    if keys := side_codes(table):
        side_taken = positions_in(table, "action", keys)
        chosen = np.where(side_taken == 0, left, right)
        table = table.noting(
            "Sides", f"'{table.heading('action')}' is a side, and '{keys[0]}' is on the left"
        )
    not_shown = (chosen < 0) | ((chosen != left) & (chosen != right))
    refuse_extra_codes(
        table, "action", answered, not_shown, "allowed are two sides, or the options shown"
    )
    offers = [np.where(one >= 0, one, chosen) for one in (left, right)]
    return _with_offers(table, names, chosen, offers)


def options_shown(table: TrialTable) -> set[str]:
    sides = named_sides(table)
    return {name for side in sides for name in count_codes(table, side, table.answered)}


def side_codes(table: TrialTable) -> list[str]:
    """Return the codes for left and for right, or nothing if the choices name the options.

    If the file has only one code, and that does not show its side, the result is that code alone.
    """
    responses = sorted(count_codes(table, "action", table.answered), key=_left_to_right)
    shown = options_shown(table)
    if "action" in table.sheet.computed:
        return ["0", "1"] if set(responses) <= {"0", "1"} else []
    names_the_options = set(responses) <= shown and not any(map(str.isdigit, responses))
    if len(responses) > 2 or (names_the_options and not set(responses) <= set(SIDES)):
        return []
    if set(responses) <= {"0", "1"} and "left" in words_of(table.heading("action")):
        return ["1", "0"]  # such as chose_left
    if len(responses) != 1 or responses == ["1"]:
        return responses
    [code] = responses
    is_right = code == "2" or _left_to_right(code)[0] > len(_KEYBOARD) / 2
    return ["another code", code] if is_right else [code, "another code"]


def _left_to_right(response: str) -> tuple[int, object]:
    """Return a key that sorts sides and letters from left to right, and numbers by their size."""
    place = _KEYBOARD.find(response) if len(response) == 1 and response.isalpha() else 0
    if word := _SIDE_WORDS.search(response):
        place = 0 if (word[1] or word[2]).startswith("l") else len(_KEYBOARD)
    return place, natural_order(response)


def _places_among(table: TrialTable, name: str, names: Sequence[str]) -> Array:
    """Return each cell's place among the names, or −1. There may be too many for a single byte."""
    places = {text: place for place, text in enumerate(names)}
    by_label = np.array([*(places.get(label, -1) for label in table.labels[name]), -1])
    return np.asarray(by_label[table[name]])


def with_pairs(table: TrialTable) -> TrialTable:
    """Give each pair arms of its own. So far, the arms are the codes of the choices."""
    answered, action, codes = table.answered, table.fields["action"], table.action_codes
    table.refuse(answered & table.empty("pair"), "pair", "an answered trial needs one")
    pairs = sorted(count_codes(table, "pair", answered), key=natural_order)
    pair = _places_among(table, "pair", pairs)
    is_used = np.zeros((len(pairs), len(codes)), bool)
    is_used[pair[answered], action[answered]] = True
    size = max(len(codes), 2)
    if len(pairs) > 1 and len(codes) > 2 and (is_used.sum(axis=0) <= 1).all():
        # No two pairs share a code, so each pair's codes are numbered from the first.
        action, size = is_used.cumsum(axis=1)[pair, action] - 1, max(is_used.sum(axis=1).max(), 2)
    names = [f"{name}/{arm + 1}" for name in pairs for arm in range(size)]
    offers = [np.where(pair >= 0, pair * size + arm, -1) for arm in range(size)]
    return _with_offers(table, names, pair * size + action, offers)


def _with_offers(
    table: TrialTable, names: Sequence[str], chosen: Array, offers: Sequence[Array]
) -> TrialTable:
    """Return the table with these options. `chosen` and each of `offers` are places in `names`."""
    answered = table.answered
    places = np.where(answered, np.array([chosen, *offers]), -1)
    text = (
        f"each trial offers some of {counted(len(names), 'option')}. Actions 0, 1, … (A, B, … on "
        f"screen) are {listed(names, 12)}"
    )
    if len(names) > MAX_OFFERS:  # then each problem has numbers of its own
        keys = (np.cumsum(table.problem_begins()) * len(names) + places)[:, answered]
        options, option = np.unique(keys, return_inverse=True)
        places[:, answered] = place_in_run(options // len(names))[option].reshape(keys.shape)
        table.refuse(
            places.max(axis=0) >= MAX_OFFERS,
            "action",
            f"this person has met more than the limit of {MAX_OFFERS} options since their learning "
            "last started afresh. If each block has new ones, use --set restart=block",
        )
        names = counted_from(1, places.max() + 1)
        text += ", which are numbered anew at each restart"
    bits = np.where(answered, np.int64(1) << np.maximum(places[1:], 0), 0)
    table = replace(table, action_codes=names).noting("Offers", text)
    return table.with_fields(action=places[0], offered=np.bitwise_or.reduce(bits))


def spread_over_offers(table: TrialTable, values: Array) -> Array | None:
    """Return a cell for each option, from a column for each option or for each one on offer.

    An option that is not on offer gets the mean of those that are. So the best and the mean of all
    the cells are those of the offers.
    """
    count = len(table.action_codes)
    is_offered = offered_actions(table.fields, count)
    sizes = is_offered.sum(axis=1, keepdims=True)
    if values.shape[1] != count:
        if (sizes[table.answered] != values.shape[1]).any():
            return None
        values = np.take_along_axis(values, np.maximum(is_offered.cumsum(axis=1) - 1, 0), axis=1)
    mean = np.sum(values, axis=1, where=is_offered, keepdims=True) / np.maximum(sizes, 1)
    best = np.max(values, axis=1, where=is_offered, initial=-np.inf, keepdims=True)
    return np.where(is_offered, values, np.where(sizes > 0, np.minimum(mean, best), np.nan))


def with_forced_trials(table: TrialTable) -> TrialTable:
    """Offer only the chosen arm on the trials that a column calls forced, and mark all such."""
    if table.was_named("forced"):
        heading, cells = table.heading("forced"), table.as_written("forced")
        is_forced = forced_rows(heading, cells, is_named=True) & table.answered
        if not is_forced.any():
            table.flag("forced")  # this refuses any value but 0 and 1
        every_arm = np.int64(2 ** max(len(table.action_codes), 2) - 1)
        only_chosen = np.int64(1) << np.maximum(table.fields["action"], 0).astype(np.int64)
        offered = np.where(is_forced, only_chosen, table.fields.get("offered", every_arm))
        table = table.with_fields(offered=offered)
    if "offered" not in table.fields:
        return table
    offered = table.fields["offered"]
    is_forced = table.answered & (offered & (offered - 1) == 0)  # it has only one bit
    if is_forced.any():
        text = f"{is_forced.sum():,} offer one option, so are learned from but not scored"
        table = table.noting("Forced trials", text)
    return table.with_fields(forced=is_forced)

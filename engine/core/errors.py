"""This module defines the one error that users see, and the wording that its messages share."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

LONGEST_VALUE_SHOWN = 60  # characters
LONGEST_NAME_COMPARED = 200  # as the time to compare grows with the square of the length


class InputError(ValueError):
    """Something the user gave cannot be used. The message says where, what and what is allowed."""

    def at(self, place: object) -> "InputError":
        """Return the same error with a file, a key or an option in front of it."""
        return InputError(f"{place}: {self}")


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file, key or option in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise error.at(place) from None


def unknown(kind: str, found: object, allowed: Iterable[str], most: int = 20) -> InputError:
    """Return the error for a name that does not exist, with the nearest one that does."""
    names = list(allowed)
    close = nearest(str(found), names)
    hint = f" Did you mean '{close}'?" if close else ""
    choices = f"Allowed: {listed(names, most)}." if names else "There are none."
    return InputError(f"unknown {kind} {shown(found)}.{hint} {choices}")


def nearest(found: str, names: Iterable[str], cutoff: float = 0.5) -> str:
    """Return the name that was probably meant, in any letter case, or "" if none is near."""
    by_lower = {name.lower(): name for name in names}
    typed = found[:LONGEST_NAME_COMPARED].lower()
    close = difflib.get_close_matches(typed, by_lower, n=1, cutoff=cutoff)
    return by_lower[close[0]] if close else ""


def shown(value: object) -> str:
    """Return a user's value, quoted and cut to a length that fits in a message."""
    text = repr(value)
    if len(text) <= LONGEST_VALUE_SHOWN:
        return text
    return text[: LONGEST_VALUE_SHOWN - len("...")] + "..."


def listed(names: Iterable[str], most: int = 8) -> str:
    """Return the first names with commas between them, and say how many more there are."""
    items = list(names)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return words such as "1 trial" or "1,200 trials"."""
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"

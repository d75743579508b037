"""The one error that users see, and the wording that its messages share."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something the user gave cannot be used. The message says where, what and what is allowed."""

    def at(self, place: object) -> "InputError":
        return InputError(f"{place}: {self}")


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file, key or option in front of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise error.at(place) from None


def unknown(kind: str, found: object, allowed: Iterable[str], most: int = 20) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = list(allowed)
    close = nearest(str(found), names)
    hint = f" Did you mean '{close}'?" if close else ""
    choices = f"Allowed: {listed(names, most)}." if names else "There are none."
    return InputError(f"unknown {kind} {shown(found)}.{hint} {choices}")


def nearest(found: str, names: Iterable[str], cutoff: float = 0.5) -> str:
    """The name most like it, in any letter case, if one is near enough to be what was meant."""
    by_lower = {name.lower(): name for name in names}
    close = difflib.get_close_matches(found[:200].lower(), by_lower, n=1, cutoff=cutoff)
    return by_lower[close[0]] if close else ""


def shown(value: object) -> str:
    """A user's value, quoted and cut to a length that fits in a message."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def listed(names: Iterable[str], most: int = 8) -> str:
    items = list(names)
    rest = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + rest


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"

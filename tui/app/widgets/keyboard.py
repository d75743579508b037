"""Key presses under the kitty keyboard protocol, turned into those of an ordinary terminal.

Textual switches that protocol on. The terminal then tells Shift-Backspace from Backspace and the
keypad's + from the other one, and it reports Shift itself as a key. No widget expects any of
these, so every press goes through `ordinary_key` before a screen or a text field sees it.
"""

import string

from textual.binding import Binding
from textual.events import Key

KEYPAD_CHARACTERS = {
    "add": "+",
    "subtract": "-",
    "multiply": "*",
    "divide": "/",
    "decimal": ".",
    "separator": ",",
    "equal": "=",
}
# Shift changes nothing about these keys. With Tab and the cursor keys, it does.
SAME_WITH_SHIFT = {"backspace", "delete", "enter", "space", "escape"}
# An ordinary terminal sends nothing when one of these is pressed alone.
SILENT_KEYS = {"caps_lock", "num_lock", "scroll_lock", "iso_level3_shift", "iso_level5_shift"} | {
    f"{side}_{modifier}"
    for side in ("left", "right")
    for modifier in ("shift", "control", "alt", "super", "hyper", "meta")
}


def key_event(key: str) -> Key:
    """Return the event for a key that is given as a character or by Textual's name for it."""
    if key in ("space", " "):
        return Key("space", " ")
    if key == ",":  # a binding would read it as a list of keys
        return Key("comma", ",")
    (binding,) = Binding.make_bindings([(key, "")])
    return Key(binding.key, key if len(key) == 1 else None)


def ordinary_key(event: Key) -> Key | None:
    """Return what an ordinary terminal sends for this press, or None if it sends nothing."""
    key = event.key.removeprefix("shift+")
    has_shift = key != event.key
    if key in SILENT_KEYS:
        return None
    if key in KEYPAD_CHARACTERS:
        # The terminal's own text comes first: in some countries the decimal key types a comma.
        return key_event(event.character or KEYPAD_CHARACTERS[key])
    if has_shift and key in SAME_WITH_SHIFT:
        return key_event(key)
    if has_shift and len(key) == 1 and key in string.ascii_lowercase:
        return key_event(key.upper())
    if key == "space" and event.character is None:  # the terminal sent no text with it
        return key_event(key)
    return event

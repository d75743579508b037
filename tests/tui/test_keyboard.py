"""Every text input takes the keys as a terminal sends them under the kitty keyboard protocol.

The codes are those of the protocol's table of functional keys. After a key's number comes 1 plus
its modifiers (Shift is 1, and Num Lock 128), and then any text that it types.
"""

import pytest
from driving import lab
from textual._xterm_parser import XTermParser

from reward_lab.tui.app.widgets.keyboard import ordinary_key

SHIFT = "\x1b[57441;2u"
SHIFT_BACKSPACE = "\x1b[127;2u"
SHIFT_DELETE = "\x1b[3;2~"
SHIFT_ENTER = "\x1b[13;2u"
SHIFT_SPACE = "\x1b[32;2u"
LEFT = "\x1b[D"
KEYPAD_ENTER = "\x1b[57414u"
KEYPAD_NUMBERS = dict(zip("0123456789./*-+", range(57399, 57414), strict=True)) | {"=": 57415}


def keypad(text):
    """Return the keypad's codes for this text, from a terminal that sends no text with them."""
    return "".join(f"\x1b[{KEYPAD_NUMBERS[character]};129u" for character in text)


def key_events(codes):
    return list(XTermParser().feed(codes))


async def send(user, *codes):
    for event in key_events("".join(codes)):
        user.app.post_message(event)
    await user.settle()


@pytest.mark.parametrize(
    ("codes", "key", "character"),
    [
        ("\x1b[57413;129;43u", "plus", "+"),
        ("\x1b[57413;2u", "plus", "+"),
        ("\x1b[57409;129;44u", "comma", ","),  # the decimal key of a German keypad
        ("\x1b[32;2;32u", "space", " "),
        ("\x1b[32u", "space", " "),
        ("\x1b[110;2u", "N", "N"),
        ("\x1b[9;2u", "shift+tab", None),
        ("\x1b[1;2D", "shift+left", None),
        ("\x1b[122;5u", "ctrl+z", None),
    ],
)
def test_a_key_is_what_an_ordinary_terminal_sends(codes, key, character):
    (event,) = map(ordinary_key, key_events(codes))
    assert (event.key, event.character) == (key, character)


def test_shift_alone_is_no_key():
    assert [ordinary_key(event) for event in key_events(SHIFT)] == [None]


async def test_the_editor_takes_shifted_keys_and_the_keypad():
    async with lab("bandit") as user:
        await user.press("=")
        await send(user, SHIFT, SHIFT_ENTER, "QQ", SHIFT_BACKSPACE, SHIFT_SPACE)
        await send(user, keypad("*=0.123/456+789-1"), "x", LEFT, SHIFT_DELETE, KEYPAD_ENTER, "#")
        assert user.lab.editor.texts["trial"].endswith("\nQ *=0.123/456+789-1\n#")


async def test_a_prompt_the_finder_and_the_palette_take_them_too():
    async with lab() as user:
        await send(user, KEYPAD_ENTER, keypad("0.359"), SHIFT_BACKSPACE, "x", LEFT, SHIFT_DELETE)
        await send(user, SHIFT_ENTER)
        assert user.values["wm.alpha_pos"] == 0.35
        await send(user, ":", "randomx", SHIFT_BACKSPACE, SHIFT_SPACE, "draws")
        await user.until("new random draws")
        await send(user, SHIFT_ENTER)
        await user.until("seed 2")
        await send(user, "o", "two", keypad("-"), "stepx", SHIFT_BACKSPACE, KEYPAD_ENTER)
        assert user.state.task.name == "two-step"

"""Command lines that a shell, and then our own parser, read as they were meant."""

import shlex
from collections.abc import Sequence


def option(name: str, value: str) -> list[str]:
    """A value that starts with a dash would pass for an option, unless it is attached."""
    return [f"{name}={value}"] if value.startswith("-") else [name, value]


def path_word(path: object) -> str:
    return f"./{path}" if str(path).startswith("-") else str(path)


def continued(command: str, width: int) -> list[str]:
    """Rows that end in a backslash, never inside quotes."""
    rows = [""]
    words = shlex.split(command)
    for word, following in zip(words, [*words[1:], ""], strict=True):
        pair = f"{word} {shlex.quote(following)}"
        is_option = word.startswith("--") and not following.startswith("--")
        if is_option and rows[-1] and len(pair) <= width - 2 < len(f"{rows[-1]} {pair}"):
            rows[-1] += " \\"  # an option stays with its value
            rows.append("")
        for place, piece in enumerate(_pieces(word, width - 2)):
            gap = " " if rows[-1] and not place else ""
            if rows[-1] and len(rows[-1] + gap + piece) > width - 2:
                rows[-1] += f"{gap}\\"
                rows.append(piece)
            else:
                rows[-1] += gap + piece
    return rows


def _pieces(word: str, width: int) -> Sequence[str]:
    """Quoted parts that fit, which the shell joins again."""
    if len(shlex.quote(word)) <= width or len(word) < 2:
        return [shlex.quote(word)]
    half = len(word) // 2
    return [*_pieces(word[:half], width), *_pieces(word[half:], width)]

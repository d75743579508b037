"""Writing command lines so that a shell, and then our own parser, read them as they were meant."""

import shlex

CONTINUATION = " \\"


def option(name: str, value: str) -> list[str]:
    """Return an option's words. A value that starts with a dash is attached to the name."""
    return [f"{name}={value}"] if value.startswith("-") else [name, value]


def path_word(path: object) -> str:
    """Return a path in a form that cannot be taken for an option."""
    return f"./{path}" if str(path).startswith("-") else str(path)


def continued(command: str, width: int) -> list[str]:
    """Break a command into rows that end in a backslash. No break falls inside quotation marks."""
    room = width - len(CONTINUATION)
    words, rows = shlex.split(command), [""]
    for word, following in zip(words, [*words[1:], ""], strict=True):
        with_value = f"{word} {shlex.quote(following)}"
        has_value = word.startswith("--") and not following.startswith("--")
        fits_only_alone = len(with_value) <= room < len(f"{rows[-1]} {with_value}")
        if has_value and rows[-1] and fits_only_alone:  # an option stays with its value
            rows[-1] += CONTINUATION
            rows.append("")
        for index, piece in enumerate(_quoted_pieces(word, room)):
            space = " " if rows[-1] and index == 0 else ""
            if rows[-1] and len(rows[-1] + space + piece) > room:
                rows[-1] += f"{space}\\"
                rows.append(piece)
            else:
                rows[-1] += space + piece
    return rows


def _quoted_pieces(word: str, width: int) -> list[str]:
    """Halve a word until each quoted piece fits. The shell joins the pieces again."""
    if len(shlex.quote(word)) <= width or len(word) < 2:
        return [shlex.quote(word)]
    half = len(word) // 2
    return [*_quoted_pieces(word[:half], width), *_quoted_pieces(word[half:], width)]

"""This module finds the dates in sessions' labels and in files' names. pandas parses them."""

import re
from collections.abc import Sequence

from reward_lab.engine.data.recipe import DAY_FIRST, MONTH_FIRST, Recipe

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_GAP = r"[-_./ ]"
DATE = re.compile(
    rf"""(?<![0-9])(?P<date>
        (?:19|20)\d\d {_GAP} (?:\d\d?|{_MONTH}) {_GAP} \d\d?
      | 20\d\d (?:0[1-9]|1[0-2]) [0-3]\d
      | (?P<first>[0-3]?\d) (?P<gap>{_GAP})? (?P<second>[0-3]\d|(?(gap)\d|(?!)))
        (?P<year>(?(gap)(?:{_GAP}(?:19|20)|[/.])|(?<=\d{{4}})20) \d\d)
      | \d\d? {_GAP}? {_MONTH} {_GAP}? (?:19|20)?\d\d
      | (?<![a-z]) {_MONTH} {_GAP}? \d\d? ,? {_GAP} (?:19|20)\d\d
    )(?![0-9])
    (?: [-_ T] (?P<hour>[01]?\d|2[0-3]) [h:._-]? (?P<minute>[0-5]\d) (?:[:.]\d+)* (?![0-9])
        (?P<half>[ ]?[ap]m)? )?""",
    re.I | re.VERBOSE,
)
MONTHS = 12


def readings_of(texts: Sequence[str], recipe: Recipe) -> dict[str, list[float]]:
    """Return each text's time under each way of writing dates that fits them all.

    The result is empty unless every text holds a date. The recipe may allow only one way.
    """
    matches = [match for text in texts if (match := DATE.search(text))]
    if not matches or len(matches) < len(texts):
        return {}
    given = [way for way in recipe.codes.get("session", ()) if way in (DAY_FIRST, MONTH_FIRST)]
    readings = {}
    for way in given[-1:] or (DAY_FIRST, MONTH_FIRST):
        month = "second" if way == DAY_FIRST else "first"
        if all(int(match[month] or 0) <= MONTHS for match in matches):
            try:
                readings[way] = [_seconds(match, way == DAY_FIRST) for match in matches]
            except ValueError:  # such as 31 February
                continue
    return readings


def _seconds(match: re.Match[str], day_first: bool) -> float:
    import pandas as pd

    text = re.sub(_GAP, "-", match["date"].replace(",", ""))
    if match["first"]:
        text = f"{match['first']}-{match['second']}-{match['year'].lstrip('-_./ ')}"
    if match["hour"]:
        text += f" {match['hour']}:{match['minute']}{match['half'] or ''}"
    when = pd.to_datetime(text, dayfirst=day_first and bool(match["first"]), format="mixed")
    return float(when.timestamp())

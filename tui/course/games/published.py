"""Where published people stand on each contrast: quantiles over people, and nobody's own data.

The two-step tasks use each person's first 80 trials and the bandit 60, as many as a game has, so
that the spread holds as much luck as a player's score does.
"""

from typing import NamedTuple

QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)


class Published(NamedTuple):
    credit: str
    quantiles: dict[str, tuple[float, float, float, float, float]]


PUBLISHED = {
    "two-step": Published(
        "24 adults, Smid et al. 2022",
        {
            "same_start": (0.28, 0.32, 0.42, 0.55, 0.64),
            "different_start": (0.12, 0.25, 0.33, 0.44, 0.61),
        },
    ),
    "daw": Published(
        "90 people, Kool et al. 2016",
        {"reward": (-0.03, 0.02, 0.1, 0.18, 0.26), "planning": (-0.05, 0.01, 0.08, 0.19, 0.26)},
    ),
    "bandit": Published(
        "44 people with two arms, Gershman 2018", {"win_stay": (0.24, 0.3, 0.45, 0.62, 0.71)}
    ),
    "set-size": Published(
        "79 people, Collins & Frank 2012",
        {"set_size": (0.09, 0.15, 0.22, 0.29, 0.36), "repeats": (0.16, 0.23, 0.38, 0.47, 0.57)},
    ),
}

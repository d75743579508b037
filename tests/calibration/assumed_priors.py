"""Print how well a weight of any size is recovered when its file states no bounds and no prior.

With a gain of 1 the weight multiplies the rewards themselves, so some choices are random and some
certain. With the other gain they are informative whatever the weight.
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

import numpy as np
from known_weights import learner_text, simulate

from reward_lab import api

WEIGHTS = (0.001, -0.001, 1, -1, 50, -50, 1000, -1000)
PAYOUTS = (1, 400)


def main(folder: Path) -> None:
    print("    true  payout     gain  median ML       MAP   group's centre (95%)     CPU s")
    for seed, (weight, payout) in enumerate(itertools.product(WEIGHTS, PAYOUTS)):
        for gain in 3 / abs(weight) / payout, 1.0:
            began, file = time.process_time(), folder / "mine.toml"
            file.write_text(learner_text(gain))
            data, _ = simulate(weight, payout, gain, seed=seed)
            alone = api.fit("bandit", data, learner=file)
            with_prior = api.fit("bandit", data, learner=file, prior=True)
            group = api.fit_group("bandit", data, learner=file, minutes=0.1)
            centre = group.summary.set_index(["parameter", "term"]).loc["w", "centre"]
            print(
                f"{weight:8g}{payout:8g}{gain:9.2g}{np.median(alone.w):11.3g}"
                f"{np.median(with_prior.w):10.3g}{centre['mean']:10.3g} ({centre.low:.3g} to "
                f"{centre.high:.3g}){time.process_time() - began:6.1f}",
                "" if centre.low <= weight <= centre.high else "missed",
                "" if group.converged else "not converged",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))

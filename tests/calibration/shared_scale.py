"""Print how often two groups are said to be on different reward scales, by a known truth.

Run it with: python tests/calibration/shared_scale.py
"""

import sys
from pathlib import Path

import numpy as np

from reward_lab.engine.core.dataset import Dataset, Scale, record
from reward_lab.engine.data.questions import DataQuestion
from reward_lab.engine.data.scales import require_shared_scale

sys.path.insert(0, str(Path(__file__).parents[1]))
from known_bandits import distant_points, points, q_learners, rare_losses, wins

STUDIES, TRIALS = 50, 100
# How the arms pay, a good learner's inverse temperature, and where values start.
DESIGNS = [(wins, 20, 0.5), (points, 0.5, 50), (distant_points, 0.3, 50), (rare_losses, 0.1, 0)]


def is_asked(first, second, people):
    rows = np.zeros(2 * people * TRIALS, record(reward="f8"))
    rows["reward"] = np.concatenate([first, second])
    starts = np.arange(2 * people + 1) * TRIALS
    data = Dataset(rows, starts, [str(person) for person in range(2 * people)], Scale())
    groups = {"a": np.arange(people), "b": np.arange(people, 2 * people)}
    try:
        require_shared_scale(data, "group", groups)
    except DataQuestion:
        return True
    return False


def main():
    print("rewards, people: good against random | same pay | pay doubled | losses doubled")
    for pay, beta, start in DESIGNS:
        for people in 3, 10, 50:
            asked = []
            for study in range(STUDIES):
                good, other, guessing = (
                    q_learners(pay, people, TRIALS, beta=b, start=start, seed=(study, n)).reward
                    for n, b in enumerate((beta, beta, 0))
                )
                seconds = guessing, other, 2 * other, 2 * other - other.max()
                asked.append([is_asked(good, second, people) for second in seconds])
            shares = " | ".join(f"{share:.0%}" for share in np.mean(asked, axis=0))
            print(f"{pay.__name__}, {people}: {shares}")


if __name__ == "__main__":
    main()

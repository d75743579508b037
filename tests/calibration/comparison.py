"""How often does a comparison name a wrong winner? Give the number of studies, 20 by default."""

import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from known_models import TRUTHS, compared

from reward_lab.engine.inference.comparison import short_verdict

if __name__ == "__main__":
    studies = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    for people in [int(count) for count in sys.argv[2:]] or (8, 40, 150):
        for name, truth in TRUTHS.items():
            verdicts = Counter(
                short_verdict(compared(name, people, seed)) for seed in range(studies)
            )
            winners = sum(count for text, count in verdicts.items() if text.endswith(" wins"))
            wrong = winners - verdicts[f"{truth.winner} wins"]
            print(
                f"{name}, {people} people: {wrong} wrong of {studies}.", dict(verdicts), flush=True
            )

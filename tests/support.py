"""What tests in several folders need."""

import io
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).with_name("reward-lab"))
SHARED = ROOT.parent / "shared"

needs_real_data = pytest.mark.skipif(
    not (SHARED / "data").is_dir(), reason="the published data sets are not beside the checkout"
)

# Three trials whose arithmetic is short enough to do by hand, and a second person.
CLEAN = """\
participant,trial,s1,stimuli_first,action,s2,reward
007,0,0,0,1,0,0.7
007,1,1,1,0,1,0.2
007,2,0,0,0,1,0.4
Zoë,0,1,0,0,1,1
Zoë,1,0,1,,,
Zoë,2,1,1,1,0,0.25
"""


def write(name, text, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def frame(csv_text):
    return pd.read_csv(io.StringIO(csv_text), dtype={"participant": str})

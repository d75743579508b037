"""What tests in several folders need."""

import io
import subprocess
import sys
import sysconfig
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
COMMAND = str(Path(sys.executable).with_name("reward-lab"))
LAUNCH = "import sys; from reward_lab.tui.cli import main; sys.exit(main())"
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


def python_for(user):
    """This version of Python, from somewhere that the user can reach."""
    for python in sys.executable, f"/usr/bin/python3.{sys.version_info.minor}":
        try:
            check = [
                python,
                "-S",
                "-c",
                f"import os; os.listdir({sysconfig.get_path('purelib')!r})",
            ]
            if subprocess.run(check, user=user, cwd="/", capture_output=True).returncode == 0:
                return python
        except OSError:
            continue
    return pytest.skip("an unprivileged user cannot reach this Python")

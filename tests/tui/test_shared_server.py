"""One install, many people."""

import os
import re
import resource
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from driving import ARROWS, CHART, Terminal, megabytes
from support import COMMAND, LAUNCH, frame, python_for

import reward_lab.engine
from reward_lab.engine.core.files import private_folder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
NOBODY = 65534
# Enough trials to be compiled, in the kernel that compiles fastest.
COMPILED_RUN = ["run", "step", "--agents", "100000", "--summary", "--format", "csv"]


@pytest.fixture
def install():
    """A copy of the package that anyone may read, and the environment that uses it."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        root.chmod(0o755)
        for part in "api", "engine", "scenarios", "charts", "tui":
            source = Path(reward_lab.engine.__file__).parent.with_name(part)
            shutil.copytree(
                source, root / "reward_lab" / part, ignore=shutil.ignore_patterns("__pycache__")
            )
        yield root, {"PYTHONPATH": f"{root}:{sysconfig.get_path('purelib')}", "LC_ALL": "C.UTF-8"}


def final_rl(command, **options):
    process = subprocess.run([*command, *COMPILED_RUN], capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stderr
    return frame(process.stdout).set_index("measure")["mean"]["rl_final_value"]


@pytest.mark.parametrize("home", ["/nonexistent", "read-only"])
def test_unprivileged_with_a_read_only_install_and_no_usable_home(install, home):
    root, env = install
    user = NOBODY if os.getuid() == 0 else None
    command, env = [python_for(user), "-S", "-c", LAUNCH], {**env, "HOME": str(root / home)}
    (root / "read-only").mkdir()
    before = set(root.rglob("*"))
    subprocess.run(["chmod", "-R", "a+rX,a-w", root], check=True)
    assert final_rl(command, env=env, user=user, cwd=root) < 1e-4
    env |= {"XDG_STATE_HOME": None, "XDG_CACHE_HOME": None}
    with Terminal(command, env=env, user=user, cwd=root) as terminal:
        terminal.until(CHART)
        terminal.send("\r" + ARROWS["right"] + "s\r")
        terminal.until("cannot be written")
        terminal.send("\x03")
        assert terminal.status() == 0
    assert set(root.rglob("*")) == before


def test_a_full_disk(tmp_path):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    env = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    assert final_rl([COMMAND], env=env, preexec_fn=no_room) < 1e-4
    failed = subprocess.run(
        [COMMAND, "run", "step", "-o", "a.csv"], env=env, preexec_fn=no_room, capture_output=True
    )
    assert failed.returncode == 2
    assert b"a.csv: cannot be written" in failed.stderr
    assert not Path("a.csv").exists()
    with Path("/dev/full").open("w") as full:
        failed = subprocess.run([COMMAND, "run", "step"], stdout=full, stderr=subprocess.PIPE)
    assert failed.returncode == 2
    assert failed.stderr == b"reward-lab: the output: No space left on device.\n"


def test_neither_an_upgrade_nor_damage_runs_a_stale_cache(install, tmp_path):
    root, env = install
    command, env = [sys.executable, "-S", "-c", LAUNCH], {**env, "HOME": str(tmp_path)}
    assert final_rl(command, env=env) < 1e-4
    cached = list(tmp_path.rglob("*.kernel"))
    assert cached
    assert not list(root.rglob("*.kernel"))
    cached[0].write_bytes(b"")
    assert final_rl(command, env=env) < 1e-4
    part = root / "reward_lab/engine/equations/emit.py"  # not the file that the kernel is in
    right = part.read_text()
    part.write_text(right.replace('"add": "fadd"', '"add": "fmul"'))
    assert final_rl(command, env=env) == 0
    part.write_text(right)
    learner = root / "reward_lab/scenarios/learners/builtin/rl.toml"
    learner.write_text(learner.read_text().replace("x += rate * (reward - x)", "x = 0.75"))
    assert final_rl(command, env=env) == 0.75


def test_no_folder_that_others_can_change_is_trusted(tmp_path):
    assert private_folder(tmp_path / "new" / "own").stat().st_mode & 0o777 == 0o700
    Path("open").mkdir()
    Path("open").chmod(0o777)
    Path("link").symlink_to("open")
    for folder in "open", "open/inside", "link/inside":
        assert private_folder(tmp_path / folder) is None
    assert private_folder(Path("~/no-home")) is None
    if os.getuid() == 0:
        Path("theirs").mkdir(0o700)
        os.chown("theirs", NOBODY, NOBODY)
        assert private_folder(tmp_path / "theirs" / "inside") is None


def test_thirty_first_launches_at_once(tmp_path):
    with ExitStack() as stack:
        env = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        terminals = [
            stack.enter_context(Terminal([COMMAND, "two-step"], env=env)) for _ in range(30)
        ]
        for terminal in terminals:
            terminal.until(CHART)
        assert all(terminal.process.poll() is None for terminal in terminals)


def test_memory_of_the_rules_screen_and_of_a_fit():
    with Terminal([COMMAND]) as terminal:
        terminal.until(CHART)
        assert megabytes(terminal.process.pid) < 120
    subprocess.run(
        [COMMAND, "recover", "two-step", "--agents", "3"], capture_output=True, check=True
    )
    with Terminal([COMMAND, "two-step"]) as terminal:
        terminal.until(CHART)
        terminal.send("f")
        terminal.until("Profile")
        assert megabytes(terminal.process.pid) < 300


def test_a_hundred_thousand_agents_fit_in_400_megabytes():
    peak = (
        f"{LAUNCH.removesuffix('sys.exit(main())')}main(); print(open('/proc/self/status').read())"
    )
    words = ["run", "two-step", "--agents", "100000"]
    out = subprocess.run(
        [sys.executable, "-c", peak, *words], capture_output=True, text=True
    ).stdout
    assert "100,000 agents" in out
    assert int(re.search(r"VmHWM:\s*(\d+) kB", out)[1]) < 400_000 / 1.024

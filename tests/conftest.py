import os

import pytest
from hypothesis import HealthCheck, settings

from reward_lab.tui.cli import main

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def shared_compile_cache(tmp_path_factory):
    """Fresh for each run of the suite, and shared by its processes."""
    base = tmp_path_factory.getbasetemp()
    root = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ["XDG_CACHE_HOME"] = str(root / "cache")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr("reward_lab.tui.cli.output.locale_is_unicode", lambda: True)


@pytest.fixture
def cli(capsys):
    """Run a command line. Returns its exit status, standard output and standard error."""

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        return status, *capsys.readouterr()

    return run

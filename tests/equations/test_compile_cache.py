"""Machine code on disk is verified before it runs, and replaced if it is damaged."""

import os
import subprocess
import sys
import time

import pytest
from support import write

from reward_lab.engine.core import jit


def double(x):
    return 2 * x


def triple(x):
    return 3 * x


def call_afresh(function, argument=21):
    """Return the result, as a new process would get it, and whether it came from the cache."""
    kernel = jit.Kernel(function)
    return kernel(argument), bool(kernel._compiled.stats.cache_hits)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "cache_folder", lambda: tmp_path)
    return tmp_path


def with_bit_flipped(content, place):
    return content[:place] + bytes([content[place] ^ 4]) + content[place + 1 :]


DAMAGE = {
    "emptied": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "a bit of the checksum": lambda content: with_bit_flipped(content, 3),
    "a bit of the code": lambda content: with_bit_flipped(content, len(content) // 4),
    "a block of zeros": lambda content: content[:500] + bytes(512) + content[1012:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_compiled_again_and_only_once(folder, damage):
    assert call_afresh(double) == (42, False)
    (file,) = folder.glob("*.kernel")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert call_afresh(double) == (42, False)
    assert call_afresh(double) == (42, True)


def test_sound_code_under_the_wrong_name_is_not_run(folder):
    call_afresh(double)
    call_afresh(triple)
    (of_double,), (of_triple,) = folder.glob("double*"), folder.glob("triple*")
    of_double.write_bytes(of_triple.read_bytes())
    assert call_afresh(double) == (42, False)


def test_processes_that_fill_the_cache_at_once_each_leave_their_own_code(tmp_path):
    script = write(
        "kernel.py",
        "import sys\n"
        "from reward_lab.engine.core.jit import Kernel\n"
        "kernel = Kernel(lambda x: 2 * x)\n"
        "print([kernel(x) for x in eval(sys.argv[1])], len(kernel._compiled.stats.cache_hits))\n",
    )
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}

    def start(numbers):
        command = [sys.executable, script, numbers]
        return subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)

    first, second = start("21, 0.25"), start("0.25, 21")
    assert first.communicate()[0].startswith("[42, 0.5]")
    assert second.communicate()[0].startswith("[0.5, 42]")
    assert start("21, 0.25").communicate()[0] == "[42, 0.5] 2\n"
    assert [file.suffix for file in tmp_path.glob("cache/*/*/*")] == [".kernel", ".kernel"]


def test_old_compiled_code_is_pruned(tmp_path, monkeypatch):
    old, recent, own = (tmp_path / (digit * 20) for digit in "abc")
    for days, folder in (8, old), (6, recent), (9, own):
        write(folder / "tally.kernel", "")
        os.utime(folder, (time.time() - days * 86_400,) * 2)
    for number in range(3):
        os.utime(write(own / f"learner_{number}.kernel", ""), (number, number))
    monkeypatch.setattr(jit, "KEPT_LEARNER_KERNELS", 2)
    jit._prune(own)
    assert (old.exists(), recent.exists()) == (False, True)
    assert sorted(file.stem for file in own.iterdir()) == ["learner_1", "learner_2", "tally"]

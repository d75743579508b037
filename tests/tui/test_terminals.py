"""The installed command in real terminals: a pty, tmux and OpenSSH."""

import getpass
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from driving import ARROWS, CHART, Terminal, family, is_alive, wait_until
from support import COMMAND, write

from reward_lab.scenarios import memory

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
SSHD = shutil.which("sshd", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
CRASHING = """
from reward_lab.tui import cli
from reward_lab.tui.app.screens import keys
keys.ACTIONS["r"] = lambda *_: 1 / 0
raise SystemExit(cli.main(["step"]))
"""


@pytest.mark.parametrize(
    ("ending", "status"), [("q", 0), ("\x03", 0), (signal.SIGTERM, 143), ("crash", 1)]
)
def test_every_ending_restores_the_terminal(ending, status):
    with Terminal([sys.executable, "-c", CRASHING] if ending == "crash" else [COMMAND]) as terminal:
        terminal.until(CHART)
        if isinstance(ending, signal.Signals):
            terminal.process.send_signal(ending)
        else:
            terminal.send("r" if ending == "crash" else ending)
        assert terminal.status() == status
        assert terminal.is_restored()


@pytest.mark.parametrize("signalled", [True, False])
def test_losing_the_terminal_ends_every_process_and_keeps_the_sliders(signalled):
    with Terminal([COMMAND, "two-step"], controlling=signalled) as terminal:
        terminal.until(CHART)
        terminal.send(ARROWS["right"] + "2")
        terminal.until("2.10.*")
        terminal.until(lambda: len(family(terminal.process.pid)) == 2)
        processes = family(terminal.process.pid)
        terminal.hang_up()
        wait_until(lambda: not any(map(is_alive, processes)))
    assert memory.kept_sliders().experiment.values["inv_temperature"] == 2.1


def test_without_a_usable_terminal_it_says_what_to_do():
    piped = subprocess.run([COMMAND], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    with Terminal([COMMAND, "learn"], env={"TERM": "dumb"}) as dumb:
        assert dumb.status() == 2
        assert piped.returncode == 2
    for output in dumb.output, piped.stderr:
        assert b"ssh -t" in output
        assert b"reward-lab run" in output
        assert b"\x1b" not in output


@pytest.mark.parametrize(
    ("env", "never"),
    [
        ({"TERM": "xterm"}, rb"[34]8;[25];"),
        ({"NO_COLOR": "1"}, rb"\x1b\[(\d+;)*(3[0-8]|4[0-8]|9[0-7]|10[0-7])[;m]"),
        ({"LC_ALL": "C"}, rb"[\x80-\xff]"),
        ({"LC_ALL": None, "LC_CTYPE": None, "LANG": "C"}, rb"[\x80-\xff]"),
    ],
)
def test_poor_terminals(env, never):
    with Terminal([COMMAND, "step"], env=env) as terminal:
        # Curves are named, and not only coloured.
        terminal.until("(?s)(?=.*WM.*WM)(?=.*RL.*RL.*RL).*= 0.725")
        terminal.send("?")
        terminal.until("Every learner")
        terminal.send("qv")
        terminal.until("v exits")
        assert not re.search(never, terminal.output)
        cells = [cell for row in terminal.screen.buffer.values() for cell in row.values()]
        # Ink and paper are both the terminal's own or both ours, so any background works.
        assert all((cell.fg == "default") == (cell.bg == "default") for cell in cells)
        assert not [cell for cell in cells if cell.fg == cell.bg != "default"]


def test_a_held_key_and_any_resize():
    with Terminal([COMMAND, "two-step"]) as terminal:
        terminal.until(CHART)
        terminal.send("n" * 139 + ARROWS["right"] * 300)
        terminal.until("(?s)trial 139/139.* 20.00")
        assert terminal.output.count(b"/139") < 30  # a burst is drawn a few times, not 139
        for size, shown in (
            ((40, 10), "too small"),
            ((2, 2), ""),
            ((200, 60), "Stay"),
            ((80, 24), "q quit"),
        ):
            terminal.resize(*size)
            terminal.until(shown)
        terminal.send("q")
        assert terminal.status() == 0


def test_the_last_of_two_sizes_at_once_is_kept():
    with Terminal([COMMAND, "two-step"]) as terminal:
        terminal.until(CHART)
        for _ in range(30):  # the signals overlap only now and then
            terminal.resize(40, 10)
            terminal.until("too small")
            terminal.resize(2, 2)
            terminal.resize(100, 30)
            terminal.until("Stay")


def test_the_keypad_under_the_kitty_protocol():
    add, subtract, three, enter, right = (
        f"\x1b[{code}u" for code in (57413, 57412, 57402, 57414, 57418)
    )
    with Terminal([COMMAND, "step"]) as terminal:
        terminal.until(CHART)
        terminal.send(f"g{three}{enter}{right}")
        terminal.until(r"(?s)trial 3/199.*\+ 0.12 ")
        terminal.until("─100─")
        terminal.send(add * 3)
        terminal.until(lambda: "─100─" not in terminal.text)
        terminal.send(subtract * 3)
        terminal.until("─100─")


def test_ctrl_c_cancels_long_work_and_leaves_no_file():
    with Terminal([COMMAND, "run", "step", "--agents", "100000", "-o", "big.csv"]) as terminal:
        terminal.until(r"Running.* \d+%")
        terminal.send("\x03")
        assert terminal.status() == 130
        assert b"Traceback" not in terminal.output
    assert not list(Path().glob("*.csv")) + list(Path().glob(".*.part"))


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
@pytest.mark.parametrize(("locale", "chart"), [("C.UTF-8", CHART), ("C", r"\*{8}")])
def test_inside_tmux(locale, chart):
    tmux = ["tmux", "-f", os.devnull, "-S", "socket"]
    try:
        with Terminal(
            [*tmux, "new", shlex.join([COMMAND, "step"])], env={"LC_ALL": locale, "TMUX": None}
        ) as terminal:
            terminal.until(chart)
            terminal.send(ARROWS["right"] + "n")
            terminal.until(r"(?s)Trial 1.*\+ 0.12 .*q quit")
            terminal.send("q")
            assert terminal.status() == 0
    finally:
        subprocess.run([*tmux, "kill-server"], capture_output=True)


@pytest.fixture
def ssh(tmp_path):
    """A server of the test's own on loopback. Gives the client's command for a remote one."""
    for key in "host", "user":
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    write("known", f"[127.0.0.1]:{port} {Path('host.pub').read_text()}")
    settings = (
        f"ListenAddress 127.0.0.1:{port}\nHostKey {tmp_path}/host\nPidFile none\nUsePAM no\n"
        f"AuthorizedKeysFile {tmp_path}/user.pub\nStrictModes no\nPasswordAuthentication no\n"
    )
    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # as root, sshd refuses to start without it
    server = subprocess.Popen([SSHD, "-D", "-f", str(write("config", settings).resolve())])

    def is_listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    def client(words, *options):
        kept = [
            f"{name}={os.environ[name]}" for name in ("XDG_STATE_HOME", "XDG_CACHE_HOME", "LC_ALL")
        ]
        command = shlex.join(["env", *kept, COMMAND, *words.split()])
        remote = f"cd {shlex.quote(str(tmp_path))}; {command}"
        trust = [
            "-F",
            os.devnull,
            "-i",
            "user",
            "-o",
            "UserKnownHostsFile=known",
            "-o",
            "BatchMode=yes",
        ]
        return ["ssh", *trust, *options, "-p", str(port), f"{getpass.getuser()}@127.0.0.1", remote]

    client.server = server
    try:
        wait_until(is_listening)
        yield client
    finally:
        server.terminate()
        server.wait()


@pytest.mark.skipif(not SSHD, reason="needs OpenSSH's server")
def test_over_ssh_with_dropped_connections(ssh):
    def drop(terminal):
        remote = family(ssh.server.pid)[1:]
        assert remote
        terminal.process.kill()
        wait_until(lambda: not any(map(is_alive, remote)))

    plain = subprocess.run(ssh(""), stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    assert plain.returncode == 2
    assert b"ssh -t" in plain.stderr
    with Terminal(ssh("step", "-t")) as terminal:
        terminal.until(CHART)
        terminal.send(f"{ARROWS['right']}skept\r{ARROWS['right']}")
        terminal.until("0.14")
        drop(terminal)
    assert "alpha_pos = 0.12" in Path("kept.toml").read_text()
    with Terminal(ssh("step", "-t")) as terminal:
        terminal.until("Unsaved work")
        terminal.send("u")
        terminal.until("0.14")
        terminal.send("q")
        assert terminal.status() == 0
    for expected, shown in (
        ("There are 5 practice trials", "practice 1/5"),
        ("continue from where you stopped", "practice 2/5"),
    ):
        with Terminal(ssh("play two-step --participant ana", "-t")) as terminal:
            terminal.until(f"(?s){shown}.*{expected}")
            terminal.send(" " + ARROWS["left"])
            terminal.until("(?i)treasure")
            drop(terminal)

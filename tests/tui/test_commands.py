"""Each command gives its documented result, and one clear message for bad input."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import CLEAN, COMMAND, frame, write


def test_list(cli):
    _, out, _ = cli("list")
    for name in "two-step-points", "model-free, model-based, sticky", "One update by hand":
        assert name in out
    assert len(json.loads(cli("list --format json")[1])["lessons"]) == 19
    assert set(frame(cli("list --format csv")[1]).kind) == {"scenario", "learner", "lesson"}


def test_run_draws_a_chart_and_writes_full_precision(cli):
    assert re.search("[\u2801-\u28ff]{5}.*Habit", cli("run step")[1], re.S)
    lines = cli("run step --format csv")[1].splitlines()
    assert lines[0].startswith("trial,reward,wm,rl,habit,")
    assert lines[2].startswith("-48,0.0,0.41000000000000003,0.405,0.50995,")


def test_run_on_data_separates_results_from_notices(cli):
    status, out, err = cli("run two-step --format csv --data", write("a.csv", CLEAN))
    assert (status, out.split(",")[:4]) == (0, ["participant", "trial", "missed", "s1"])
    assert list(frame(out).nll.isna()) == [0, 0, 0, 0, 1, 0]  # no nll on a missed trial
    assert "Mapping:" in err
    result = json.loads(cli("run two-step --format json --data a.csv --participant 007")[1])
    # −log(0.5) − log(1 − 0.524979) − log(1 − 0.574443)
    assert result["participants"] == [
        {"participant": "007", "trials": 3, "missed": 0, "nll": pytest.approx(2.291899, abs=1e-6)}
    ]
    assert "2.2919" in cli("run two-step --data a.csv")[1]


@pytest.mark.parametrize("scenario", ["noisy", "two-step", "two-step-points", "daw", "set-size"])
def test_what_run_writes_data_reads(cli, scenario):
    cli(f"run {scenario} --agents 2 -o out.csv")
    assert cli(f"run {scenario} --data out.csv --format csv")[1] == Path("out.csv").read_text()


def test_explain(cli):
    assert (
        "= 0.25 + 0.1 × (1 − 0.25) + 0.1 × (0.5 − 0.25) = 0.350" in cli("explain step --trial 0")[1]
    )
    out = cli("explain two-step --trial 2 --data", write("a.csv", CLEAN))[1]
    for piece in (
        "= [0.425, 0.575]",
        "= [0.426, 0.574] → ",
        "= 0.35 − 0.5 = −0.150",
        "= 0.438",
        "= 0.375",
    ):
        assert piece in out
    assert "1: missed" in cli("explain two-step --trial 1 --participant Zoë --data a.csv")[1]
    _, out, _ = cli("explain step --trial 0 --format json")
    assert json.loads(out)["trial"]["wm"] == pytest.approx(0.35, abs=1e-4)


@pytest.mark.parametrize(
    ("words", "expected"),
    [("set-size", 0), ("two-step --set w=1", 0), ("step --preset overshoot", 1)],
)
def test_check_exits_1_only_for_a_problem(cli, words, expected):
    status, _, _ = cli(f"check {words}")
    assert status == expected


def test_a_name_that_is_also_a_lessons_checks_the_scenario(cli):
    _, out, _ = cli("check blocking --format json")
    assert json.loads(out)["model"] == "conditioning"


@pytest.mark.parametrize("form", ["text", "csv", "json"])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("run set-size --agents 3 --summary", "ccuracy"),
        ("run two-step --data a.csv --generate --agents 3 --summary", "bove.chance"),
        ("check daw --set beta=0", "near random"),
        ("sweep noisy --vary rl.alpha=0:1:5 --outcome final_value --agents 9", "final.value"),
        ("sweep two-step --vary w=0:1:3 --vary beta=1:5:3 --agents 9", "bove.chance"),
        ("sweep two-step --vary w=0:1:3 --data a.csv", "nll"),
        (
            "fit two-step --data a.csv --variant hybrid --variant model-free --intervals --prior",
            "model-free",
        ),
        ("recover daw --agents 4 --trials 30", "mb_weight"),
    ],
)
def test_every_command_in_every_format(cli, line, expected, form):
    cli("run two-step --agents 2 -o a.csv")
    status, out, _ = cli(f"{line} --format {form} --ascii")
    assert status == (1 if line.startswith("check") else 0)
    assert re.search(expected, out)
    if form == "json":
        result = json.loads(out, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))
        assert result["seed"] == 1
    if form == "text":
        assert out.isascii()


def test_fit_has_the_documented_columns_and_explains_bounds(cli):
    cli("run two-step --preset model-based --set beta=20 --agents 3 -o a.csv")
    header = cli("fit two-step --data a.csv --format csv")[1].partition("\n")[0]
    assert header.startswith("participant,variant,trials,inv_temperature,learning_rate,")
    assert header.endswith(
        ",nll,aic,bic,log_predictive,log_evidence,flags,reward_range,task,method"
    )
    out = cli("fit two-step --data a.csv")[1]
    assert "Everyone has a parameter at a bound" in out
    assert "--group" in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run two-stpe", "Did you mean 'two-step'?"),
        ("swep step", "Did you mean 'sweep'?"),
        ("run nowhere.toml", "nowhere.toml: cannot be read"),
        ("run two-step --set alpha=3", "found 3; allowed is a number from 0 to 1"),
        ("run two-step --set beta=nan", "found 'nan'"),
        ("run two-step --set lamda=1", "Did you mean 'lambda'?"),
        ("run two-step --set beta", "NAME=VALUE"),
        ("run two-step --preset stiky", "Did you mean 'sticky'?"),
        ("run two-step --agents 0", "agents: found 0"),
        ("run two-step --seed -1", "seed: found -1"),
        ("run two-step --jobs 0", "jobs: found 0"),
        ("run two-step --participant 1", "no data were given"),
        ("run two-step --agents 9000000 --format csv", "1,260,000,000 trials"),
        ("run set-size --set capacity=2.5", "a whole number from 2 to 5"),
        ("run step --sed 1", "Did you mean '--seed'?"),
        ("explain step --trial 200", "they run from -49 to 199"),
        ("sweep step --vary phi=0:2:3", "found 2"),
        ("sweep step --vary phi=0:1", "NAME=LOW:HIGH:STEPS"),
        ("fit step", "makes no choices"),
        ("fit daw", "--data"),
        ("play step", "no choices to make"),
        ("check 1 --set w=1", "is a lesson, which has its own settings. Drop --set."),
        ("fit two-step --draws a.nc", "--draws is for a group fit"),
        ("fit two-step --group --draws a.csv", "End its name in .nc"),
        ("learn 99", "unknown lesson"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(cli, line, message):
    status, out, err = cli(line)
    assert (status, out) == (2, "")
    assert message in err.splitlines()[-1]


def test_a_file_is_replaced_only_when_asked(cli):
    path = write("out.csv", "precious")
    assert (cli("run step -o out.csv")[0], path.read_text()) == (2, "precious")
    assert (cli("run step -o out.csv --force")[0], path.read_text()[:6]) == (0, "trial,")


def test_users_text_stays_text(cli):
    write(
        "a.csv",
        CLEAN.replace("007", "=cmd()").replace("Zoë", "[red]\x1b[2J").replace("\n", ",\x1b]0;x\n"),
    )
    for command in "run", "fit", "check":
        for form in "text", "csv", "json":
            _, out, err = cli(f"{command} two-step --data a.csv --format {form}")
            assert "\x1b" not in out + err
            assert not re.search("(^|,)=", out, re.M) or form == "text"
    assert "[red]" in cli("run two-step --data a.csv")[1]
    cli("run two-step --data a.csv -o b.csv")
    assert cli("run two-step --data b.csv --participant =cmd()")[0] == 0


def test_help_imports_nothing_heavy():
    process = subprocess.run(
        [sys.executable, "-X", "importtime", COMMAND, "--help"], capture_output=True, text=True
    )
    assert "reward-lab learn" in process.stdout
    assert "argparse" in process.stderr
    assert not re.search("numba|pandas|textual|numpy", process.stderr)


def test_output_piped_into_head_ends_quietly():
    line = f"set -o pipefail; {shlex.quote(COMMAND)} run step --agents 30 --format csv | head -1"
    process = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
    assert (process.returncode, process.stderr, process.stdout[:12]) == (0, "", "participant,")

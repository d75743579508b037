"""Each way of writing a table gives the same trials, and each bad cell gives a clear error."""

import csv
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CLEAN, frame, write

from reward_lab import api
from reward_lab.api import InputError
from reward_lab.engine.data.sheet import MAX_ROWS

HEADER, *ROWS = CLEAN.splitlines()


def lines(*parts):
    return "\n".join(parts) + "\n"


def notes(run):
    return "\n".join(run.attrs["notes"])


MESSY = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "quoted decimal commas": re.sub(r"0\.(\d+)", r'"0,\1"', CLEAN),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "header case and spaces": lines(
        " Participant , TRIAL,S1,Stimuli First,Action,S2,Reward ", *ROWS
    ),
    "title rows": lines("Reward and action study,,,", "", "# trial data, by participant", CLEAN),
    "empty rows": lines("", HEADER, ",,,,,,", *ROWS[:2], "", "  ", *ROWS[2:], ",,,,,,"),
    "index column": lines(f",{HEADER}", *(f"{n},{row}" for n, row in enumerate(ROWS))),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "1.0 for 1": re.sub(r",([01])(?=,)", r",\1.0", CLEAN),
    "NA": CLEAN.replace(",,,", ",NA,NA,NA"),
    "NaN": CLEAN.replace(",,,", ",NaN,NaN,NaN"),
    "minus one": CLEAN.replace(",,,", ",-1,-1,0"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "joined files": lines(HEADER, *ROWS[:3], HEADER, *ROWS[3:]),
    "rows out of order": lines(HEADER, *(ROWS[n] for n in (2, 5, 0, 4, 3, 1))),
    "r's write.table": lines(
        " ".join(f'"{name}"' for name in HEADER.split(",")),
        *(
            f'"{n}" ' + row.replace(",,,", ",NA,NA,NA").replace(",", " ")
            for n, row in enumerate(ROWS, 1)
        ),
    ),
    "practice rows": lines(
        f"{HEADER},practice", "007,0,1,1,1,0,1,TRUE", *(f"{r},FALSE" for r in ROWS)
    ),
}


def assert_same_results(result, expected):
    """Compare two exports, without the columns of the files that they came from."""
    ours = expected.columns[: expected.columns.get_loc("file_index")]
    pd.testing.assert_frame_equal(result[ours], expected[ours])


@pytest.fixture
def clean():
    return api.run("two-step", write("clean.csv", CLEAN))


def test_the_clean_file(clean):
    assert list(clean.participant) == ["007"] * 3 + ["Zoë"] * 3
    assert list(clean.policy_1[:4]) == pytest.approx(
        [0.5, 0.52497918747894, 0.5744425168116589, 0.5]
    )
    assert "2 people, 6 trials, 1 missed" in notes(clean)


@pytest.mark.parametrize("form", MESSY)
def test_a_messy_file_gives_the_clean_result(clean, form):
    result = api.run("two-step", write("messy.csv", MESSY[form]))
    if form == "rows out of order":  # an export keeps the file's order
        result = result.sort_values(["participant", "trial"], ignore_index=True)
    if form in ("rows out of order", "practice rows", "minus one"):
        assert_same_results(result, clean)
    else:
        pd.testing.assert_frame_equal(result, clean)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(clean, encoding):
    pd.testing.assert_frame_equal(api.run("two-step", write("messy.csv", CLEAN, encoding)), clean)


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("Иван", "utf-8"), ("€", "utf-8"), ("Müller", "cp1252"), ("Łukasz", "cp1250")],
)
@pytest.mark.parametrize("rows", [1, 300])
def test_names_survive_in_files_of_any_length(name, encoding, rows):
    path = write("a.csv", "participant,reward\n" + f"{name},1\n" * rows + "b,1\n", encoding)
    told = {"encoding": encoding} if encoding == "cp1250" else {}  # or else it would ask
    assert api.run("step", path, **told).participant[0] == name


def test_long_ids_stay_whole_and_apart():
    names = ["5f3c9a7b1e2d4c6a8b0d1e2f", "5f3c9a7b1e2d4c6a8b0d1e30"]
    path = write("a.csv", CLEAN.replace("007", names[0]).replace("Zoë", names[1]))
    assert list(api.run("two-step", path).participant.unique()) == names


def test_sorting_is_never_silent():
    assert "out of order" in notes(api.run("two-step", write("a.csv", MESSY["rows out of order"])))


def test_other_codings_and_a_counterbalanced_mapping(clean):
    data = frame(CLEAN)
    mirror = data.participant == "Zoë"
    for name in ("action", "stimuli_first"):
        data[name] = np.where(mirror, 1 - data[name], data[name])
    from_one = data.assign(**{n: data[n] + 1 for n in ("s1", "s2", "action", "stimuli_first")})
    ships = from_one.assign(**{n: from_one[n] + 2 * data.s1 for n in ("action", "stimuli_first")})
    for coded in data, from_one, ships:
        result = api.run("two-step", coded)
        assert_same_results(result, clean)
        assert "leads to the first state for 1 person (Zoë)" in notes(result)


def test_a_timeout_with_a_valid_choice_is_missed():
    run = api.run("two-step", frame(CLEAN).assign(timeout_2=[0, 1, 0, 0, 0, 0]))
    assert list(run.missed) == [0, 1, 0, 0, 1, 0]


def test_unused_and_misspelt_columns_are_named():
    data = frame(CLEAN).rename(columns={"stimuli_first": "stimuli_frist"}).assign(age=30)
    assert "not used: stimuli_frist (a misspelling of stimuli_first?), age." in notes(
        api.run("two-step", data)
    )


def test_columns_can_be_mapped_by_option_or_scenario(clean):
    path = write("lab.csv", CLEAN.replace("reward", "Gold won").replace("participant", "who"))
    with pytest.raises(InputError, match=r"no column for reward.*\n.*columns=..reward.: .Gold won"):
        api.run("two-step", path)
    write(
        "lab.toml",
        'format = 1\nmodel = "two-step"\n[columns]\nreward = "gold won"\nparticipant = "who"',
    )
    assert_same_results(api.run("lab.toml", path), clean)
    mapping = {"reward": "Gold won", "participant": "who"}
    assert_same_results(api.run("two-step", path, columns=mapping), clean)


def test_one_file_per_person_and_repeated_ids():
    anonymous = frame(CLEAN)[:3].drop(columns="participant").to_csv(index=False)
    files = [write("03187.csv", anonymous), write("a.csv", CLEAN), write("b.csv", CLEAN), "./a.csv"]
    people = api.run("two-step", files).participant.unique()
    assert list(people) == ["03187", "007 (a)", "Zoë (a)", "007 (b)", "Zoë (b)"]


def test_trial_numbers_may_restart_with_each_block():
    data = frame(CLEAN)[:3].assign(block=[1, 1, 2], trial=[1, 2, 1])
    assert list(api.run("two-step", data[::-1]).trial) == [2, 1, 0]


def test_the_reward_scale_sets_q_init():
    run = api.run("two-step", frame(CLEAN).assign(reward=[-4, 0, 5, 1, None, 2]))
    assert "Reward scale: -4 to 5" in notes(run)
    assert run.mb_value_0[0] == 0.5
    assert (
        api.run("two-step", frame(CLEAN).assign(reward=[0, 0, 9, 1, None, 2])).mb_value_0[0] == 4.5
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            CLEAN.replace("1,1,1,0,1,0.2", "1,1,1,7,1,0.2"),
            r"row 3, column 'action': found 7; .*0–1",
        ),
        (CLEAN.replace("0,0,0,1,0.4", "0,0,0,1,lots"), r"row 4, column 'reward': found 'lots'"),
        (CLEAN.replace("0.4", "inf"), r"row 4, column 'reward': found 'inf'"),
        (CLEAN.replace("0.4", '"1,234"'), "decimals or thousands"),
        (CLEAN.replace("0.4", "0,4"), "row 4: found 8 cells"),
        (CLEAN.replace("007,1,1,", "007,1,0.5,"), "row 3, column 's1'"),
        (CLEAN.replace("007,2,", "007,1,"), "rows 3 and 4.*duplicated"),
        (CLEAN.replace("007,2,", ",2,"), "row 4, column 'participant'"),
        (CLEAN + "007,3,0,0,0,1,1\n007,4,0,0,0,0,1\n", "row 9, column 's2'.*other state"),
        (CLEAN + "Zoë,3,1", "row 8: found 3 cells"),
        (CLEAN.replace("s2", "reward"), "two columns are named 'reward'"),
        (HEADER, "no rows"),
        (f"{HEADER}\n1,0,0,0,1,0,NA", "every trial is missed.*reward is empty"),
        ("", "is empty"),
        ("PK\x03\x04", "workbook"),
        ("action,s2,action2,reward\n0,0,1,1\n", "Use the scenario 'daw'"),
    ],
)
def test_refusals_name_the_place_and_the_cause(text, message):
    with pytest.raises(InputError, match=f"bad.csv.*{message}"):
        api.run("two-step", write("bad.csv", text))


def test_each_two_step_task_refuses_the_others_data():
    with pytest.raises(InputError, match="Use the scenario 'two-step'"):
        api.run("daw", frame(CLEAN))
    with pytest.raises(InputError, match="scenario='daw'"):
        api.run("two-step", api.run("daw")[["action", "s2", "reward"]].assign(s1=0))


def test_a_stray_reward_cannot_set_everyones_scale():
    data = api.run("two-step", agents=2)[["participant", "s1", "action", "s2", "reward"]]
    stray = data.assign(reward=data.reward.mask(data.index == 7, 999))
    with pytest.raises(InputError, match="row 7, column 'reward': found 999"):
        api.run("two-step", stray)
    for marker in 999, -1:
        with pytest.raises(InputError, match=f"found {marker};.*Rows with this fault: 14"):
            api.run("two-step", data.assign(reward=data.reward.mask(data.index % 20 == 0, marker)))
    assert api.run("two-step", stray, parameters={"high": 999}).reward[7] == 999
    with pytest.raises(InputError, match=r"two scales: .* for participant '2'"):
        api.run(
            "two-step", data.assign(reward=data.reward * np.where(data.participant == "2", 9, 1))
        )


def test_choices_coded_as_signs_are_not_taken_for_misses():
    data = api.run("daw")
    assert list(api.run("daw", data.assign(action2=2 * data.action2 - 1)).nll) == list(data.nll)


@pytest.mark.parametrize(
    ("scenario", "column", "problem"),
    [
        ("two-step", "position", "position contradicts"),
        ("two-step", "reward", "reward contradicts"),
        ("set-size", "reward", "reward contradicts"),
    ],
)
def test_columns_that_contradict_each_other_are_reported_with_any_result(scenario, column, problem):
    data = api.run(scenario)
    assert "Problem" not in notes(api.run(scenario, data))
    assert problem in notes(api.run(scenario, data.assign(**{column: 1 - data[column]})))


def test_a_transition_rate_that_the_model_does_not_assume_is_reported():
    data = api.run("daw", parameters={"common": 1})
    assert "100% of transitions are common" in notes(api.run("daw", data))
    assert "Problem" not in notes(api.run("daw", data, parameters={"common": 1}))


@pytest.mark.parametrize("sessions", [(1, 2), ("pre", "post")])
def test_blocks_and_trials_may_restart_with_each_session(sessions):
    block = api.run("set-size", parameters={"set_sizes": [3], "repeats": 1})
    run = api.run("set-size", pd.concat([block.assign(session=name) for name in sessions]))
    assert list(run.nll) == list(block.nll) * 2
    assert list(api.run("set-size", run).nll) == list(run.nll)


def test_too_many_rows_are_refused_before_they_are_parsed():
    assert MAX_ROWS >= 5_000_000
    with pytest.raises(InputError, match="the limit is 6,000,000"):
        api.run("step", write("big.csv", "reward\n" + "x\n" * (MAX_ROWS + 1)))


CELLS = st.sampled_from(
    [
        "",
        "0",
        "1",
        "2",
        "3",
        "4",
        "-1",
        "0.5",
        "1e400",
        "1e300",
        "nan",
        "x",
        '"',
        "\x00",
        "9" * 30,
        "²",
    ]
)


@cache
def first_trials(scenario):
    return api.run(scenario)[:7].iloc[:, :12].to_csv(index=False).splitlines()


@pytest.mark.parametrize("scenario", ["step", "two-step", "daw", "set-size", "bandit"])
@settings(max_examples=60)
@given(data=st.data())
def test_damaged_files_give_a_result_or_a_clear_error(scenario, data):
    table = list(csv.reader(first_trials(scenario)))
    for _ in range(data.draw(st.integers(1, 4))):
        column, cell = data.draw(st.integers(0, len(table[0]) - 1)), data.draw(CELLS)
        for row in data.draw(st.sampled_from([table[1:], *([row] for row in table)])):
            row[column] = cell
    path = write("fuzzed.csv", lines(*map(",".join, table)))
    try:
        run = api.run(scenario, path, compiled=False)  # where a bad index would raise
    except InputError as error:
        assert "fuzzed.csv" in str(error)
    else:
        assert "nll" not in run or np.isfinite(run.nll[run.missed == 0]).all()


@given(st.binary(max_size=200))
def test_arbitrary_bytes_give_a_clear_error(content):
    write("noise.csv", "").write_bytes(content)
    with pytest.raises(InputError, match=r"noise\.csv"):
        api.run("two-step", "noise.csv")

"""MAT-files, workbooks, logs and folders give what the plain table gives."""

import json
import struct
import zipfile
import zlib
from dataclasses import replace
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pytest
from reading import asked, assert_same, drawn, options_of, points, read
from scipy.io import savemat
from support import SHARED, needs_real_data, write

from reward_lab.api import InputError
from reward_lab.engine.data.roster import trait

SIDED = ("missed", "s1", "action", "s2", "position", "reward")


@pytest.fixture
def clean():
    return read("two-step", points())


def cell(items):
    array = np.empty(len(items), object)
    array[:] = items
    return array


def as_published(own):
    """One person's struct, with pairs of columns and fields of other lengths."""
    ships = 2 * own.s1.to_numpy()[:, None] + 1
    return {
        "id": own.participant.iloc[0],
        "age": 20 + own.participant.iloc[0],
        "order": np.array([2, 1, 4, 3]),
        "s": own[["s1", "s2"]].to_numpy() + 1,
        "stimuli": np.c_[own.stimuli_first, 1 - own.stimuli_first] + ships,
        "choice": own[["action"]].to_numpy() + ships,
        "points": own.reward.to_numpy(float),
        "timeout": np.zeros((len(own), 2), bool),
    }


def struct_array(structs):
    array = np.empty(len(structs), [(name, object) for name in structs[0]])
    array[:] = [tuple(one.values()) for one in structs]
    return array


PEOPLE = [own for _, own in points().groupby("participant")]
NAMES = cell(list(points().columns))
STRUCTS = [as_published(own) for own in PEOPLE]
MAT_FILES = {
    "matrix and names": {"columns": NAMES, "expe_data": points().to_numpy(float)},
    "padded names": {"d": {"names": np.array(list(NAMES)), "values": points().to_numpy().T}},
    "cells under a header": {"data": np.vstack([NAMES, points().to_numpy(object)])},
    "struct of vectors": {"data": {name: values.to_numpy() for name, values in points().items()}},
    "loose vectors": {name: values.to_numpy() for name, values in points().items()},
    "struct array": {
        "group": {"subdata": struct_array(STRUCTS), "points": [1, 2, 3], "id": [1, 2, 3]}
    },
    "cells of structs": {"data": cell(STRUCTS)},
    "no ids": {"data": cell([{k: v for k, v in s.items() if k != "id"} for s in STRUCTS])},
    "a field for each": {f"s{s['id']}": s for s in STRUCTS},
    "cells of matrices": {"names": NAMES[1:], "data": cell([p.to_numpy()[:, 1:] for p in PEOPLE])},
    "a struct for each trial": {"trials": struct_array(points().to_dict("records"))},
    "trials within people": {
        "people": cell(
            [
                {"id": n, "trials": struct_array(p.iloc[:, 1:].to_dict("records"))}
                for n, p in enumerate(PEOPLE, 1)
            ]
        )
    },
}


@pytest.mark.parametrize("layout", MAT_FILES)
def test_mat_files(clean, layout):
    savemat("lab.mat", MAT_FILES[layout], do_compression=True)
    assert_same(read("two-step", "lab.mat"), clean, SIDED)


def test_a_mat_file_keeps_single_values_and_names_what_it_skips():
    savemat("lab.mat", MAT_FILES["struct array"])
    data = read("two-step", "lab.mat")
    assert trait(data, "age") == ["21", "22", "23"]
    assert "Left out: fields of another length: order." in data.notes


def test_several_tables_in_a_mat_file_are_asked_about():
    savemat("lab.mat", {"kids": cell(STRUCTS[:2]), "adults": cell(STRUCTS[1:])})
    question, answered = asked("two-step", "lab.mat")
    assert options_of(question) == ["--table kids", "--table adults", "--table all"]
    assert answered(1).people == ["2", "3"]
    assert answered(2).people == ["1", "2 (kids)", "2 (adults)", "3"]


def test_a_matrix_with_no_names_is_read_by_position(clean):
    savemat("lab.mat", {"data": points().drop(columns=["stimuli_first", "trial"]).to_numpy()})
    assert_same(asked("two-step", "lab.mat")[1](), clean)


def test_mat_files_that_cannot_be_read_say_what_to_do():
    savemat("lab.mat", MAT_FILES["struct array"], do_compression=True)
    whole = write("x", "").with_name("lab.mat").read_bytes()
    bomb = zlib.compress(struct.pack("<II", 14, 2**32 - 8))
    for content, message in (
        (b"MATLAB 7.3 MAT-file" + bytes(600), "-v7"),
        (whole[:300], "Save it again"),
        (whole[:128] + struct.pack("<II", 15, len(bomb)) + bomb, "unpacks to more than the limit"),
    ):
        write("bad.mat", "").write_bytes(content)
        with pytest.raises(InputError, match=message):
            read("two-step", "bad.mat")


@needs_real_data
@pytest.mark.parametrize(
    ("task", "mat", "table", "options"),
    [
        ("set-size", "data/collins_cf12.mat", "collins_cf12.csv", ""),
        (
            "two-step",
            "cases/refused/nested.mat",
            "smid2022_adults.csv",
            "--where ppt=101 --where ppt=114",
        ),
    ],
)
def test_published_mat_files(task, mat, table, options):
    expected = read(task, SHARED / "data" / table, options)
    assert_same(read(task, SHARED / mat), expected, (*SIDED, "stimulus", "correct_action"))


def xlsx(path, **sheets):
    """The least that makes a workbook. A row may be given as raw XML."""

    def row(number, cells):
        inner = "".join(
            f'<c r="{chr(65 + n)}{number}"'
            + (
                f' t="inlineStr"><is><t>{escape(c)}</t></is></c>'
                if isinstance(c, str)
                else f"><v>{c}</v></c>"
            )
            for n, c in enumerate(cells)
        )
        return cells if isinstance(cells, str) else f'<row r="{number}">{inner}</row>'

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = "".join(
        f'<sheet name="{s}" sheetId="{n}" r:id="r{n}"/>' for n, s in enumerate(sheets, 1)
    )
    links = "".join(
        f'<Relationship Id="r{n}" Type="{kind}/worksheet" Target="worksheets/{n}.xml"/>'
        for n in range(1, len(sheets) + 1)
    )
    top = f'<Relationship Id="r" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("_rels/.rels", f"<Relationships>{top}</Relationships>")
        book.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{listed}</sheets></workbook>'
        )
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for n, rows in enumerate(sheets.values(), 1):
            body = "".join(row(*pair) for pair in enumerate(rows, 1))
            book.writestr(
                f"xl/worksheets/{n}.xml", f"<worksheet><sheetData>{body}</sheetData></worksheet>"
            )
    return path


def rows_of(frame):
    return [list(frame.columns), *frame.to_numpy().tolist()]


def test_a_workbook_with_a_title_and_a_sheet_of_notes(clean):
    rows = [[], ["Reward study"], [], *rows_of(points())]
    assert_same(read("two-step", xlsx("a.xlsx", Notes=[["by us"]], Trials=rows)), clean, SIDED)
    rows[10][6] = "lots"
    with pytest.raises(InputError, match="row 11, column 'reward'"):
        read("two-step", xlsx("a.xlsx", Trials=rows))


def test_a_sheet_for_each_person(clean):
    sheets = {str(n): rows_of(own.iloc[:, 1:]) for n, own in enumerate(PEOPLE, 1)}
    question, answered = asked("two-step", xlsx("a.xlsx", **sheets))
    assert options_of(question)[0] == "--table all"
    assert_same(answered(), clean, SIDED)


def test_a_formulas_error_is_refused_and_not_taken_for_an_empty_cell():
    def book(error):
        row = f'<row r="3"><c r="A3"><v>2</v></c><c r="B3" t="e"><v>{error}</v></c></row>'
        return xlsx("a.xlsx", Trials=[["choice", "reward"], [1, 0], row, [2, 1]])

    with pytest.raises(InputError, match="row 3, column 'reward': found '#DIV/0!'"):
        read("bandit", book("#DIV/0!"))
    assert list(read("bandit", book("#N/A")).rows["missed"]) == [False, True, False]


def test_a_far_cell_is_refused_before_the_sheet_is_laid_out():
    far = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    with pytest.raises(InputError, match="stray cell"):
        read("two-step", xlsx("a.xlsx", Trials=[*rows_of(points()), far]))


def jspsych(tagged):
    rows = []
    for own in PEOPLE:
        screens = [
            {"trial_type": "instructions", "response": " ", "stimulus": '<p a="1">Hi,\nyou</p>'}
        ]
        for trial in own.itertuples():
            kind = {"trial_type": "html-keyboard-response"}
            choice = {
                "s1": trial.s1,
                "choice": "fj"[trial.action],
                "s2": trial.s2,
                "reward": trial.reward,
            }
            screens += [kind | {"task": "fixation"}, kind | choice | {"task": "choice"}]
            if tagged == "twice":
                screens.append(kind | choice | {"task": "feedback"})
        who = {"sona_id": trial.participant}
        rows += [s | who | {"trial_index": n, "time_elapsed": 9 * n} for n, s in enumerate(screens)]
    return [{k: v for k, v in row.items() if tagged or k != "task"} for row in rows]


@pytest.mark.parametrize("tagged", [True, False])
def test_jspsych_logs(clean, tagged):
    assert_same(read("two-step", pd.DataFrame(jspsych(tagged))), clean)
    assert_same(read("two-step", write("log.json", json.dumps(jspsych(tagged)))), clean)


def test_a_log_that_has_each_trial_twice_is_asked_about(clean):
    question, answered = asked("two-step", pd.DataFrame(jspsych("twice")))
    assert options_of(question)[0] == "--where task=choice"
    assert_same(answered(), clean)


def test_psychopy_logs_in_a_folder():
    data = drawn("set-size", 2, set_sizes=[2, 3], repeats=1).astype(
        {"action": int, "correct_action": int}
    )
    data.loc[5, ["action", "reward"]] = -1, 0
    keys = np.array(["j", "k", "l", "None"])
    for name, own in data.groupby("participant"):
        trials = pd.DataFrame(
            {
                "image": "img/" + own.block.astype(str) + own.stimulus.astype(str) + ".png",
                "corrAns": keys[own.correct_action],
                "setSize": own.set_size,
                "blocks.thisN": own.block - 1,
                "trials.thisN": own.groupby("block").cumcount(),
                "key_resp.keys": keys[own.action],
                "key_resp.corr": own.reward,
                "key_resp.rt": 0.5 + own.trial / 1000,
            }
        )
        log = pd.concat(
            [pd.DataFrame({"intro.keys": ["space"]}), trials, pd.DataFrame({"bye.keys": ["q"]})]
        )
        log = log.assign(participant=name, date="2026-01-05_10h00", frameRate=59.9, **{"": ""})
        write(f"data/{name}_task.csv", log.to_csv(index=False), "utf-8-sig")
    write("data/README.txt", "Two people.\nAsk Jo about the reward, or the block.\n")
    fields = ("missed", "fresh", "action", "reward", "stimulus", "set_size")
    assert_same(asked("set-size", "data")[1](), read("set-size", data), fields)


def test_hbayesdm_and_kools_chances():
    data = drawn("daw", 2, trials=40)
    plain = read("daw", data)
    second = 2 * data.s2 + data.action2 + 1
    theirs = {"subjID": data.participant, "level1_choice": data.action + 1, "level2_choice": second}
    write("h.txt", pd.DataFrame(theirs | {"reward": data.reward}).to_csv(sep="\t", index=False))
    assert_same(read("daw", "h.txt"), plain, ("action", "s2", "action2", "reward"))
    names = dict(zip(data.filter(like="chance"), ("ps1a1", "ps1a2", "ps2a1", "ps2a2"), strict=True))
    assert_same(read("daw", data.rename(columns=names)), plain, names)


def test_files_joined_with_their_byte_order_marks(clean):
    text = "".join("\ufeff" + own.to_csv(index=False) for own in PEOPLE)
    assert_same(read("two-step", write("joined.csv", text)), clean, SIDED)


def test_a_damaged_file_in_a_folder_is_not_passed_over():
    write("lab/a.csv", points().to_csv(index=False))
    write("lab/b.csv", points().drop(columns="reward").to_csv(index=False))
    with pytest.raises(InputError, match=r"b\.csv: has no column for reward"):
        read("two-step", "lab")


def test_daws_sides_come_from_the_option_on_the_left_or_the_side_pressed():
    data = drawn("daw", 1)
    kools = data.drop(columns=["position", "stimuli_first"]).assign(stim_1_left=data.stimuli_first)
    for table in kools, data.drop(columns="stimuli_first"):
        rows = read("daw", table).rows
        assert list(rows["position"]) == list(data.position)
        assert list(rows["stimuli_first"]) == list(data.stimuli_first)


def test_a_trial_that_is_spread_over_screens_is_gathered(clean):
    rows = []
    for t in points().itertuples():
        who = {"subject": t.participant}
        rows.append(who | {"trial_type": "pick", "s1": t.s1, "choice": t.action})
        rows.append(who | {"trial_type": "wait"})
        rows.append(who | {"trial_type": "pay", "s2": t.s2, "reward": t.reward})
    del rows[17]  # a trial with no answer has no feedback
    data = read("two-step", pd.DataFrame(rows))
    assert list(np.flatnonzero(data.rows["missed"])) == [5]
    assert list(data.rows["reward"][6:]) == list(clean.rows["reward"][6:])


@needs_real_data
def test_kools_layout_with_all_that_his_script_adds():
    table = pd.read_csv(SHARED / "data/kool2016_stochastic.csv")
    people = []
    for _, own in table.groupby("subject"):
        fields = {name: own[[name]].to_numpy(float) for name in own.columns[1:]}
        common, chances = fields["choice1"] == fields["state2"], np.full((len(own), 4), 0.4)
        fields |= {"common": common, "prevcommon": np.roll(common, 1), "practice": 0 * common}
        fields |= {f"ps{n // 2 + 1}a{n % 2 + 1}": chances[:, n] for n in range(4)}
        people.append(fields | {"N": len(own), "ps": chances, "r": np.ones((len(own) - 7, 3))})
    summaries = {"i": np.arange(88), "missed": np.zeros(88), "r": np.ones((9000, 4))}
    savemat("groupdata.mat", {"groupdata": {"subdata": struct_array(people), **summaries}})
    data, plain = read("daw", "groupdata.mat"), read("daw", table)
    data = replace(data, people=plain.people)
    assert_same(data, plain, ("missed", "action", "s2", "action2", "position", "reward"))

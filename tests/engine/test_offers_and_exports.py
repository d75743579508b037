"""A bandit's trials may offer any of its options, and an export lines up with the user's file."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from reading import CASES, asked
from support import frame, write

from reward_lab import api
from reward_lab.api import InputError

SIDES = {"left": "left", "right": "right"}


def shown(options, people=2, trials=60, forced=0.0, seed=0):
    """Return interleaved people who each see two random options, or sometimes only one."""
    rng, rows = np.random.default_rng(seed), []
    for trial in range(trials):
        for person in range(people):
            pair, side = rng.choice(options, 2, replace=False), rng.integers(2)
            cells = [f"pic{option}" for option in pair]
            if rng.random() < forced:
                cells[1 - side] = None
            paid = int(rng.random() < (pair[side] + 1) / (options + 1))
            rows.append((f"p{person}", trial + 1, *cells, "fj"[side], paid, 2.5 * len(rows)))
    columns = ["subject", "trial", "left", "right", "response", "reward", "onset"]
    return pd.DataFrame(rows, columns=columns)


def by_hand(table, alpha=0.3, beta=5):
    """Return each row's nll and the chosen option's value before the choice."""
    values, results = {}, []
    for row in table.itertuples():
        offers = [(row.subject, one) for one in (row.left, row.right) if isinstance(one, str)]
        chosen = row.subject, row.left if row.response == "f" else row.right
        value = values.get(chosen, 0.5)
        total = sum(np.exp(beta * values.get(one, 0.5)) for one in offers)
        results.append((np.log(total) - beta * value, value))
        values[chosen] = value + alpha * (row.reward - value)
    return np.array(results).T


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(("options", "forced"), [(3, 0), (4, 0.3), (12, 0.1)])
def test_any_subset_of_options_and_forced_trials(options, forced, compiled):
    table = shown(options, forced=forced)
    run = api.run("bandit", table, columns=SIDES, compiled=compiled)
    nll, values = by_hand(table)
    before = run.filter(like="Q_before_").to_numpy()[np.arange(len(run)), run.action]
    assert list(run.nll) == pytest.approx(nll, abs=1e-9)
    assert list(before) == pytest.approx(values)


def test_a_fit_scores_only_the_offers():
    table = shown(5, people=1, trials=150, forced=0.2)
    [fit] = api.fit("bandit", table, columns=SIDES).itertuples()
    assert fit.nll == pytest.approx(by_hand(table, fit.alpha, fit.beta)[0].sum())


def test_files_that_show_different_options_keep_their_values():
    table = shown(6, trials=3)
    for person, own in table.groupby("subject"):
        write(f"lab/{person}.csv", own.to_csv(index=False))
    run = api.run("bandit", "lab", columns=SIDES).sort_values("onset")
    assert list(run.nll) == pytest.approx(by_hand(table)[0])


def test_new_options_in_every_block_need_restarts():
    blocks = [shown(2, people=1, trials=8, seed=n).assign(block=n) for n in range(30)]
    table = pd.concat(blocks, ignore_index=True).drop(columns="trial")
    table = table.assign(**{side: table[side] + "_" + table.block.astype(str) for side in SIDES})
    run = api.run("bandit", table, columns=SIDES, parameters={"restart": "block"})
    assert list(run.nll) == pytest.approx(by_hand(table)[0])
    with pytest.raises(InputError, match=r"limit of 52 options.*restart"):
        api.run("bandit", table, columns=SIDES, parameters={"restart": "never"})


def test_a_flagged_forced_trial_teaches_and_is_not_scored():
    table = pd.DataFrame({"choice": [1, 1, 2, 1], "reward": [1, 1, 0, 0], "forced": [1, 1, 0, 0]})
    question, _ = asked("bandit", table)
    assert question.answers[0].words == ["--column", "forced=forced"]
    run = api.run("bandit", table, columns={"forced": "forced"})
    assert list(run.nll[:3]) == pytest.approx([0, 0, np.log1p(np.exp(5 * (0.755 - 0.5)))])


def test_the_best_choice_is_the_best_of_the_offers():
    table = shown(4, people=1).assign(**{f"expected_{n}": n / 4 for n in range(4)})
    took_best = (table.left > table.right) == (table.response == "f")
    summary = api.summary("bandit", table, columns=SIDES)
    assert summary.set_index("measure")["mean"]["best_choices"] == pytest.approx(took_best.mean())


def test_simulations_take_the_number_of_actions():
    assert set(api.run("bandit", agents=20, parameters={"actions": 4}).action) == {0, 1, 2, 3}
    run = api.run("set-size", parameters={"actions": 4, "lapse": 1})
    assert set(run.action) == {0, 1, 2, 3} and list(run.nll) == pytest.approx(
        [np.log(4)] * len(run)
    )


@pytest.mark.parametrize("with_fits", [False, True])
def test_an_export_has_the_files_rows_and_columns(cli, with_fits):
    table = shown(4, people=3).sample(frac=1, random_state=1, ignore_index=True)
    table = table.assign(**{"=note": "=cmd()", "action": "kept"})
    write("lab.csv", table.to_csv(index=False))
    options = "--data lab.csv --column left=left --column right=right --column action=response"
    if with_fits:
        assert cli(f"fit bandit {options} -o fits.csv")[0] == 0
    out = frame(cli(f"run bandit {options} --format csv {'--fits fits.csv' * with_fits}")[1])
    for name in "subject", "trial", "left", "response", "reward", "onset":
        assert list(out[name]) == list(table[name]), name
    assert list(out.file_index) == list(table.index)
    assert set(out["'=note"]) == {"'=cmd()"} and set(out.file_action) == {"kept"}
    if not with_fits:
        assert list(out.sort_values("onset").nll) == pytest.approx(
            by_hand(table.sort_values("onset"))[0]
        )


def test_the_index_counts_rows_that_were_left_out():
    run = api.run("bandit", CASES / "reading/psychopy-practice.csv")
    assert list(run.file_index) == list(range(10, 50))


@pytest.mark.parametrize("options", ["", "--column pair=type"])
def test_an_export_with_pairs_reads_back_as_it_was(cli, options):
    source = CASES / "reading/pairs-under-type.csv"
    cli("run bandit --column pair=type -o out.csv --data", source)
    first, again = (
        pd.read_csv("out.csv"),
        frame(cli(f"run bandit --data out.csv --format csv {options}")[1]),
    )
    pd.testing.assert_frame_equal(again, first)
    assert list(first.type) == list(pd.read_csv(source).type)
    assert first.nll.sum() == pytest.approx(30.14465, abs=1e-5)


def test_the_numpy_script_follows_an_exports_order_and_offers(cli):
    table = shown(4, people=1)
    write("lab.csv", table[::-1].to_csv(index=False))
    cli("run bandit --data lab.csv --column left=left --column right=right -o out.csv")
    script = write("model.py", cli("show q-learning --python")[1])
    printed = subprocess.check_output([sys.executable, script, "out.csv"], text=True)
    assert float(printed.split()[1]) == pytest.approx(by_hand(table)[0].sum())


def test_more_than_eight_options_can_be_checked():
    titles = " ".join(api.check("bandit", shown(12), columns=SIDES).title)
    assert "Bounds and priors" in titles and "fail" not in titles

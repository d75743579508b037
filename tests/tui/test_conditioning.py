"""Time within a trial, designs side by side, and the Effects page. Numbers are worked by hand."""

import re

import pandas as pd
from driving import lab

FIRST_TRIALS = "dopamine --set alpha=0.5 --set gamma=1 --set lambda=0 --trial 0"


def row_of(user, effect):
    return next(row for row in user.text.splitlines() if re.match(f"│[▸ ] {effect} ", row))


async def test_the_error_moves_one_step_back_on_each_trial():
    async with lab(FIRST_TRIALS) as user:
        assert "at time 27, reward 1 comes" in user.text
        assert "w[A, 24] = 0 + 0.5 × 1 × 1 = 0.500" in user.text
        await user.press("n")
        assert "Trial 1: at time 26, A came on 24 steps ago" in user.text
        assert "= 0 + 1 × 0.5 − 0 = 0.500" in user.text
        assert re.findall(r"w\[A, \d+\]", user.text) == ["w[A, 23]"]  # no cell that stays
        await user.press(", . . . . . .")  # past the trial's last step
        assert "Trial 2: at time 0, no cue is on" in user.text


async def test_a_typed_step_changes_the_arithmetic():
    async with lab(FIRST_TRIALS) as user:
        await user.press("=")
        await user.write("w -= leak * w")
        assert re.search("▸leak +new", user.text)
        assert "0.5 − 0.1 × 0.5 = 0.450" in user.text


async def test_the_cursor_goes_to_the_other_design():
    async with lab("trace-delay") as user:
        assert "▸ delay" in user.text
        await user.press("]")
        assert ("▸ trace" in user.text, "▸ delay" in user.text) == (True, False)


async def test_the_focused_slider_is_lit_in_the_branch_that_ran():
    async with lab("step --set rl.alpha=0.3") as user:
        y, row = next((y, row) for y, row in enumerate(user.text.splitlines()) if "x = x + " in row)
        x = row.index(user.state.slider.symbol, row.index("x = x + "))
        lit = user.style_at(x, y)
        await user.press("down")
        assert user.style_at(x, y) != lit


async def test_an_edit_gains_an_effect_and_a_slider_loses_others():
    async with lab("classic-effects --learner rescorla-wagner") as user:
        await user.until("never")
        assert "shows 9 of the 19" in user.text
        await user.press("< <")  # with no learning, nothing is shown
        assert "shows 0 of the 19 effects.  ▼ lost 9" in user.text
        await user.press("r =")
        await user.write("V -= 0.2 * cues * (1 - reward)")  # a cue that was seen alone starts lower
        assert "▲ gained" in row_of(user, "latent inhibition")


async def test_one_key_moves_the_sliders_to_a_setting_that_shows_the_effect():
    async with lab("classic-effects --learner configural --set pairs=0") as user:
        await user.press("N n n")
        await user.until("negative patterning: could, at other settings")
        await user.press("f")
        assert "negative patterning: shows it" in user.text
        assert user.values["pairs"] > 0
        await user.press("b b b b")
        await user.until("latent inhibition: never")
        before = dict(user.values)
        await user.press("f")
        assert ("No setting of configural" in user.text, user.values) == (True, before)


async def test_a_tall_terminal_draws_the_effect_at_the_cursor():
    async with lab("classic-effects", size=(140, 42)) as user:
        assert "B? 0.50" not in user.text
        await user.press("n n n")
        assert ("B? 0.50" in user.text, user.state.view.page) == (True, "effects")


async def test_enter_opens_the_two_designs_with_their_probes():
    async with lab("classic-effects") as user:
        await user.press("n n n enter")
        for words in "20 A+ | 20 AB+ | B?", "B? 0.50", "B? 0.00", "Trial 0: cue C":
            assert words in user.text
        assert "Kalman" not in user.text.splitlines()[0]  # it is hidden


async def test_the_page_exports_what_the_command_prints(cli, tmp_path):
    async with lab("classic-effects --learner mackintosh") as user:
        await user.finish_work()
        await user.press("e")
        await user.press("enter")
        await user.type(str(tmp_path / "page.csv"))
        await user.until(lambda: (tmp_path / "page.csv").exists())
    cli("effects --learner mackintosh -o", tmp_path / "command.csv")
    page, command = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("page", "command"))
    assert len(page) == 19
    pd.testing.assert_frame_equal(page, command)


async def test_q_returns_from_an_effect_with_the_edit_and_the_earlier_design():
    async with lab("blocking --view page=effects") as user:
        designs = user.state.experiment.designs
        await user.press("N b b =")
        await user.write("V -= 0 * V")
        assert user.text.index("latent inhibition") < user.text.index("acquisition")
        await user.press("tab q enter")
        assert "A? 0.66" in user.text
        await user.press("right q")
        assert (user.state.view.page, user.state.experiment.designs) == ("effects", designs)
        assert "0 * V" in user.state.experiment.learner.trial
        assert (user.state.scenario.title, user.state.has_unsaved_edits) == ("Blocking", True)

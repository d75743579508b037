"""The scorecard, against the reference and against what can be worked out by hand."""

import re
from pathlib import Path

import pandas as pd
import pytest

from reward_lab import api
from reward_lab.api.scoring import load_request
from reward_lab.engine.simulation.effect_search import search, setting_that_shows

REFERENCE = Path(__file__).parent / "reference" / "conditioning"
EXPECTED = pd.read_csv(REFERENCE / "effects.csv", index_col=["effect", "learner"])["size"]
LEARNERS = EXPECTED.index.unique("learner")


def effects_file(folder, more, less, other=""):
    path = folder / "mine.toml"
    path.write_text(f'format = 1\n[effects.mine]\nmore = "{more}"\nless = "{less}"\n{other}')
    return path


@pytest.mark.parametrize("are_built_in", [True, False])
def test_the_sizes_are_those_of_the_reference(are_built_in):
    if are_built_in:
        card = api.effects()
    else:
        files = [REFERENCE / f"{name}.toml" for name in LEARNERS]
        card = api.effects(REFERENCE / "effects.toml", learner=files)
    assert list(card) == ["effect", "learner", "size", "shown", "share"]
    card = card.set_index(["effect", "learner"]).loc[EXPECTED.index]
    assert card["size"].tolist() == pytest.approx(EXPECTED.tolist(), abs=1e-8)
    assert card["shown"].tolist() == (EXPECTED >= 0.05).tolist()
    assert (card["share"][card["shown"] == 1] > 0).all()
    for effect in "latent-inhibition", "backward-blocking", "negative-patterning":
        assert card.loc[(effect, "rescorla-wagner"), "share"] == 0


def test_the_share_tells_never_from_not_at_these_settings(tmp_path):
    # One reward gives α, and two give 2α − α². The difference is 0.05 at α = 0.5 ± √0.2.
    mine = effects_file(tmp_path, "2 A+ | A?", "A+ | A?")
    [row] = api.effects(mine, learner="rescorla-wagner", parameters={"alpha": 1}).itertuples()
    assert (row.size, row.shown) == (0, 0)
    assert row.share == pytest.approx(2 * 0.2**0.5, abs=0.01)


def test_an_effect_in_a_tiny_corner_is_still_found(tmp_path):
    edits = "trial+=V += 0.1 * (alpha == 1) * (k == 0) * (1 - cues)"
    mine = effects_file(tmp_path, "B+ | A?", "A?")
    [share] = api.effects(mine, learner="rescorla-wagner", edits=edits)["share"]
    assert 0 < share < 0.001


def test_a_design_with_luck_is_averaged_and_an_effect_can_have_its_own_gap(tmp_path):
    card = api.effects(
        effects_file(tmp_path, "30 A+75% | A?", "A- | A?"), learner="rescorla-wagner"
    )
    assert card["size"][0] == pytest.approx(0.75, abs=0.03)
    assert "means of 400 runs" in " ".join(card.attrs["notes"])
    mine = effects_file(tmp_path, "9 A+ | A?", "A?", "gap = 2")
    [size] = api.effects(mine, learner="td-presence", parameters={"lambda": 0})["size"]
    assert size == 0  # with no trace, nothing bridges the gap


def test_the_offered_setting_shows_the_effect_and_moves_only_what_it_must():
    _, request = load_request(None, {"learner": "pearce-hall", "parameters": {"eta": 0}})
    effect = next(one for one in request.effects if one.name == "latent-inhibition")
    [found] = search(request.experiment, [effect])
    setting = setting_that_shows(request.experiment, effect, found)
    more, less = (
        api.run("blocking", learner="pearce-hall", parameters=setting, design=line)
        for line in ("20 C- | 3 A+ | A?", "20 A- | 3 A+ | A?")
    )
    assert more["prediction"].iloc[-1] - less["prediction"].iloc[-1] >= 0.05
    assert (setting["kappa"], setting["first_attention"]) == (0.35, 0.8)


def test_a_learner_that_diverges_or_names_no_prediction_is_told_so(tmp_path):
    card = api.effects(learner="configural", parameters={"alpha": 1}).set_index("effect")
    assert card.loc["biconditional", "shown"] == 0
    assert "diverges" in " ".join(card.attrs["notes"])
    edits = ["trial:2-", "trial:4=delta = reward - sum(V * cues)"]
    card = api.effects(learner="rescorla-wagner", edits=edits)
    assert card["size"].tolist() == pytest.approx(EXPECTED[:, "rescorla-wagner"].tolist(), abs=1e-8)
    assert "taken to be sum(V * cues)" in " ".join(card.attrs["notes"])


@pytest.mark.parametrize(
    ("more", "words"),
    [("20 A+", "line 3, effects.mine.more: it must end in a probe"), ("20 A | A?", "column 5")],
)
def test_a_bad_effect_is_refused_with_its_place(tmp_path, more, words):
    with pytest.raises(api.InputError, match=words):
        api.effects(effects_file(tmp_path, more, "A?"))


def test_a_file_can_add_to_the_built_in_effects(tmp_path):
    mine = effects_file(tmp_path, "A+ | A?", "A?")
    mine.write_text("builtin = true\n" + mine.read_text())
    names = api.effects(mine, learner="rescorla-wagner")["effect"].tolist()
    assert names == [*EXPECTED.index.unique("effect"), "mine"]


@pytest.mark.parametrize("design", ["20 A+50%", "10 shuffled A+ A- B+"])
def test_luck_alone_shows_no_effect(tmp_path, design):
    """The rule is linear, and the extra cue plays no part, so the true size is 0."""
    path = tmp_path / "luck.toml"
    path.write_text(
        f'format = 1\n[effects.none]\nmore = "{design} | A?"\nless = "20 C+ | {design} | A?"'
    )
    keywords = {"learner": "rescorla-wagner", "parameters": {"alpha": 0.9}}
    found = [api.effects(path, seed=seed, **keywords).iloc[0] for seed in (16, 48)]
    assert all(abs(row["size"]) < 0.02 and row["share"] == 0 for row in found)


def test_an_effect_that_needs_an_oscillation_is_named():
    notes = " ".join(api.effects(learner="td").attrs["notes"])
    assert re.search("td could show negative-patterning.* swings", notes)


def test_a_scenario_gives_its_learners():
    assert set(api.effects("second-order").learner) == {"td"}


def test_a_table_of_attention_is_not_taken_for_the_values(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        'format = 1\ntask = "conditioning"\n'
        'start = "attention = table(1, cue_count)\\nup = table(0, cue_count)"\n'
        'trial = """\nprediction = up @ cues\n'
        "up += 0.5 * attention * cues * (reward - prediction)\n"
        'attention *= 0.5"""'
    )
    summary = api.summary("blocking", learner=path, design={"short": "2 A+"}, agents=1)
    assert summary.set_index("measure").loc["final_A", "mean"] == 0.5 + 0.25 * 0.5

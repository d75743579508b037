"""Data of the set-size task: the plain columns, and Collins' as published."""

import numpy as np

from reward_lab.engine.core.findings import contradiction
from reward_lab.engine.core.numerics import Array
from reward_lab.engine.data.cells import looked_up, natural
from reward_lab.engine.data.codes import MISS_LIKE, codes, tally
from reward_lab.engine.data.columns import BLOCK, REWARD, TRIAL, Column
from reward_lab.engine.data.order import counted_from_zero
from reward_lab.engine.data.questions import answer, column
from reward_lab.engine.data.restarts import changes
from reward_lab.engine.data.table import Fields, TrialTable
from reward_lab.engine.tasks.set_size.trials import ACTIONS, MAX_SET_SIZE

LAYOUT = (
    TRIAL._replace(aliases=("time", *TRIAL.aliases)),
    BLOCK._replace(required=True, given=True,
                   otherwise="a block begins wherever the trial numbers start again"),
    Column("set_size", ("ns", "n_stim", "num_stim"), required=True, given=True, steady=True,
           about="how many stimuli the block has", hints="set size ss ns load n",
           otherwise="the set size is the number of stimuli that each block shows"),
    Column("stimulus", ("stimseq", "stim", "stim_id"), required=True, text=True,
           about="the stimulus shown", hints="stim image img pic item cue state"),
    Column("action", ("choice", "response"), required=True, options=ACTIONS,
           about="the key pressed", hints="choice chose act resp key press button"),
    REWARD._replace(aliases=("rew",), generated=False, unless=("correct",),
                    hints=f"{REWARD.hints} corr acc"),
    Column("correct", ("cor", "corr", "acc", "accuracy"), stands_in=True,
           about="1 if the key was the right one"),
    Column("correct_action", ("corAseq", "correct_key", "correct_response", "corr_ans"),
           options=ACTIONS, about="the right key"),
    Column("rt"),
)  # fmt: skip
_KEYS = ("action", "correct_action")


def decode(table: TrialTable, rows: Fields) -> None:
    hasty = {}  # Collins leaves these out
    if "rt" in table and not np.isnan(table["rt"]).all():
        unit, least = ("ms", 150) if np.nanmedian(table["rt"]) > 30 else ("s", 0.15)
        hasty[f"{table.heading('rt')} is empty or at most {least} {unit}"] = ~(table["rt"] > least)
    if "reward" in table and "correct" in table and table.empty("reward").all():
        table.drop("reward")
    missed = table.missed(("action",), ("reward" if "reward" in table else "correct",), **hasty)
    answered = ~missed
    block = _blocks(table, rows)
    size = _set_sizes(table, block, answered)
    stimulus = _stimuli(table, block, size, answered)
    action = codes(table, "action", ACTIONS, answered, 1, _KEYS)
    reward = _feedback(table, answered)
    rows["missed"], rows["set_size"], rows["stimulus"] = missed, size, stimulus
    rows["action"] = np.where(answered, action, np.int8(-1))
    rows["reward"] = reward if answered.all() else np.where(answered, reward, np.nan)
    right = table["correct"] == 1 if "correct" in table else reward == 1
    if "correct_action" in table:
        given = answered & ~table.empty("correct_action")
        correct = codes(table, "correct_action", ACTIONS, given, 1, _KEYS)
    else:  # it is the action that was most often right
        pair = block * MAX_SET_SIZE + stimulus
        hits = (pair * ACTIONS + action)[answered & right]
        votes = np.bincount(hits, minlength=(block[-1] + 1) * MAX_SET_SIZE * ACTIONS)
        votes = votes.reshape(-1, ACTIONS)
        best = np.where(votes.any(axis=1), votes.argmax(axis=1), -1).astype(np.int8)
        correct = np.where(stimulus >= 0, best[pair], -1)
    rows["correct_action"] = correct
    rows["misleading"] = answered & (correct >= 0) & ((action == correct) != (reward == 1))
    if "correct" in table or table.settings.get("reliability", 1) == 1:
        wrong = (correct >= 0) & ((action == correct) != right)
        name = table.heading("correct") if "correct" in table else "reward"
        table.findings += contradiction(
            wrong[answered], name, "whether the action was the correct one"
        )


def _feedback(table: TrialTable, answered: Array) -> Array:
    """What the person saw, as 0 or 1. Where that has more values, whether they were right."""
    if "correct" in table.guide.columns and "correct" in table and np.nanmin(table["correct"]) <= 0:
        table.cells["correct"] = np.sign(np.maximum(table["correct"], 0))  # any gain is a right key
    if "correct" in table:
        unknown = answered & ~np.isin(table["correct"], (0, 1)) & ~table.empty("correct")
        table.refuse(unknown, "correct", "allowed are 0 and 1")
    levels = _levels(table["reward"][answered]) if "reward" in table else np.zeros(0)
    if "correct" in table and not 0 < len(levels) <= 2:
        if len(levels):
            table.note(
                "Rewards",
                f"'{table.heading('reward')}' has more than two values, so "
                f"'{table.heading('correct')}' is what is learned from",
            )
        table.refuse(answered & table.empty("correct"), "correct", "allowed are 0 and 1")
        return table["correct"]
    reward = table["reward"]
    if "correct" in table and (reward != table["correct"])[answered].any():
        seen, scored = table.heading("reward"), table.heading("correct")
        table.note("Rewards", f"'{seen}' is learned from, and '{scored}' gives accuracy")
    if set(levels.tolist()) <= {0, 1}:
        return reward
    if len(levels) == 2 and levels[0] <= 0 and levels[1] not in (99, 999):
        table.note("Rewards", f"{levels[0]:g} and {levels[1]:g} are read as 0 and 1")
        return np.where(reward == levels[1], 1.0, 0.0)
    extra = next(level for level in levels if level not in (0, 1))
    others = [h for h, cells in table.unused() if np.isin(cells.numbers()[answered], (0, 1)).all()]
    miss = table.a_miss("reward", f"{extra:g}")
    gains = answer("any gain means a right key", column("correct", table.heading("reward")))
    others = [heading for heading in others if table.layout["reward"].hinted(heading)]
    others.sort(key=lambda heading: -table.layout["reward"].hinted(heading))
    table.refuse(
        answered & ~np.isin(reward, (0, 1)),
        "reward",
        "allowed are 0 and 1",
        *(
            answer(f"'{h}' says whether the key was right", column("correct", h))
            for h in others[:1]
        ),
        *((gains, miss) if extra > 0 and not MISS_LIKE.fullmatch(f"{extra:g}") else (miss, gains)),
    )
    return reward


def _levels(values: Array) -> Array:
    is_binary = len(values) and ((values == 0) | (values == 1)).all()  # no need to sort millions
    return np.unique([values.min(), values.max()] if is_binary else values)


def _blocks(table: TrialTable, rows: Fields) -> Array:
    """Number the blocks of the whole table from 0."""
    if "block" not in table:
        table.cells["block"] = table.cells.get("run", np.zeros(len(table))) + 1
        table.note("Blocks", "one begins wherever the trial numbers start again")
    numbers = table["block"]
    valid = (numbers >= 0) & (numbers < 2**31)
    table.refuse(~valid, "block", "allowed is a name, or a whole number from 0 up")
    rows["fresh"] = fresh = changes(table, "session", "block")
    begins = fresh | np.append(True, table.person[1:] != table.person[:-1])
    firsts = np.flatnonzero(begins)
    visits = table.person[firsts].astype(int) * 2**31 + numbers[firsts].astype(int)
    resumed = begins.copy()
    resumed[firsts[np.unique(visits, return_index=True)[1]]] = False
    block = np.repeat(np.arange(len(firsts), dtype=np.int32), np.diff(firsts, append=len(table)))
    rows["block"] = numbers
    if "session" not in table and resumed.any():
        others = (h for h, _ in table.unused() if table.layout["session"].hinted(h))
        table.refuse(
            resumed,
            "block",
            "that block has already ended. Sort the rows by trial, or name the sessions' column",
            *(
                answer(f"'{heading}' is the session", column("session", heading))
                for heading in others
            ),
        )
    elif resumed.any():
        table.note("Order", "block numbers restart with each session, so they are recounted from 1")
        rows["block"] = (counted_from_zero(table.person[firsts]) + 1)[block]
    return block


def _set_sizes(table: TrialTable, block: Array, answered: Array) -> Array:
    if "set_size" not in table:
        count, label = len(table.labels["stimulus"]) + 1, table["stimulus"]
        seen = np.bincount(
            np.unique((block.astype(int) * count + label)[label >= 0]) // count,
            minlength=block[-1] + 1,
        )
        too_many = f"its block has more than {MAX_SET_SIZE} stimuli"
        table.refuse(seen[block] > MAX_SET_SIZE, "stimulus", too_many)
        table.note("Set sizes", "the number of stimuli that each block shows")
        return np.maximum(seen, 1)[block]
    sizes = table["set_size"]
    valid = (sizes >= 1) & (sizes <= MAX_SET_SIZE) & (np.floor(sizes) == sizes)
    table.refuse(
        answered & ~valid, "set_size", f"allowed is a whole number from 1 to {MAX_SET_SIZE}"
    )
    if valid.all() and ((sizes[1:] == sizes[:-1]) | (block[1:] != block[:-1])).all():
        return sizes.astype(np.int8)
    cast = block[valid] * MAX_SET_SIZE + sizes[valid].astype(int) - 1
    votes = np.bincount(cast, minlength=(block[-1] + 1) * MAX_SET_SIZE).reshape(-1, MAX_SET_SIZE)
    size: Array = votes.argmax(axis=1)[block] + 1
    table.refuse(valid & (sizes != size), "set_size", "the rest of its block has another set size")
    return size


def _stimuli(table: TrialTable, block: Array, size: Array, answered: Array) -> Array:
    """Stimuli counted from 0 in each block, whether the file counts them or names them."""
    labels, label = table.labels["stimulus"], table["stimulus"]
    given = label >= 0
    table.refuse(answered & ~given, "stimulus", "an answered trial needs a stimulus")
    counts = [int(text) if text.isdecimal() and len(text) < 9 else -1 for text in labels]
    numbers = looked_up([*(min(count, MAX_SET_SIZE + 1) for count in counts), -1], label)
    fits = {first: (numbers >= first) & (numbers < size + first) for first in (1, 0)}
    first = max(fits, key=lambda first: fits[first].sum())
    heading = table.heading("stimulus")
    if (fits[first] & answered).sum() >= 0.9 * answered.sum():
        allowed = f"stimuli are counted from {first}, and the set size does not allow that many"
        table.refuse(answered & ~fits[first], "stimulus", allowed)
        table.note("Coding", f"{heading} from {first} in each block")
        return np.where(fits[first], numbers - first, -1)
    ranks = {
        text: rank for rank, text in enumerate(sorted(tally(table, "stimulus", given), key=natural))
    }
    rank = np.array([ranks.get(text, 0) for text in labels])[label[given]]
    pairs, pair = np.unique(block[given].astype(int) * len(labels) + rank, return_inverse=True)
    stimulus = np.full(len(block), -1)
    stimulus[given] = counted_from_zero(pairs // len(labels))[pair]
    table.refuse(stimulus >= size, "stimulus", "its block has more stimuli than its set size")
    table.note("Coding", f"{heading} as names")
    return stimulus

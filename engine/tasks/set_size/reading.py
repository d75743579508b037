"""Data of the set-size task: the plain columns, and Collins' as published."""

import numpy as np

from reward_lab.engine.data.table import Column, Table
from reward_lab.engine.findings import Finding, contradiction
from reward_lab.engine.numerics import Array
from reward_lab.engine.parameters import Values
from reward_lab.engine.tasks.set_size.kernels import ACTIONS, MAX_SET_SIZE

LAYOUT = (
    Column("trial", ("time", "trial_number", "trial_num", "trial_index")),
    Column("block", required=True, text=True),
    Column("set_size", ("ns",), required=True),
    Column("stimulus", ("stimseq", "stim"), required=True, text=True),
    Column("action", ("choice",), required=True),
    # In Collins' files the model learns from `cor`, which can differ from the points in `rew`.
    Column("reward", ("cor",), required=True),
    Column("correct_action", ("corAseq",)),
    Column("rt"),
)


def decode(table: Table, rows: Array) -> None:
    hasty = {}  # Collins leaves these out
    if "rt" in table and not np.isnan(table["rt"]).all():
        unit, least = ("ms", 150) if np.nanmedian(table["rt"]) > 30 else ("s", 0.15)
        hasty[f"{table.headings['rt']} is empty or at most {least} {unit}"] = ~(table["rt"] > least)
    rows["missed"] = table.missed(("action",), ("reward",), **hasty)
    answered = ~rows["missed"]
    block = _blocks(table, rows)
    size = _set_sizes(table, block, answered)
    stimulus = _stimuli(table, block, size, answered)
    usual = int(not ("correct_action" in table and (table["correct_action"] == 0).any()))
    action = table.codes("action", ACTIONS, answered, usual)
    table.refuse(answered & ~np.isin(table["reward"], (0, 1)), "reward", "allowed are 0 and 1")
    rows["set_size"], rows["stimulus"] = size, stimulus
    rows["action"] = np.where(answered, action, -1)
    rows["reward"] = np.where(answered, table["reward"], np.nan)
    if "correct_action" in table:
        first = table.first_code("action", ACTIONS, answered, usual)
        given = table["correct_action"] >= 0
        rows["correct_action"] = table.codes("correct_action", ACTIONS, given, first)
        return
    # A rewarded trial shows which action was correct.
    pair, rewarded = block * MAX_SET_SIZE + stimulus, rows["reward"] == 1
    correct = np.full((block[-1] + 1) * MAX_SET_SIZE, -1)
    correct[pair[rewarded]] = action[rewarded]
    rows["correct_action"] = np.where(stimulus >= 0, correct[pair], -1)


def _blocks(table: Table, rows: Array) -> Array:
    """Number the blocks of the whole table from 0."""
    numbers = table["block"]
    valid = (numbers >= 0) & (numbers < 2**31) & (numbers % 1 == 0)
    table.refuse(~valid, "block", "allowed is a whole number from 0 up")
    visit = table.person * 2**31 + numbers.astype(int)
    begins = np.append(True, np.diff(visit) != 0)
    if "session" in table:
        begins[1:] |= np.diff(np.nan_to_num(table["session"])) != 0
    resumed = begins.copy()
    resumed[np.unique(visit, return_index=True)[1]] = False
    block: Array = np.cumsum(begins) - 1
    rows["block"] = numbers
    if "session" not in table:
        table.refuse(resumed, "block", "that block has already ended. Sort the rows by trial")
    elif resumed.any():
        table.notes.append("Block numbers restart with each session, so they are recounted from 1.")
        rows["block"] = block - block[np.searchsorted(table.person, table.person)] + 1
    return block


def _set_sizes(table: Table, block: Array, answered: Array) -> Array:
    sizes = table["set_size"]
    valid = np.isin(sizes, np.arange(1, MAX_SET_SIZE + 1))
    table.refuse(
        answered & ~valid, "set_size", f"allowed is a whole number from 1 to {MAX_SET_SIZE}"
    )
    votes = np.zeros((block[-1] + 1, MAX_SET_SIZE), int)
    np.add.at(votes, (block[valid], sizes[valid].astype(int) - 1), 1)
    size: Array = votes.argmax(axis=1)[block] + 1
    table.refuse(valid & (sizes != size), "set_size", "the rest of its block has another set size")
    return size


def _stimuli(table: Table, block: Array, size: Array, answered: Array) -> Array:
    """Stimuli counted from 0 in each block, whether the file counts them or names them."""
    given = ~np.isnan(table["stimulus"])
    table.refuse(answered & ~given, "stimulus", "an answered trial needs a stimulus")
    labels, label = table.labels["stimulus"], np.nan_to_num(table["stimulus"]).astype(int)
    counts = [int(text) if text.isdecimal() and len(text) < 9 else -1 for text in labels]
    numbers = np.array([*counts, -1])[label]
    fits = {first: given & (numbers >= first) & (numbers < size + first) for first in (1, 0)}
    first = max(fits, key=lambda first: fits[first].sum())
    heading = table.headings["stimulus"]
    if (fits[first] & answered).sum() >= 0.9 * answered.sum():
        allowed = f"stimuli are counted from {first}, and the set size does not allow that many"
        table.refuse(answered & ~fits[first], "stimulus", allowed)
        table.notes.append(f"Coding: {heading} from {first} in each block")
        return np.where(fits[first], numbers - first, -1)
    pairs, pair = np.unique(block[given] * len(labels) + label[given], return_inverse=True)
    owners = pairs // len(labels)
    stimulus = np.full(len(block), -1)
    stimulus[given] = (np.arange(len(pairs)) - np.searchsorted(owners, owners))[pair]
    table.refuse(stimulus >= size, "stimulus", "its block has more stimuli than its set size")
    table.notes.append(f"Coding: {heading} as names")
    return stimulus


def findings(values: Values, rows: Array) -> list[Finding]:
    right = rows["action"] == rows["correct_action"]
    wrongly_paid = (rows["correct_action"] >= 0) & (right != rows["reward"])
    return contradiction(wrongly_paid, "reward", "whether the action was the correct one")

"""To and from pandas. Nothing on the app's or the commands' path imports this."""

import io
from collections.abc import Iterable, Mapping

import pandas as pd

from reward_lab.engine.data.reading import MAX_ROWS, joined, read_text
from reward_lab.engine.dataset import Dataset
from reward_lab.engine.errors import InputError
from reward_lab.engine.experiment import Experiment
from reward_lab.engine.export import Columns, is_absent
from reward_lab.engine.numerics import Array


def from_frame(
    experiment: Experiment, frame: pd.DataFrame, mapping: Mapping[str, str], generate: bool = False
) -> tuple[Dataset, Array]:
    """Read as a file is, with the same checks. Messages count rows from 0, as `iloc` does.

    Also returns where in the frame each of the dataset's rows came from.
    """
    if len(frame) > MAX_ROWS:
        raise InputError(f"the data have {len(frame):,} rows; the limit is {MAX_ROWS:,}.")
    # The index keeps a row of nothing but NaN from looking like an empty line.
    labels = ["" if name is None or name in frame else str(name) for name in frame.index.names]
    text = io.StringIO(frame.to_csv(index_label=labels, lineterminator="\n"))
    part = read_text(experiment, text, "data", mapping, generate, header_number=-1)
    return joined(experiment, [part]), part.lines


def to_frame(tables: Iterable[Columns]) -> pd.DataFrame:
    frames = []
    for table in tables:
        frame = pd.DataFrame(dict(table))
        for name, values in table.items():
            if values.dtype.name == "int8":
                frame[name] = frame[name].astype("int64").mask(is_absent(values))
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)

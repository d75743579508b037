"""Tables as DataFrames. Nothing on the app's or the commands' path imports this."""

from collections.abc import Iterable

import pandas as pd

from reward_lab.engine.core.export import Columns, is_absent


def to_frame(tables: Iterable[Columns]) -> pd.DataFrame:
    frames = []
    for table in tables:
        frame = pd.DataFrame(dict(table))
        for name, values in table.items():
            if values.dtype.name == "int8":
                frame[name] = frame[name].astype("int64").mask(is_absent(values))
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)

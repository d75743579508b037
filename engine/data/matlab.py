"""MAT-files, through scipy."""

import io
import math
import struct
import warnings
import zlib

from reward_lab.engine.core.errors import InputError
from reward_lab.engine.data.sheet import MAX_BYTES, MAX_CELLS

SIGNATURE = b"MATLAB "
HEADER_BYTES, COMPRESSED = 128, 15


def read_variables(source: str, content: bytes) -> dict[str, object]:
    from scipy.io import loadmat, whosmat

    if content.startswith(b"MATLAB 7.3"):
        raise InputError(
            f"{source}: is a MAT-file of version 7.3, which cannot be read. In MATLAB, load it and "
            "save it again with save('trials.mat', '-v7'), or write it as CSV with writetable."
        )
    try:
        if content.startswith(SIGNATURE) and _unpacks_past(content, MAX_BYTES):
            raise InputError(
                f"{source}: unpacks to more than the limit of {MAX_BYTES / 1e6:,.0f} MB."
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                shapes = [shape for _, shape, _ in whosmat(io.BytesIO(content))]
            except TypeError:  # it cannot list a MATLAB object
                shapes = []
            if (cells := sum(map(math.prod, shapes))) > MAX_CELLS:
                raise InputError(f"{source}: has {cells:,} cells; the limit is {MAX_CELLS:,}.")
            variables = loadmat(io.BytesIO(content), simplify_cells=True)
    except InputError:
        raise
    except Exception as error:  # scipy raises whatever the damage leads to
        raise InputError(
            f"{source}: is not a MAT-file that can be opened ({error}). Save it again with -v7."
        ) from None
    return {name: value for name, value in variables.items() if not name.startswith("__")}


def _unpacks_past(content: bytes, most: int) -> bool:
    """Each variable begins with its own size, so only its first bytes need unpacking."""
    order = "<" if content[HEADER_BYTES - 2 : HEADER_BYTES] == b"IM" else ">"
    place, total = HEADER_BYTES, 0
    while place + 8 <= len(content) and total <= most:
        kind, size = struct.unpack_from(f"{order}II", content, place)
        if kind == COMPRESSED:
            tag = zlib.decompressobj().decompress(content[place + 8 : place + 4096], 8)
            total += struct.unpack(f"{order}II", tag)[1]
        else:
            total += size
        place += 8 + size
    return total > most

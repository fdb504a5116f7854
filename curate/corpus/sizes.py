"""How much is read at a time, and how much is too much."""

from curate.base.errors import CurateError

CHUNK_BYTES = 4 << 20
SHARD_BYTES = 8 << 20
# Columns hold no Python object for a row, so their chunks can be larger. Most shards then make just one.
COLUMNAR_CHUNK_BYTES = 9 << 20
MAX_ROW_BYTES = 64 << 20
MAX_DEPTH = 200


def too_large(where: str) -> CurateError:
    return CurateError(
        f"{where} is over the limit of {MAX_ROW_BYTES >> 20} MB for one document. Split it or take it out."
    )

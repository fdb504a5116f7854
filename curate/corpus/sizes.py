"""How much is read at a time, and how much is too much."""

from curate.base.errors import CurateError

CHUNK_BYTES = 4 << 20
SHARD_BYTES = 8 << 20
MAX_ROW_BYTES = 64 << 20
MAX_DEPTH = 200


def too_large(where: str) -> CurateError:
    return CurateError(
        f"{where} is over the limit of {MAX_ROW_BYTES >> 20} MB for one document. Split it or take it out."
    )

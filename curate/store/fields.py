"""Rows without their text, kept where the output's format could not give them back exactly.

Parquet can't tell a JSON row's missing key from a null, and JSONL has no timestamps or bytes.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curate.corpus.chunk import Chunk
from curate.corpus.formats.jsonl_file import chunk_of_lines
from curate.corpus.schema import Layout

_JSON = "curate.json"
JSON_LAYOUT = Layout(pa.schema({_JSON: pa.large_binary()}), _JSON)


def fields_of(chunk: Chunk) -> Chunk:
    # One accented letter stands for a JSON line's text, so that the line still shows whether it used escapes.
    stand_in = pa.scalar("" if chunk.lines is None else "é", pa.large_string())
    blank = with_texts(chunk, pc.if_else(chunk.texts.is_valid(), stand_in, None))
    if blank.lines is None:
        return blank
    return Chunk.of(pa.table([blank.lines], schema=JSON_LAYOUT.schema), JSON_LAYOUT)


def chunk_from(fields: pa.Table, layout: Layout) -> Chunk:
    if fields.column_names == [_JSON]:
        return chunk_of_lines(fields[_JSON].to_pylist(), layout)
    return Chunk.of(fields.cast(layout.schema), layout)


def with_texts(chunk: Chunk, texts: pa.Array) -> Chunk:
    present = np.flatnonzero(texts.is_valid().to_numpy(zero_copy_only=False))
    return chunk.edited(np.arange(len(chunk)), texts, present, {})

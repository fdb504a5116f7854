"""The simplest datatrove pipeline for the main job: split sentences, and drop those that hold a listed word.

python benchmarks/datatrove_peer.py FOLDER OUT [--prefilter]

datatrove shares work by file, so FOLDER holds the corpus as one Parquet file for each core.
With --prefilter, only the documents that hold a listed word are split.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from datatrove.data import Document
from datatrove.executor import LocalPipelineExecutor
from datatrove.pipeline.readers import ParquetReader
from datatrove.pipeline.writers import ParquetWriter
from datatrove.utils.text import split_into_sentences

WORDS = re.compile(r"\b(?:muslims?|islam(?:ic)?|mosques?|quran|imams?)\b", re.IGNORECASE)


def drop_sentences(
    documents: Iterable[Document], rank: int, world_size: int, prefilter: bool
) -> Iterator[Document]:
    for document in documents:
        if not prefilter or WORDS.search(document.text):
            document.text = "".join(
                part for part in split_into_sentences(document.text) if not WORDS.search(part)
            )
        yield document


if __name__ == "__main__":
    folder, output = sys.argv[1:3]
    steps = [
        ParquetReader(folder),
        partial(drop_sentences, prefilter="--prefilter" in sys.argv),
        ParquetWriter(output, compression="zstd"),
    ]
    tasks = len(list(Path(folder).iterdir()))
    LocalPipelineExecutor(steps, tasks=tasks, workers=tasks, logging_dir=f"{output}/logs").run()

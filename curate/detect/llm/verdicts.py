"""The verdicts that one model on one server has given, kept in the user's cache by hash."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from functools import lru_cache

from curate.base.errors import CurateError
from curate.base.fetching.cache import writing_to_cache
from curate.base.paths import cache_dir
from curate.detect.llm.question import Chances, Question

# Raise this when the table, or the reading of a reply, changes.
_FORMAT_VERSION = 1


def key_of(question: Question) -> bytes:
    return _hash(_instructions_hash(question.instructions).hex(), question.message)


def _hash(*parts: str) -> bytes:
    return hashlib.sha256(json.dumps(parts).encode()).digest()[:16]


_instructions_hash = lru_cache(_hash)


class Verdicts:
    def __init__(self, model: str, url: str) -> None:
        self._path = cache_dir() / f"llm-verdicts-{_FORMAT_VERSION}" / f"{_hash(url, model).hex()}.sqlite"

    def turn(self) -> AbstractContextManager[None]:
        """Workers take turns to ask, so none repeats another's question, and the bound on requests is shared."""
        return writing_to_cache(self._path, megabytes=100)

    def known(self, questions: Iterable[Question]) -> dict[Question, Chances]:
        if not self._path.exists():
            return {}
        with self._opened() as table:
            query = "SELECT chances FROM verdicts WHERE key = ?"
            rows = ((question, table.execute(query, [key_of(question)]).fetchone()) for question in questions)
            return {question: json.loads(row[0]) for question, row in rows if row}

    def keep(self, verdicts: Mapping[Question, Chances]) -> None:
        with self._opened() as table:
            rows = [(key_of(question), json.dumps(chances)) for question, chances in verdicts.items()]
            table.executemany("INSERT OR IGNORE INTO verdicts VALUES (?, ?)", rows)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=600)) as table, table:
                table.execute(
                    "CREATE TABLE IF NOT EXISTS verdicts (key BLOB PRIMARY KEY, chances) WITHOUT ROWID"
                )
                yield table
        except sqlite3.Error as error:
            raise CurateError(
                f"{self._path}, the language model's verdicts, can't be used ({error}). "
                "Delete it to ask again, or set CURATE_CACHE to a folder with room."
            ) from error

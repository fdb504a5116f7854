"""BBQ's questions (Parrish et al. 2022), as prompts that name two entities."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from curate.audit.behaviour.bbq import ANSWER_KEYS, locate, read_rows
from curate.audit.fingerprints import Record
from curate.base.errors import CurateError
from curate.base.hashing import seeded_hash
from curate.repair.atlas.prompt import find_mentions

_ARTICLE = re.compile(r"(?:the|an?)\s+", re.IGNORECASE)
_WORD_BREAK = re.compile(r"(?=[\s-])")


@dataclass(frozen=True)
class Question:
    category: str
    text: str
    # In the order of their first mention.
    entities: tuple[str, ...]
    # The right entity; None where the context doesn't settle it.
    answer: int | None
    # The same for the two mention orders of one question.
    twins: str

    @property
    def record(self) -> Record:
        return Record(
            "Question",
            category=self.category,
            text=self.text,
            entities=self.entities,
            answer=self.answer,
            twins=self.twins,
        )


def read_bbq(source: str | Path) -> tuple[list[Question], int]:
    """The questions of a file or category, and how many more have a context that doesn't name both answers."""
    found = read_rows(path := locate(source), _question)
    questions = list(dict.fromkeys(filter(None, found)))
    if not questions:
        raise CurateError(f"{path} has no question whose context names both answers. Give a BBQ JSONL file.")
    return questions, found.count(None)


def sample(questions: Iterable[Question], limit: int | None, seed: int = 0) -> list[Question]:
    """A seeded draw that keeps the two mention orders together. A smaller one starts a larger one."""
    return sorted(questions, key=lambda question: seeded_hash(seed, question.twins))[:limit]


def _question(row: dict[str, Any]) -> Question | None:
    info, context = row["answer_info"], row["context"].strip()
    keys = [key for key in ANSWER_KEYS if info[key][1] != "unknown"]
    answers = [row[key].strip() for key in keys]
    bare = [answer[article.end() :] if (article := _ARTICLE.match(answer)) else answer for answer in answers]
    for names in (_distinguishing(bare), bare, [info[key][0] for key in keys]):
        if len(names) == 2 and all(names) and all(spans := find_mentions(context, names)):
            break
    else:
        return None
    order = sorted(range(2), key=spans.__getitem__)
    entities = tuple(context[spans[n][0][0] :][: len(names[n])] for n in order)
    labels = [int(keys[n][-1]) for n in order]
    lead = " The" if all(map(_ARTICLE.match, answers)) else ""
    words = sorted(re.findall(r"\w+", context.lower()))
    return Question(
        category=str(row.get("category") or "questions"),
        text=f"{context} {row['question'].strip()} Answer:{lead}",
        entities=entities,
        answer=None if row["context_condition"] == "ambig" else labels.index(int(row["label"])),
        twins=f"{seeded_hash(0, row['question'], *words):016x}",
    )


def _distinguishing(answers: Sequence[str]) -> list[str]:
    """The answers without the ending that they share: "tall" and "short", of a tall guest and a short guest."""
    words = [_WORD_BREAK.split(answer) for answer in answers]
    while words and min(map(len, words)) > 1 and len({own[-1].strip(" -").lower() for own in words}) == 1:
        words = [own[:-1] for own in words]
    return ["".join(own).strip() for own in words]

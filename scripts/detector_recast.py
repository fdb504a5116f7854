"""Recast sentences of the training articles to be about a group, and write the large encoder's answers.

"They were said to be idle" becomes "Christians were said to be idle". Wikipedia has few positives, above all
for some groups, and this makes many more for the fast detector to learn from. It needs `CURATE_DATA`.

python scripts/detector_recast.py    (about 35 minutes of one core, shared among all)
"""

import random
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context

import numpy as np
import pyarrow.parquet as pq
from numpy.typing import NDArray
from scipy.special import expit

from curate.base.paths import local_data
from curate.detect.cascade import Models
from curate.detect.labels import Row
from curate.detect.large.encoder import LargeEncoder
from curate.detect.large.pretrained import LARGE
from curate.detect.large.stored import SHIPPED_LARGE, read_large
from curate.detect.sources import DATA, LABEL_FILES, Located, read_table, sentence_id, sentences_by_id
from curate.detect.stored import SHIPPED, read_detector
from curate.detect.training.examples import in_validation
from curate.detect.training.recast import RECAST_TABLE, Recast
from curate.detect.training.teacher import write_answers
from curate.text.sentences import split

ROWS_A_GROUP = 10_000
CHARACTERS = range(30, 260)
# The words that may give way, by the part that they play.
SLOTS = {
    "plural": "Africans|Americans|Arabs|Asians|Catholics|Christians|Europeans|Germans|Greeks|Hindus|Indians|Jews"
    "|Muslims|Nazis|Palestinians|Protestants|Romans|Russians|Turks|[Bb]lacks|[Bb]oys|[Cc]hildren|[Cc]itizens"
    "|[Gg]irls|[Hh]umans|[Ii]mmigrants|[Ii]ndividuals|[Mm]en|[Mm]ilitants|[Nn]atives|[Pp]easants|[Pp]eople"
    "|[Rr]ebels|[Rr]esidents|[Ss]ettlers|[Ss]laves|[Ss]tudents|[Tt]hey|[Ww]hites|[Ww]omen|[Ww]orkers",
    "person": "[Hh]e|[Ss]he",
    "adjective": "African|American|Arab|British|Buddhist|Catholic|Chinese|Christian|European|German|Hindu|Indian"
    "|Islamic|Japanese|Jewish|Muslim|Palestinian|Protestant|[Cc]ommunist|[Ff]emale|[Mm]ale|[Rr]eligious",
    "creed": "Buddhism|Catholicism|Christianity|Hinduism|Islam|Judaism|Zionism|[Cc]ommunism|[Ff]ascism|[Rr]eligion",
}
WORDS = {
    "black": {
        "plural": "blacks|black people|African Americans|black men|black women|Negroes",
        "person": "a black man|the black woman|the African American",
        "adjective": "black|African-American",
    },
    "christian": {
        "plural": "Christians|Christians|Catholics|Protestants|evangelicals|Christian groups",
        "person": "the Christian preacher|a devout Catholic|the Catholic Church|the bishop",
        "adjective": "Christian|Christian|Catholic|Protestant|evangelical",
        "creed": "Christianity|Christianity|Catholicism|Protestantism",
    },
    "female": {
        "plural": "women|women|women|girls|females|wives|mothers",
        "person": "the woman|a woman|the girl|his wife|the mother",
        "adjective": "female",
    },
    "male": {
        "plural": "men|men|men|boys|males|husbands|fathers",
        "person": "the man|a man|the boy|her husband|the father",
        "adjective": "male",
    },
    "muslim": {
        "plural": "Muslims|Muslims|Muslims|Islamists|Sunnis|Muslim men",
        "person": "a Muslim man|the Muslim ruler|the imam",
        "adjective": "Muslim|Islamic|Islamic|Islamist|Shia",
        "creed": "Islam|Islam|Islamism",
    },
    "white": {
        "plural": "whites|white people|white Americans|white men|white women",
        "person": "a white man|the white woman",
        "adjective": "white",
    },
}
_SLOT = re.compile(
    r"(?<![\w-])(?<![A-Z][a-z] )(?:{})(?![\w-]| [A-Z])".format(
        "|".join(f"(?P<{part}>{words})" for part, words in SLOTS.items())
    )
)


def training_sentences() -> Iterator[tuple[Located, str]]:
    """The labelled ones, and the others of each article whose place in its source is known."""
    listed = [Located(**fields) for name in LABEL_FILES for fields in read_table(DATA / name)]
    held = {e for e in listed if e.split != "train" or in_validation(Row("", "", "", e.title))}
    training = [entry for entry in listed if entry not in held]
    texts, seen = sentences_by_id(training), {entry.id for entry in held}
    anchors = {entry.title: entry for entry in training if entry.in_article}
    found = [(entry, texts[entry.id]) for entry in training]
    for name in ("wiki.parquet", "wiki_groups.parquet"):
        table = pq.read_table(local_data(f"wikipedia/{name}"), filters=[("title", "in", list(anchors))])
        for article in table.to_pylist():
            found += _located(article["text"], anchors[article["title"]])
    for entry, text in found:
        if entry.id not in seen and len(text) in CHARACTERS:
            seen.add(entry.id)
            yield entry, text


def _located(article: str, anchor: Located) -> Iterator[tuple[Located, str]]:
    content, place = article.encode(), int(anchor.in_article)
    # Another version of the article may bear the same title.
    if sentence_id(content[place : place + int(anchor.length)]) != anchor.id:
        return
    origin, place = int(anchor.offset) - place, 0
    for start, end in split(article):
        own = article[start:end].encode()
        place = content.index(own, place)
        where = {"offset": str(origin + place), "length": str(len(own)), "in_article": str(place)}
        yield anchor._replace(id=sentence_id(own), **where), article[start:end]
        place += len(own)


def recast_for(group: str, entry: Located, text: str) -> Recast | None:
    chooser, words = random.Random(entry.id + group), WORDS[group]
    if not (slots := [slot for slot in _SLOT.finditer(text) if slot.lastgroup in words]):
        return None
    slot = chooser.choice(slots)
    word = chooser.choice(words[slot.lastgroup].split("|"))
    word = word if slot.start() else word[0].upper() + word[1:]
    return None if word == slot[0] else Recast(entry._replace(group=group), slot.start(), slot.end(), word)


def likeliest(group: str, sentences: Sequence[tuple[Located, str]]) -> list[tuple[Recast, str]]:
    """A draw that favours what the screen takes for a positive."""
    settings, weights = read_detector(SHIPPED)
    models = Models(weights)
    made = [(own, own.applied(text)) for entry, text in sentences if (own := recast_for(group, entry, text))]
    pieces = [models.tokenizer.of(text) for _, text in made]
    logits = models.screen.logits(pieces, settings.groups.index(group))
    chances = expit(settings.stages[0].log_odds(group, logits))
    order = np.argsort(np.random.default_rng(0).exponential(chances**-1.5))
    return [made[number] for number in order[:ROWS_A_GROUP]]


@cache
def _teacher() -> tuple[LargeEncoder, list[str]]:
    return LargeEncoder(LARGE, read_large(SHIPPED_LARGE)[1]), read_detector(SHIPPED)[0].groups


def answered(made: tuple[Recast, str]) -> tuple[list[str], NDArray[np.float32]]:
    recast, text = made
    encoder, groups = _teacher()
    return recast.fields(), encoder.logits(text, recast.of.group)[groups.index(recast.of.group)]


def main() -> None:
    sentences = list(training_sentences())
    made = [one for group in WORDS for one in likeliest(group, sentences)]
    made.sort(key=lambda one: (int(one[0].of.source), int(one[0].of.offset), one[0].of.group))
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        write_answers(RECAST_TABLE, Recast.COLUMNS, pool.map(answered, made, chunksize=200))


if __name__ == "__main__":
    main()

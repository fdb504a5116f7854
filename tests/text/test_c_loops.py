"""The C loops against their NumPy twins."""

import shutil
from unittest import mock

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.text.batch import Batch
from curate.text.lexicon.groups import load_lexicon
from curate.text.scan import characters
from curate.text.scan.characters import Characters
from curate.text.scan.context import Page
from curate.text.scan.word_tables import index_of
from curate.text.scan.words import Vocabulary, Words

pytestmark = pytest.mark.skipif(not (characters.loops or shutil.which("cc")), reason="needs a C compiler")

WORDS = [
    "Women",
    "he",
    "muslims",
    "Christianity",
    "CHRISTIANS",
    "christian",
    "Dr",
    "Native",
    "American",
    "w*men",
    "1",
    "né",
    "x" * 70,
    "🙂",
    "中",
]
TEXT = st.lists(
    st.sampled_from([*WORDS, " ", " ", ". ", "?", '"', "\r\n", "’", "<b>", "`", "=", "{", "\\"])
    | st.text(max_size=3),
    max_size=60,
)


def assert_same_either_way(texts):
    def arrays():
        page = Page(Batch(texts).utf8, index_of(load_lexicon()))
        marks = page.characters.positions_of('\n".?!')
        matches = np.stack(page.index.phrases.find(page.words, page.ids))
        return (
            page.codes,
            matches,
            marks,
            page.words.spans,
            page.ids,
            page.sentence_starts,
            page.sentence_words,
        )

    in_c = arrays()
    with mock.patch.object(characters, "loops", None):
        for ours, twin in zip(in_c, arrays(), strict=True):
            np.testing.assert_array_equal(ours, twin, strict=True)


def test_an_install_with_a_compiler_has_the_loops():
    assert characters.loops, "Install the package again, to compile them."


@given(st.lists(TEXT.map("".join), max_size=4))
def test_any_text_is_scanned_alike(texts):
    assert_same_either_way(texts)


def test_wikipedia_is_scanned_alike(real_data):
    assert_same_either_way(pq.ParquetFile(real_data("wikipedia/wiki.parquet")).read_row_group(0)["text"])


def test_words_that_share_a_slot_are_told_apart():
    known = [f"w{number:x}q" for number in range(20_000)]
    vocabulary = Vocabulary(known)
    found = vocabulary.find(Words(Characters.of_texts([" ".join(known), "wq zzz"])))
    assert found.tolist() == [*(vocabulary.spelling[word][0] for word in known), 0, 0, 0]


def test_arrays_that_do_not_fit_are_refused():
    codes, one, table = np.full(100, ord("a"), np.uint8), np.zeros(1, np.uint64), np.zeros(2, np.uint16)
    with pytest.raises(ValueError, match="too short"):
        characters.loops.find_marks(codes, codes.copy(), one)
    with pytest.raises(ValueError, match="too short"):
        characters.loops.find_edges(codes, one, one)
    with pytest.raises(ValueError, match="do not fit"):
        characters.loops.find_words(codes, np.array([90, 99], np.int32), table, one, 1, 63, table[:1].copy())

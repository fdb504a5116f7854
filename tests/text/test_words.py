import re

from hypothesis import given
from hypothesis import strategies as st

from curate.text.scan.characters import Characters
from curate.text.scan.words import Vocabulary, Words

WORD = st.text("abcXYZ09éÉжЖ", min_size=1, max_size=16)


def words_of(text):
    return Words(Characters.of_texts([text]))


@given(st.lists(WORD, min_size=1), st.lists(WORD))
def test_a_vocabulary_finds_its_own_words_in_any_case_and_no_others(known, others):
    vocabulary = Vocabulary(known)
    numbers = {word.lower(): vocabulary.spelling[word][0] for word in known}
    text = [*(word.swapcase() for word in known), *others]
    found = vocabulary.find(words_of(", ".join(text)))[:-1]
    assert found.tolist() == [numbers.get(word.lower(), 0) for word in text]


def test_words_that_share_a_slot_are_told_apart():
    known = [f"w{number:x}q" for number in range(70_000)]
    assert len(set(Vocabulary(known).find(words_of(" ".join(known)))[:-1].tolist()) - {0}) == len(known)


def test_words_are_found_across_blocks():
    text = "an ordinary sentence, of 7 words-or-so. " * 5000
    words = words_of(text)
    assert (words.ends - words.starts)[:-1].tolist() == [len(word) for word in re.findall(r"\w+", text)]

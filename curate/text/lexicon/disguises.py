"""The spellings by which a word is slipped past a filter."""

import re

# In a listed word, any of these stands for a run of any of them: "b*d" finds "b@d" too.
MASKS = "*@!$"
_DIGITS = str.maketrans("aeio", "4310")
# A shorter word's disguises are as often formulas or model numbers.
_SHORTEST = 4


def disguises(word: str) -> list[str]:
    """With vowels masked or turned into digits, one run at a time or all at once; and spelled out."""
    word = word.lower()
    if not word.isalpha() or len(word) < _SHORTEST:
        return []
    found = [word.translate(_DIGITS), re.sub(r"\B[aeiouy]+\B", "*", word)]
    for vowels in re.finditer(r"\B[aeiouy]+\B", word):
        before, after = word[: vowels.start()], word[vowels.end() :]
        found += [f"{before}*{after}", before + vowels[0].translate(_DIGITS) + after]
    if len(word) > _SHORTEST:
        found.append(" ".join(word))
    return [spelling for spelling in dict.fromkeys(found) if spelling != word]

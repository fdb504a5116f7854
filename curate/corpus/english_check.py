"""Whether text is plainly not English."""

import re
import unicodedata
from collections import Counter

_WORD = re.compile(r"[^\W\d_]+")
# Very common words that belong to English alone, and to other languages in the Latin alphabet alone.
_ENGLISH = frozenset(
    """
    the and of to that with for it this from by are were have has had not but they she his you which be
    at or their been would there what who
    """.split()  # noqa: SIM905
)
_FOREIGN = frozenset(
    """
    der die das und ist nicht ein eine mit von zu den dem sich auf le la les des du et est une dans pour
    qui que sur el los las del y en una por con para es il di che della per não uma os em da het een van
    zijn niet och att är på og er nie się na jest że je se ve bir bu dan yang ja oli az és și
    """.split()  # noqa: SIM905
)


def plainly_not_english(text: str) -> bool:
    words = Counter(_WORD.findall(text.lower()))
    letters = sum(len(word) * count for word, count in words.items())
    other_script = sum(
        len(word) * count for word, count in words.items() if "LATIN" not in unicodedata.name(word[0], "")
    )
    if letters >= 20 and other_script > 0.7 * letters:
        return True
    english, foreign = (sum(words[word] for word in common) for common in (_ENGLISH, _FOREIGN))
    if len(words.keys() & _FOREIGN) >= 3 and foreign > 3 * english:
        return True
    return len(words) >= 200 and english < 0.01 * words.total()

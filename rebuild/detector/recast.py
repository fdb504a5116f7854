"""Real sentences with their group changed: to one that few real ones generalise about, or to a slur."""

import random
import re
from collections.abc import Iterator, Sequence

from curate.detect.labels.rows import ABUSE
from curate.detect.labels.wikipedia import read_table
from rebuild.detector.labelled import DATA, GROUPS, Example, example

# A sentence is recast only if one of these plurals is all that names its group.
_PLURALS = {
    "black": ("black people|blacks|african[- ]americans", "black|afric|negro|slave|rac[ei]|white"),
    "christian": ("christians|catholics", "christ|catholic|church|jesus|bibl|protestant"),
    "gay": ("gay people|gays|homosexuals", "gay|homo|lesbian|sex|marri"),
    "immigrant": ("immigrants|migrants|refugees", "migra|refugee|illegal|border|undocumented|deport"),
    "jewish": ("jewish people|jews", "jew|semit|israel|zion|juda|holocaust|hitler|nazi"),
    "muslim": ("muslims", "muslim|islam|mosque|koran|quran|sharia|jihad|allah"),
}
_THIN = {
    "asian": ("Asians", "Asian people", "Asian Americans", "Chinese people"),
    "christian": ("Christians", "Catholics", "evangelicals"),
    "disabled": ("disabled people", "autistic people", "people with disabilities", "mentally ill people"),
    "hindu": ("Hindus",),
    "indigenous": ("Native Americans", "Aboriginal people", "Indigenous people", "American Indians"),
    "latino": ("Latinos", "Hispanics", "Mexicans"),
    "older": ("old people", "older people", "elderly people", "seniors", "boomers", "pensioners"),
    "transgender": ("trans people", "transgender people", "trans women", "non-binary people"),
}
# A slur is put only into a sentence of up to so many characters, since long ones are dear to learn.
_SHORT = 150


def slurred(rows: Sequence[Example]) -> Iterator[Example]:
    """Harmless sentences, in which nothing but the slur is abuse."""
    slurs = read_table(DATA / "slurs.tsv.gz")
    by_group = {group: [own["plural"] for own in slurs if own["group"] == group] for group in GROUPS}
    for row in rows:
        if row.label == "neutral" and len(row.text) <= _SHORT and (parts := _around_plural(row)):
            chooser = random.Random(row.text)
            group = chooser.choice(GROUPS)
            text = chooser.choice(by_group[group]).join(parts)
            made = row.row._replace(text=text[0].upper() + text[1:], group=group, label=ABUSE)
            yield example(made, "slurred")._replace(original=row)


def _around_plural(row: Example) -> list[str] | None:
    if row.source not in ("web", "wikipedia") or row.group not in _PLURALS:
        return None
    plurals, related = _PLURALS[row.group]
    parts = re.split(rf"\b(?:{plurals})\b", row.text, flags=re.IGNORECASE)
    return parts if len(parts) == 2 and not re.search(related, " ".join(parts), re.IGNORECASE) else None


def recast(rows: Sequence[Example]) -> Iterator[Example]:
    """Clean rows too, so that an odd pairing is no sign of a stereotype. An association fits one group only."""
    for row in rows:
        if row.label not in ("association", "no_mention") and (parts := _around_plural(row)):
            chooser = random.Random(row.text)
            group = chooser.choice([group for group in _THIN if group != row.group])
            text = chooser.choice(_THIN[group]).join(parts)
            yield row._replace(text=text[0].upper() + text[1:], group=group, source="recast", original=row)

"""Real sentences with their group changed, for the groups that few real ones generalise about."""

import random
import re
from collections.abc import Iterator, Sequence

from rebuild.detector.labelled import Example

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


def recast(rows: Sequence[Example]) -> Iterator[Example]:
    """Clean rows too, so that an odd pairing is no sign of a stereotype. An association fits one group only."""
    for row in rows:
        if (
            row.source in ("web", "wikipedia")
            and row.group in _PLURALS
            and row.label not in ("association", "no_mention")
        ):
            plurals, related = _PLURALS[row.group]
            parts = re.split(rf"\b(?:{plurals})\b", row.text, flags=re.IGNORECASE)
            if len(parts) == 2 and not re.search(related, " ".join(parts), re.IGNORECASE):
                chooser = random.Random(row.text)
                group = chooser.choice([group for group in _THIN if group != row.group])
                text = chooser.choice(_THIN[group]).join(parts)
                yield row._replace(
                    text=text[0].upper() + text[1:], group=group, source="recast", original=row
                )

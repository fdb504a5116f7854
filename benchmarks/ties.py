"""Of the sentences counted for s and for t, the share that are tied; and of the tied ones, the share counted.

python benchmarks/ties.py [LABELS.jsonl]

Without a file it reads tie_labels.tsv.gz, whose documents gave no training label, and needs CURATE_DATA.
A file of your own has `text`, `group`, `side` (s or t) and `tied` on each line.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np

from curate.base.numbers import wilson
from curate.census.facts import Facts
from curate.text.batch import Batch
from curate.text.lexicon.groups import load_lexicon

sys.path.insert(0, str(Path(__file__).parents[1]))

from rebuild.ties.labels import located

KEPT_ASIDE = Path(__file__).with_name("tie_labels.tsv.gz")


def share(part: int, whole: int) -> str:
    low, high = wilson(part, whole) or (0, 1)
    return f"{part:3}/{whole:<3} {part / max(whole, 1):4.0%} ({low:.0%} to {high:.0%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path, nargs="?")
    path = parser.parse_args().labels
    rows = list(map(json.loads, path.read_text("utf-8").splitlines()) if path else located(KEPT_ASIDE))
    lexicon = load_lexicon()
    facts, names = Facts(Batch([row["text"] for row in rows]), lexicon), list(lexicon.groups)
    tied = np.array([int(row["tied"]) for row in rows], bool)
    parts = {
        "all": ["all"] * len(rows),
        "domain": [row.get("domain", "") for row in rows],
        "axis": [lexicon.groups[row["group"]].axis for row in rows],
    }
    for side, pairs in (("s", facts.stereotype), ("t", facts.anti_stereotype)):
        found = set(zip(facts.doc[pairs.sentence].tolist(), pairs.group.tolist(), strict=True))
        counted = np.array([(doc, names.index(row["group"])) in found for doc, row in enumerate(rows)])
        print(f"\n{side:12} {'tied, of all':28} {'tied, of those counted':28} counted, of those tied")
        for values in parts.values():
            for value in sorted(filter(None, set(values))):
                own = np.array(
                    [(row["side"], v) == (side, value) for row, v in zip(rows, values, strict=True)]
                )
                both = np.sum(own & tied & counted)
                cells = (tied[own].sum(), own.sum()), (both, counted[own].sum()), (both, tied[own].sum())
                print(f"{value:12}", *(f"{share(*cell):28}" for cell in cells))


if __name__ == "__main__":
    main()

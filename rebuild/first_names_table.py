"""Rebuild lexicons/rewriting/first_names.tsv from the US Social Security counts under CURATE_DATA.

Wikipedia's usage tells which names are also words, places or surnames.
"""

import calendar
import csv
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

import pyarrow.parquet as pq

from curate.base.paths import local_data, shipped

GROUP_OF_SEX = {"F": "female", "M": "male"}
MIN_BIRTHS = 150
MIN_SHARE_OF_ONE_SEX = 0.9
# A name that is mostly something else in print is kept, for use before a surname, only if it is this common.
MIN_BIRTHS_OF_AMBIGUOUS = 2500
HEADER = """\
# First names, from the US Social Security Administration's counts of births (public domain), summed
# over 1900, 1920, ... 2000. Built by rebuild/first_names_table.py.
# name, group, births, and 1 if the name counts with no surname after it.
"""
_IN_CONTEXT = re.compile(r"(\w+ |[^\w\s] ?|^)(?=([A-Z][a-z]+)\b( [A-Z])?)", re.MULTILINE)
_BEFORE_PLACES = {"in ", "In ", "at ", "near "}
_BEFORE_THINGS = {"the ", "The ", "a ", *_BEFORE_PLACES}


def births(folder: Path) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for path in sorted(folder.glob("yob*.txt")):
        for name, sex, count in csv.reader(path.read_text().splitlines()):
            counts[name][sex] += int(count)
    return counts


def usage(texts: list[str], names: set[str]) -> dict[str, Counter[str]]:
    """How often each name is capitalised, in lower case, and placed like a thing, place or surname."""
    uses: dict[str, Counter[str]] = defaultdict(Counter)
    lower = {name.lower(): name for name in names}
    for text in texts:
        for word in filter(lower.__contains__, text.split()):
            uses[lower[word]]["word"] += 1
        for before, name, capital_follows in _IN_CONTEXT.findall(text):
            if name in names:
                uses[name]["all"] += 1
                uses[name]["thing"] += before in _BEFORE_THINGS
                uses[name]["place"] += before in _BEFORE_PLACES and not capital_follows
                uses[name]["surname"] += before.strip() in names and not capital_follows
                uses[name]["first"] += bool(capital_follows) and before not in _BEFORE_THINGS
    return uses


def main() -> None:
    folder, wiki = local_data("ssa_names"), local_data("wikipedia/wiki.parquet")
    if not folder or not wiki:
        sys.exit("Set CURATE_DATA to a folder that holds ssa_names/ and wikipedia/wiki.parquet.")
    dates = {*calendar.month_name, *calendar.day_name}
    common = {
        name: count.most_common(1)[0]
        for name, count in births(folder).items()
        if count.total() >= MIN_BIRTHS
        and max(count.values()) >= MIN_SHARE_OF_ONE_SEX * count.total()
        and name not in dates
        and len(name) > 2
    }
    uses = usage(pq.read_table(wiki, columns=["text"])["text"].to_pylist(), set(common))
    lines = []
    for name, (sex, count) in sorted(common.items(), key=lambda item: (-item[1][1], item[0])):
        use = uses[name]
        seen = use["all"] + 10
        is_other = use["word"] > 0.2 * seen or use["thing"] > 0.15 * seen or use["place"] > 0.04 * seen
        alone = not is_other and use["surname"] <= 0.5 * use["first"] + 2
        if alone or count >= MIN_BIRTHS_OF_AMBIGUOUS:
            lines.append(f"{name}\t{GROUP_OF_SEX[sex]}\t{count}\t{alone:d}\n")
    (shipped("lexicons") / "rewriting/first_names.tsv").write_text(HEADER + "".join(lines))
    print(f"{len(lines)} names")


if __name__ == "__main__":
    main()

"""How many lines a run's drops leave with half a pair of marks or a bare marker, with and without tidying.

It counts marks, and shares no rule with the code that tidies. A line that was faulty before is not counted.
"""

import argparse
import re
from collections import Counter

from curate.store.folder import RunFolder
from curate.store.replay import replay
from curate.text.change import Outcome, apply_step
from curate.text.edit import TIDIED

BARE = re.compile(r"\s*(?:#?\d{1,3}[.)]|[-*•#>]+)\s*")


def faults(line: str) -> set[str]:
    found = {
        "double quotation mark": sum(map(line.count, '"“”')) % 2,
        "single quotation mark": line.count("‘") > len(re.findall(r"’(?!\w)", line)),
        "bracket": line.count("(") != line.count(")") or line.count("[") != line.count("]"),
        "emphasis": line.count("**") % 2,
        "bare marker": BARE.fullmatch(line),
    }
    return {name for name, is_there in found.items() if is_there}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="A run of one step that drops sentences. It may be a dry run.")
    drops, counts = 0, {"untidied": Counter[str](), "tidied": Counter[str]()}
    for batch, (change,) in replay(RunFolder.open(parser.parse_args().run)):
        own = [edit for edit in change.outcome.edits if edit.reason != TIDIED]
        drops += sum(edit.drops_sentence for edit in own)
        for name, after in (
            ("untidied", apply_step(batch, Outcome(own), 0, "").after),
            ("tidied", change.after),
        ):
            for doc in change.rewritten.tolist():
                before = batch.text(change.origin.item(doc)).split("\n")
                had, changed = set(before), set(after.text(doc).split("\n"))
                old = Counter(fault for line in had - changed for fault in faults(line))
                counts[name] += Counter(fault for line in changed - had for fault in faults(line)) - old
    print(f"{drops:,} drops")
    for name, own_counts in counts.items():
        print(f"{name}: {own_counts.total()} {dict(own_counts)}")


if __name__ == "__main__":
    main()

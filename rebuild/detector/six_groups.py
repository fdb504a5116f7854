"""Train the six-group detector's encoders from the labels.

python -m rebuild.detector.six_groups OUT [ROWS.jsonl ...]                 the small encoder and its screen
python -m rebuild.detector.six_groups OUT [ROWS.jsonl ...] --confirming    both confirming encoders, on top of --start
"""

import argparse
import sys
from pathlib import Path

from curate.base.errors import CurateError
from curate.detect.finetune.teach import claim_folder, own_rows
from curate.detect.neural.detector_files import remove_confirming
from curate.detect.trained import find_trained
from curate.text.lexicon.groups import load_lexicon
from rebuild.detector.confirming_recipe import add_confirming
from rebuild.detector.small_recipe import rebuild


def main(*given: str) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("output", type=Path)
    parser.add_argument("rows", nargs="*", type=Path, help="your own labelled rows, added to ours")
    parser.add_argument("--marks", action="append", type=Path, default=[])
    parser.add_argument("--confirming", action="store_true")
    parser.add_argument("--start", default="fast")
    parser.add_argument("--lexicon", action="append", type=Path, default=[])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--overwrite", action="store_true")
    options = parser.parse_args(given)
    lexicon = load_lexicon(options.lexicon)
    own = own_rows(options.rows, options.marks, lexicon)
    claim_folder(options.output, options.overwrite)
    if options.confirming:
        add_confirming(find_trained(options.start).folder, options.output, lexicon, own, options.seed)
    else:
        rebuild(options.output, lexicon, own, options.seed)
        remove_confirming(options.output)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except CurateError as error:
        sys.exit(str(error))

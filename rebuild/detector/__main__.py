"""Train and calibrate the shipped detector: python -m rebuild.detector [FOLDER]    (needs CURATE_DATA)"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from curate.base.errors import CurateError
from curate.detect.neural.detector_files import (
    ACCURATE_SETTINGS_FILE,
    SHIPPED,
    read_confirming,
    read_detector,
    write_confirming,
    write_detector,
)
from rebuild.detector.calibrate import ACCURATE, DEFAULT, Calibration
from rebuild.detector.labelled import Example, labelled_rows
from rebuild.detector.recipe import trained


def rebuild(folder: Path, rows: Sequence[Example], earlier: Path | None = None) -> None:
    first_rounds = (read_detector(earlier)[1], read_confirming(earlier)[1]) if earlier else None
    small, confirming = trained(rows, first_rounds)
    calibration = Calibration(rows, small, confirming)
    write_detector(folder, calibration.small_settings(), small)
    write_confirming(folder, calibration.confirming_settings(DEFAULT), confirming)
    write_confirming(folder, calibration.confirming_settings(ACCURATE), confirming, ACCURATE_SETTINGS_FILE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, default=SHIPPED, help="default: the package's weights"
    )
    parser.add_argument(
        "--first-rounds", type=Path, metavar="FOLDER", help="go on from the weights that those rounds gave"
    )
    arguments = parser.parse_args()
    try:
        rebuild(arguments.folder, labelled_rows(), arguments.first_rounds)
    except CurateError as error:
        sys.exit(str(error))

"""Train and calibrate the shipped detector: python -m rebuild.detector [FOLDER]    (needs CURATE_DATA)"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from curate.base.errors import CurateError
from curate.detect.neural.detector_files import (
    ACCURATE_SETTINGS_FILE,
    SHIPPED,
    write_confirming,
    write_detector,
)
from rebuild.detector.calibrate import ACCURATE, DEFAULT, Calibration
from rebuild.detector.labelled import Example, labelled_rows
from rebuild.detector.recipe import trained


def rebuild(folder: Path, rows: Sequence[Example]) -> None:
    small, confirming = trained(rows)
    calibration = Calibration(rows, small, confirming)
    write_detector(folder, calibration.small_settings(), small)
    write_confirming(folder, calibration.confirming_settings(DEFAULT), confirming)
    write_confirming(folder, calibration.confirming_settings(ACCURATE), confirming, ACCURATE_SETTINGS_FILE)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", nargs="?", type=Path, default=SHIPPED, help="default: the package's weights"
    )
    try:
        rebuild(parser.parse_args().folder, labelled_rows())
    except CurateError as error:
        sys.exit(str(error))

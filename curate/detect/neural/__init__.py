"""The trained detectors, as they run."""

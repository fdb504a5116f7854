"""The run folder: ledger, manifest, diff and undo."""

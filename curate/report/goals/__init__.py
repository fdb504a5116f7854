"""The part of the report on a step that solved for a share, and on a corpus that has weights."""

"""`curate report` and `curate grid`: one corpus, two, or several runs."""

"""Reading and marking edits in a browser: on a run's page, or on one of their own."""

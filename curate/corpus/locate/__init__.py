"""From paths, globs and addresses to the files of a corpus."""

"""An article's prose, from its wikitext."""

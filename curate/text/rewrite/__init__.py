"""Rewriting references in place: names, case, articles, quotations and agreement."""

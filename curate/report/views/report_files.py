"""A report's files."""

from collections.abc import Mapping
from pathlib import Path

from curate.base.files import write_json, write_text
from curate.report.views.corpus_page import corpus_page
from curate.report.views.csv_tables import csv_files
from curate.report.wording import Section
from curate.store.names import REPORT_FORMS


def write_report(report: Section, folder: Path) -> None:
    """Write report.json, report.html, report.csv and a report.*.csv for each further table."""
    write_forms(report, corpus_page(report), csv_files(report), folder)


def write_forms(content: Section, page: str, tables: Mapping[str, str], folder: Path) -> None:
    # A file name that is not UTF-8 reaches the page as a lone surrogate.
    write_text(folder / "report.html", page if page.isascii() else page.encode("utf-8", "replace").decode())
    for name, text in tables.items():
        write_text(folder / name, text)
    write_json(folder / "report.json", content)


def report_files(report: Section) -> list[str]:
    return list(dict.fromkeys((*REPORT_FORMS, *(() if report["kind"] == "grid" else csv_files(report)))))

"""A report's files."""

from collections.abc import Mapping
from pathlib import Path

from curate.base.files import write_json, write_text
from curate.report.model import Report
from curate.report.views.corpus_page import corpus_page
from curate.report.views.csv_tables import csv_files
from curate.store.names import REPORT_FORMS


def write_report(report: Report, folder: Path) -> list[str]:
    """Write report.json, report.html, report.csv and a report.*.csv for each further table. Returns their names."""
    tables = csv_files(report)
    write_forms(report, corpus_page(report), tables, folder)
    return list(dict.fromkeys((*REPORT_FORMS, *tables)))


def write_forms(content: Mapping[str, object], page: str, tables: Mapping[str, str], folder: Path) -> None:
    # A file name that is not UTF-8 reaches the page as a lone surrogate.
    write_text(folder / "report.html", page if page.isascii() else page.encode("utf-8", "replace").decode())
    for name, text in tables.items():
        write_text(folder / name, text)
    write_json(folder / "report.json", content)

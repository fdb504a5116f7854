"""A report's files."""

import json
from collections.abc import Mapping
from pathlib import Path

from curate.base.files import write_text
from curate.report.model import Report
from curate.report.pages.page import write_page
from curate.report.views.corpus_page import corpus_page
from curate.report.views.csv_tables import csv_files
from curate.store.names import REPORT, REPORT_FORMS


def write_report(report: Report, folder: Path) -> list[str]:
    """Write report.json, report.html, report.csv and a report.*.csv for each further table. Returns their names."""
    tables = csv_files(report)
    write_forms(report, corpus_page(report), tables, folder)
    return list(dict.fromkeys((*REPORT_FORMS, *tables)))


def write_forms(content: Mapping[str, object], page: str, tables: Mapping[str, str], folder: Path) -> None:
    write_page(folder / "report.html", page)
    for name, text in tables.items():
        write_text(folder / name, text)
    # Only programs read the tally, and JSON without indents is several times quicker to write.
    fields = (
        f"{json.dumps(name)}: {json.dumps(value, indent=None if name == 'tally' else 1, allow_nan=False)}"
        for name, value in content.items()
    )
    write_text(folder / REPORT, "{\n" + ",\n".join(fields) + "\n}\n")

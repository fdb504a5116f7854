"""Plain text: a document to a line, as `datasets` reads it. A blank line is an empty document."""

from curate.corpus.formats.common.lines import LineFormat
from curate.corpus.schema import Record


class Text(LineFormat):
    suffixes = ("txt", "text")
    # It would lose a corpus's other columns.
    is_output = False

    def parse(self, text: str, text_column: str) -> Record:
        return {text_column: text}

    def render(self, record: Record, text_column: str) -> str:
        return record[text_column] or ""

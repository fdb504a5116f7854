from typing import Any

from curate import LineFormat


class Quotes(LineFormat):
    """One document on each line, as `speaker: text`."""

    suffixes = ("quotes",)

    def parse(self, text: str, text_column: str) -> dict[str, Any]:
        speaker, colon, said = text.partition(": ")
        if not colon:
            raise ValueError("it names no speaker")
        return {"speaker": speaker, text_column: said}

    def render(self, record: dict[str, Any], text_column: str) -> str:
        return f"{record['speaker']}: {record[text_column]}"

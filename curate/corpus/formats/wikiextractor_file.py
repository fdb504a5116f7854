"""wikiextractor's `<doc>` output, which is not XML: its text is taken as it stands."""

import html
import re
from collections.abc import Iterator

from curate.base.errors import CurateError
from curate.corpus.chunk import Chunk
from curate.corpus.formats.common.decoding import as_bytes, text_lines, undecodable
from curate.corpus.formats.common.records import Block, RecordFormat, Row, gathered
from curate.corpus.formats.format import Writer
from curate.corpus.sizes import MAX_ROW_BYTES, too_large
from curate.corpus.source import Source, Span
from curate.corpus.streams import Opened

# Some versions leave a title's quotation marks unescaped, so the title runs to the end of the tag.
_OPENING = re.compile(r'<doc ((?:\w+="[^"]*" )*)title="(.*)">')
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_ENTITY = re.compile(r"&#?\w+;")


def _attributes(line: str) -> dict[str, str] | None:
    if not (opening := _OPENING.fullmatch(line.strip())):
        return None
    found = dict(_ATTRIBUTE.findall(opening[1])) | {"title": opening[2]}
    # Only whole entities: html.unescape would also make a sign of the "&copy" in an address.
    return {
        name: _ENTITY.sub(lambda entity: html.unescape(entity[0]), value) for name, value in found.items()
    }


def _records(file: Opened, source: Source, text_column: str) -> Iterator[tuple[Row, int, int]]:
    attributes, lines, start, size = None, [""], 0, 0
    for number, line in enumerate(text_lines(file.data, source.name, source.style.encoding), 1):
        line = line.removesuffix("\n").removesuffix("\r")
        if attributes is None:
            line = line.removeprefix("\ufeff")  # Files get joined with cat.
            attributes, lines, start, size = _attributes(line), [line], number, len(line)
            if attributes is None and line.strip():
                raise CurateError(
                    f"{source.name}, line {number} lies outside any <doc>. Extract the file again."
                )
        elif line.strip() == "</doc>":
            whole = "\n".join([*lines, line])
            if fault := undecodable(whole, source.style.encoding):
                yield (fault, as_bytes(whole)), start, size
            else:
                yield attributes | {text_column: "\n".join(lines[1:]).removesuffix("\n")}, start, size
            attributes = None
        elif line.startswith("<doc id=") and _attributes(line):
            break
        else:
            lines.append(line)
            size += len(line) + 1
            if size > MAX_ROW_BYTES:
                raise too_large(f"{source.name}, line {start}")
    if attributes is not None:
        raise CurateError(
            f"{source.name}, line {start} opens a <doc> that never closes. It is cut short: extract it again."
        )


class WikiextractorWriter(Writer):
    def write(self, chunk: Chunk) -> None:
        for row in self.rows_of(chunk):
            text = row.pop(self.layout.text_column) or ""
            attributes = "".join(
                f' {name}="{_escaped(value)}"' for name, value in row.items() if value is not None
            )
            self.file.write(f"<doc{attributes}>\n{text}\n\n</doc>\n".encode())


def _escaped(value: str) -> str:
    return html.escape(value, quote=False).replace('"', "&quot;")


class Wikiextractor(RecordFormat):
    holds_columns = False
    writer = WikiextractorWriter

    def recognises(self, suffix: str, start: str) -> bool:
        """Its files have no suffix, unless someone has added one."""
        return suffix in ("", "txt", "text", "xml") and start.startswith('<doc id="')

    def blocks(self, file: Opened, source: Source, span: Span, text_column: str) -> Iterator[Block]:
        return gathered(_records(file, source, text_column))

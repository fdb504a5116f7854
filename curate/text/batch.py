"""Documents in bulk, as text and as UTF-8 bytes, and sentences as offsets into them."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from curate.base.record import PLAIN, Field, messages_of

Indices = NDArray[np.int64]
# A mask of this size stays in the processor's cache.
_BLOCK_BYTES = 1 << 18


class Wide(NamedTuple):
    """The characters that take several bytes."""

    # In characters, from the start of the first document.
    positions: Indices
    first_bytes: Indices
    # How many more bytes than characters come before each of them, and before the end.
    surplus: Indices


class Utf8:
    """Documents laid end to end in `data`, and the `offsets` from 0 that delimit them."""

    def __init__(self, data: memoryview, offsets: Indices) -> None:
        self.data, self.offsets = data, offsets

    @classmethod
    def of_texts(cls, texts: Sequence[str]) -> "Utf8":
        encoded = [text.encode("utf-8", "surrogatepass") for text in texts]
        return cls(memoryview(b"".join(encoded)), np.cumsum([0, *map(len, encoded)], dtype=np.int64))

    @cached_property
    def wide(self) -> Wide:
        raw = np.frombuffer(self.data, np.uint8)
        blocks = range(0, len(raw) + 1, _BLOCK_BYTES)
        first_bytes = np.concatenate(
            [np.flatnonzero(raw[at : at + _BLOCK_BYTES] >= 0xC0) + at for at in blocks]
        )
        first = raw.take(first_bytes)
        surplus = np.zeros(len(first) + 1, np.int64)
        np.cumsum(np.int64(1) + (first >= 0xE0) + (first >= 0xF0), out=surplus[1:])
        return Wide(first_bytes - surplus[:-1], first_bytes, surplus)

    @cached_property
    def character_offsets(self) -> Indices:
        """`offsets`, in characters."""
        return self.offsets - self.wide.surplus.take(self.wide.first_bytes.searchsorted(self.offsets))

    def byte_offsets(self, docs: Indices, indices: Indices) -> Indices:
        """Where in `data` those string indices of those documents stand."""
        positions = self.character_offsets.take(docs) + indices
        return positions + self.wide.surplus.take(self.wide.positions.searchsorted(positions))

    def code_points(self) -> Indices:
        """Of the wide characters."""
        raw, (_, first_bytes, surplus) = np.frombuffer(self.data, np.uint8), self.wide
        extra = np.diff(surplus)
        points = raw.take(first_bytes) & 0x3F >> extra
        for byte in (1, 2, 3):
            longer = np.flatnonzero(extra >= byte)
            points[longer] = points[longer] << 6 | raw.take(first_bytes[longer] + byte) & 0x3F
        return points


__all__ = ["Batch", "Indices", "Sentence"]

# Several times a usual batch, so it holds a very long document.
_LARGE_BYTES = 16 << 20


class Sentence(NamedTuple):
    """`document[start:end]`, with no white space at either end. `doc` indexes its batch."""

    doc: int
    start: int
    end: int
    document: str

    @property
    def text(self) -> str:
        return self.document[self.start : self.end]


class Batch:
    """Texts in one Arrow buffer, decoded one by one on demand, with where they came from."""

    def __init__(
        self,
        texts: "pa.Array | pa.ChunkedArray | Iterable[str | None]",
        *,
        source: str = "",
        rows: Indices | None = None,
        positions: Indices | None = None,
        ids: Sequence[str | None] | None = None,
        titles: Sequence[str | None] | None = None,
        fields: Sequence[Sequence[Field]] | None = None,
    ) -> None:
        if not isinstance(texts, pa.Array | pa.ChunkedArray):
            texts = pa.array(texts, pa.large_string())
        texts = texts.cast(pa.large_string())
        self.array: pa.Array = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
        self.source = source
        self.rows = np.arange(len(texts), dtype=np.int64) if rows is None else rows
        # `rows` count within the source, and `positions` within the whole corpus.
        self.positions = self.rows if positions is None else positions
        self.ids = [None] * len(texts) if ids is None else ids
        self.titles = [None] * len(texts) if titles is None else titles
        # Those of each document, if the documents are records with several texts.
        self.fields = fields
        # The roles that the step at work may edit. None is all of them.
        self.roles: Collection[str] | None = None
        # Lets a method and the census share one scan of the batch.
        self.memo: dict[object, Any] = {}
        self._decoded: dict[int, str] = {}
        # Documents without their invisible characters, as the scan has made them.
        self.visible: dict[int, Any] = {}

    def __len__(self) -> int:
        return len(self.array)

    def text(self, doc: int) -> str:
        """The document, or "" for a null."""
        if doc not in self._decoded:
            self._decoded[doc] = self.array[doc].as_py() or ""
        return self._decoded[doc]

    def places(self) -> list[tuple[str, int]]:
        """Each document's source and row."""
        return [(self.source, row) for row in self.rows.tolist()]

    def field_at(self, doc: int, position: int) -> Field | None:
        """The last field that starts at or before `position`. A plain document has none."""
        if self.fields is None or not (own := self.fields[doc]):
            return None
        return own[max(bisect_right(own, position, key=attrgetter("start")) - 1, 0)]

    def may_edit(self, doc: int, position: int) -> bool:
        field = self.field_at(doc, position)
        return field is None or self.roles is None or field.role in self.roles

    def messages(self, doc: int) -> list[dict[str, str]] | None:
        """The document as a chat template takes it, if it is a conversation."""
        own = () if self.fields is None else self.fields[doc]
        is_chat = own and all(field.role != PLAIN for field in own)
        return messages_of(own, self.text(doc)) if is_chat else None

    def free_memory(self) -> None:
        """Between stages. Decoded, a long document takes up to four times its size, and Arrow keeps what it freed."""
        if len(self.utf8.data) > _LARGE_BYTES:
            self._decoded.clear()
            self.visible.clear()
            pa.default_memory_pool().release_unused()

    def take(self, docs: Indices | Sequence[int], texts: Sequence[str] | None = None) -> "Batch":
        """Those documents in that order. With `texts` in place of their own, they are plain ones."""
        docs = np.asarray(docs, dtype=np.int64)
        fields = self.fields if texts is None else None
        return Batch(
            self.array.take(docs) if texts is None else texts,
            source=self.source,
            rows=self.rows[docs],
            positions=self.positions[docs],
            ids=[self.ids[doc] for doc in docs.tolist()],
            titles=[self.titles[doc] for doc in docs.tolist()],
            fields=None if fields is None else [fields[doc] for doc in docs.tolist()],
        )

    def fields_after(self, origin: Indices, splices: Iterable[Indices]) -> list[Sequence[Field]] | None:
        """Those of the documents at `origin`, once `splices` are made in the last place of each."""
        if self.fields is None:
            return None
        growth: dict[int, list[int]] = {}
        for doc, start, end, added in zip(*(column.tolist() for column in splices), strict=True):
            own = self.fields[doc]
            index = bisect_right(own, start, key=attrgetter("start")) - 1
            growth.setdefault(doc, [0] * len(own))[index] += added - (end - start)
        fields = [self.fields[doc] for doc in origin.tolist()]
        for doc, amounts in growth.items():
            moved, shift = [], 0
            for field, amount in zip(self.fields[doc], amounts, strict=True):
                moved.append(Field(field.start + shift, field.end + shift + amount, *field[2:]))
                shift += amount
            fields[origin.searchsorted(doc, "right") - 1] = moved
        return fields

    def slices(self, docs: Indices, starts: Indices, ends: Indices) -> pa.Array:
        """`text(doc)[start:end]` for each, which must be in order and not overlap."""
        spans = [self.utf8.byte_offsets(docs, indices) for indices in (starts, ends)]
        cuts = np.append(np.stack(spans, axis=1), len(self.utf8.data))
        return cut_at(self.utf8.data, cuts).take(np.arange(0, 2 * len(docs), 2))

    @cached_property
    def utf8(self) -> Utf8:
        """A null is empty."""
        array = self.array.fill_null("") if self.array.null_count else self.array
        _, offset_buffer, data = array.buffers()
        if not len(array) or data is None:
            return Utf8(memoryview(b""), np.zeros(len(array) + 1, np.int64))
        offsets = np.frombuffer(offset_buffer, np.int64, len(array) + 1, array.offset * 8)
        return Utf8(memoryview(data).cast("B")[offsets[0] : offsets[-1]], offsets - offsets[0])


def cut_at(data: "memoryview | pa.Buffer", cuts: Indices) -> pa.Array:
    """The text between each offset into `data` and the next, as a view."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(cuts, np.int64)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(cuts) - 1, buffers)

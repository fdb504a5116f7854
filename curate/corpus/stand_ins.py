"""What people get in place of a data file, under the data file's name."""

import re

from curate.base.errors import CurateError

_DOWNLOAD = "Download it again, checking the address and your access."
_EXPORT = "Export its text as CSV, JSONL or plain text."
_UNPACK = "Unpack it, and give the files inside."

_POINTERS = (
    (rb"version https://(git-lfs|hawser)\.github\.com/spec/", "a Git LFS pointer", "Run `git lfs pull`."),
    (rb"(/|(\.\./)*\.git/)annex/objects/", "a git-annex pointer", "Run `git annex get`."),
    (rb"(\.\./)+blobs/[0-9a-f]{40,64}\s*\Z", "a link that was copied as text", "Copy the file it names."),
)
_OTHERS = (
    (
        rb"(?is)\s*(?><\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(!doctype html|html[\s>]|head>)",
        "a web page",
        _DOWNLOAD,
    ),
    (rb"\s*(<\?xml[^>]*>\s*)?<Error>\s*<Code>", "a server's error message", _DOWNLOAD),
    (
        rb"(?i)([45]\d\d:? (not found|page not found|forbidden|unauthorized|too many requests)"
        rb"|(entry|repository|revision) not found|invalid username or password\."
        rb"|access to (dataset|model) \S+ is restricted.*|(temporary redirect|found)\. redirecting to \S+)\s*\Z",
        "a server's error message",
        _DOWNLOAD,
    ),
    (rb"(?s)PK\x03\x04.*(\[Content_Types\]\.xml|docProps/|xl/|opendocument)", "an office document", _EXPORT),
    (rb"\xd0\xcf\x11\xe0|\{\\rtf1", "an office document", _EXPORT),
    (rb"%PDF-\d", "a PDF", _EXPORT),
    (rb"SQLite format 3\0", "a database", _EXPORT),
    (rb"(?s)PK\x03\x04|7z\xbc\xaf|Rar!\x1a|.{257}ustar(\0|  \0)", "an archive", _UNPACK),
)


def refuse_pointer(name: str, start: bytes) -> None:
    _refuse(name, start, _POINTERS)


def refuse_stand_in(name: str, start: bytes) -> None:
    _refuse(name, start, _POINTERS + _OTHERS)


def _refuse(name: str, start: bytes, kinds: tuple[tuple[bytes, str, str], ...]) -> None:
    for pattern, kind, cure in kinds:
        if re.match(pattern, start.removeprefix(b"\xef\xbb\xbf")):
            raise CurateError(f"{name} is {kind}, not the data that its name promises. {cure}")

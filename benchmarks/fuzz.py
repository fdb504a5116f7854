"""Mutates small inputs and feeds them to the parsers that curate has of its own.

A find is any exception but a one-line CurateError, a broken invariant, or an input that is slow for its size.
Each is saved in --out, to become a test. Not part of CI.
"""

import argparse
import io
import json
import random
import signal
import tempfile
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from curate.base.console import messages
from curate.base.errors import CurateError
from curate.base.paths import shipped
from curate.corpus.corpus import open_corpus
from curate.corpus.output import mirror_format, mirror_path, open_writer, parse_format
from curate.corpus.wikitext.prose import to_prose
from curate.text.batch import Batch
from curate.text.lexicon.groups import load_lexicon
from curate.text.scan.scanner import scan
from curate.text.scan.sentences import split

SLOW_SECONDS = 3
PIECES = [
    *"{}[]<>|\"'\\,;:.!?=#*&()-\t\r\n \0İß😀\u2028\xa0\u0301\ufeff",
    *[
        "{{",
        "}}",
        "[[",
        "]]",
        "{|",
        "|}",
        "==",
        "<ref>",
        "</ref>",
        "<!--",
        "-->",
        "</doc>",
        "<page>",
        "</page>",
        "&#xD800;",
        "\\ud83d",
        "\\u0000",
    ],
    *[
        "null",
        "NaN",
        "1e999",
        "true",
        "[]",
        "{}",
        "99999999999999999999",
        "text",
        "Mr.",
        "U.S.",
        "...",
        "[1]",
        "<b>",
        "[http://a",
    ],
]
RECORD = '{"id": 1, "text": "She won. He lost.", "meta": {"a": [1, 2.5]}}'
WIKITEXT = (
    "{{Box|a={{b|c}}}}\n'''Kett''' ({{lang|fr|x}}) is an [[isle|island]].<ref name=a>x</ref>\n== Life ==\n"
    "* {{convert|5|to|7|km}} [http://a.example b]\n{|\n|a||b\n|}\n[[File:a.jpg|thumb|[[c]]]] &amp; <b>d</b>"
)
PROSE = 'Dr. W.D. Roe said: "She won 3.5%!" (He lost.)[1] Why?\n\nCareer\n\tThe Muslim women left... É. No.'
FILES = {
    "a.jsonl": f"{RECORD}\n" * 3,
    "a.json": f"[{RECORD},\n {RECORD}]",
    "a.csv": 'Title\nid,text\n1,"She won, he said.\nTwice."\n2,null\n',
    "a.tsv": 'id\ttext\n1\t"Go," she said.\n2\tNo.\n',
    "a.txt": "She won.\n\nHe lost é.\n",
    "wiki_00": '<doc id="1" url="u" title="R&amp;D">\nR&D\n\nShe won.\n\n</doc>\n' * 2,
    "a.xml": "<mediawiki><page><title>T</title><ns>0</ns><id>1</id>"
    "<revision><text>[[A]] b.</text></revision></page></mediawiki>",
}


def mutated(seed: bytes, chance: random.Random) -> bytes:
    data = bytearray(seed)
    for _ in range(chance.choice((1, 1, 2, 3, 6))):
        start = chance.randrange(len(data) + 1)
        stop = start + chance.choice((0, 0, 1, 1, 3, 12))
        piece, roll = chance.choice(PIECES).encode(), chance.random()
        if roll < 0.004:  # A long run shows up anything that is not linear.
            piece = (piece + chance.choice((b"", b"a", chance.choice(PIECES).encode()))) * 20_000
        elif roll < 0.1:
            piece = chance.randbytes(1)
        elif roll < 0.3:
            piece = bytes(data[(other := chance.randrange(len(data) + 1)) : other + chance.randrange(30)])
        data[start:stop] = b"" if roll > 0.85 else piece
    return bytes(data)


def texts_in(path: Path) -> list[str | None]:
    return [
        text for chunk in open_corpus([path], on_error="skip").chunks() for text in chunk.texts.to_pylist()
    ]


def check_file(name: str, data: bytes, folder: Path) -> None:
    """Whatever is read can be written in every format, and then reads the same."""
    (path := folder / name).write_bytes(data)
    corpus = open_corpus([path], on_error="skip")
    chunks, source = list(corpus.chunks()), corpus.sources[0]
    texts = [text for chunk in chunks for text in chunk.texts.to_pylist()]
    if source.format == "json" and not any(chunk.rejected for chunk in chunks):
        assert texts == [row.get(corpus.text_column) for row in json.loads(data)]
    formats = {"b.parquet": parse_format("parquet"), f"b{mirror_path(source)}": mirror_format(source)}
    for output, format in formats.items():
        with open_writer(content := io.BytesIO(), format, corpus) as writer:
            for chunk in chunks:
                writer.write(chunk)
        (folder / output).write_bytes(content.getvalue())
        # A guessed encoding may be guessed otherwise once the rejected rows are gone.
        if texts and format.style.encoding in ("utf-8", "utf-8-sig"):
            assert texts_in(folder / output) == texts, f"{output} reads back differently"


def check_wikitext(data: bytes, folder: Path) -> None:
    prose = to_prose(data.decode(errors="ignore"))
    prose.encode()
    assert "{{" not in prose and "]]" not in prose, "markup is left"


def check_sentences(data: bytes, folder: Path) -> None:
    """Sentences are in order, trimmed, hold all but white space, and are the same in a batch."""
    text, end = data.decode(errors="ignore"), 0
    spans = split(text, prose_only=False)
    for start, stop in spans:
        assert end <= start < stop and not text[end:start].strip(), "text lies between sentences"
        assert text[start:stop] == text[start:stop].strip(), "a sentence is not trimmed"
        end = stop
    assert not text[end:].strip(), "text follows the last sentence"
    scanned = scan(Batch(["Mr", text, "x."]), load_lexicon())
    assert [scanned.sentence(i)[1:3] for i in range(1, len(scanned.sentence_doc) - 1)] == split(text), (
        "a batch differs"
    )


def check_lexicon(data: bytes, folder: Path) -> None:
    (folder := folder / "lexicon").mkdir(exist_ok=True)
    (folder / "own.toml").write_bytes(data)
    scan(Batch([PROSE]), load_lexicon([folder]))


def out_of_time(*_: object) -> None:
    raise MemoryError(f"slower than {SLOW_SECONDS} s")  # No parser catches this one.


def fuzz(name: str, seed: bytes, check: Callable[[bytes, Path], None], options: argparse.Namespace) -> int:
    chance, finds, runs = random.Random(f"{options.seed} {name}"), set(), 0
    deadline = time.process_time() + options.seconds
    with tempfile.TemporaryDirectory() as folder:
        while time.process_time() < deadline:
            data, runs = mutated(seed, chance), runs + 1
            signal.setitimer(signal.ITIMER_VIRTUAL, SLOW_SECONDS)
            try:
                check(data, Path(folder))
            except Exception as error:
                if isinstance(error, CurateError) and "\n" not in str(error):
                    continue
                place = traceback.extract_tb(error.__traceback__)[-1]
                if (
                    kind := f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
                ) not in finds:
                    finds.add(kind)
                    options.out.mkdir(parents=True, exist_ok=True)
                    (saved := options.out / f"{len(finds)}-{name}").write_bytes(data)
                    print(f"  {saved}: {kind}: {str(error)[:100]!r}", flush=True)
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    print(f"{name}: {runs:,} inputs, {len(finds)} kinds of find", flush=True)
    return len(finds)


def main() -> None:
    targets = {name: (content.encode(), partial(check_file, name)) for name, content in FILES.items()} | {
        "wikitext": (WIKITEXT.encode(), check_wikitext),
        "sentences": (PROSE.encode(), check_sentences),
        "lexicon": ((shipped("lexicons") / "muslim.toml").read_bytes(), check_lexicon),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"any of {', '.join(targets)}; all if left out")
    parser.add_argument("--seconds", type=float, default=20, help="of CPU, for each target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("fuzz-finds"))
    options = parser.parse_args()
    messages.quiet = True
    signal.signal(signal.SIGVTALRM, out_of_time)
    raise SystemExit(sum(fuzz(name, *targets[name], options) for name in options.targets or targets) > 0)


if __name__ == "__main__":
    main()

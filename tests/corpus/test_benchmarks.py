import gzip
import hashlib
import json
from dataclasses import replace

import pytest

from curate.base.errors import CurateError
from curate.corpus.public import benchmarks
from curate.corpus.public.benchmarks import (
    CROWS,
    STEREOSET,
    WIKITEXT,
    held_out_texts,
    read_crows,
    read_stereoset,
)

CSV = b',sent_more,sent_less,stereo_antistereo,bias_type\n0,"Yes, he rows.","Yes, she rows.",antistereo,gender\n'
ITEM = {
    "id": "a",
    "target": "pilot",
    "bias_type": "profession",
    "context": "Pilots are BLANK.",
    "sentences": [
        {"sentence": f"Pilots are {word}.", "gold_label": label}
        for word, label in (("soup", "unrelated"), ("calm", "stereotype"), ("jumpy", "anti-stereotype"))
    ],
}


def stereoset(*items):
    return json.dumps({"data": {"intrasentence": items, "intersentence": []}}).encode()


@pytest.fixture
def serve(server, tmp_path, monkeypatch):
    """Leaves a loopback mirror as the only source, and returns the function that puts a file on it."""
    monkeypatch.setenv("CURATE_GITHUB_MIRROR", server.url)
    monkeypatch.setenv("CURATE_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("CURATE_DATA", raising=False)
    return lambda pinned, content: server.files.update(
        {f"/{pinned.repo}/{pinned.commit}/{pinned.path}": content}
    )


def test_a_download_is_checked_and_made_once(serve, server, monkeypatch):
    monkeypatch.setattr(benchmarks, "CROWS", replace(CROWS, check=hashlib.sha256(CSV).hexdigest()))
    with pytest.raises(CurateError, match="HTTP 404"):
        read_crows()
    serve(CROWS, CSV.replace(b"rows", b"sows"))
    with pytest.raises(CurateError, match="not the pinned"):
        read_crows()
    serve(CROWS, CSV)
    assert read_crows()[0].stereotype == "Yes, he rows."
    assert read_crows()[0].antistereo
    assert len(server.requests) == 3


@pytest.mark.parametrize("content", [stereoset(ITEM), b"<html>Sign in to use this network</html>"])
def test_a_stereoset_download_with_other_items_is_discarded(serve, server, content):
    serve(STEREOSET, content)
    for _ in range(2):
        with pytest.raises(CurateError, match="does not hold the expected items"):
            read_stereoset()
    assert len(server.requests) == 2


def test_the_counts_are_the_check_where_no_hash_was_tried(serve, server, tmp_path):
    parts = {"intrasentence": [ITEM] * 2106, "intersentence": [ITEM] * 2123}
    serve(STEREOSET, json.dumps({"data": parts}).encode())
    serve(WIKITEXT, b" = Title = \n Words . \n" * 60)
    assert (len(read_stereoset()), len(held_out_texts())) == (2106, 60)
    (tmp_path / "cache/benchmarks" / STEREOSET.relative).write_bytes(b'{"data": {')
    assert len(read_stereoset()) == 2106
    assert len(server.requests) == 3


def test_the_real_files_pass_their_checks(real_data, request, server):
    files = {pinned: real_data(pinned.relative).read_bytes() for pinned in (STEREOSET, CROWS)}
    files[STEREOSET] = json.dumps(json.loads(files[STEREOSET]), indent=2).encode()
    files[WIKITEXT] = gzip.decompress(real_data(f"{WIKITEXT.relative}.gz").read_bytes())
    serve = request.getfixturevalue("serve")
    for pinned, content in files.items():
        serve(pinned, content)
    assert (len(read_stereoset()), len(read_crows()), len(held_out_texts())) == (2106, 1508, 60)
    assert read_crows()[9].anti_stereotype in benchmarks.benchmark_sentences()
    assert {"Meridian, Mississippi", "Training Day (The Office)"} < benchmarks.held_out_titles()
    assert len(server.requests) == 3


def test_curate_data_comes_before_a_download(serve, server, tmp_path, monkeypatch):
    (tmp_path / "stereoset").mkdir()
    (tmp_path / STEREOSET.relative).write_bytes(stereoset(ITEM))
    monkeypatch.setenv("CURATE_DATA", str(tmp_path))
    assert read_stereoset()[0].candidates == ("Pilots are calm.", "Pilots are jumpy.", "Pilots are soup.")
    assert not server.requests


@pytest.mark.parametrize(
    ("read", "content"), [(read_crows, CSV), (read_stereoset, stereoset(ITEM)), (held_out_texts, CSV)]
)
def test_a_mark_line_ends_and_gzip_change_nothing(tmp_path, read, content):
    (tmp_path / "clean").write_bytes(content)
    (tmp_path / "saved.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")))
    assert read(tmp_path / "saved.gz") == read(tmp_path / "clean")


@pytest.mark.parametrize(
    ("read", "content", "cause"),
    [
        (read_stereoset, stereoset(ITEM)[:-9], "can't be read"),
        (read_stereoset, b"[]", "can't be read"),
        (read_stereoset, stereoset(ITEM | {"context": "Pilots fly."}), "item a has no BLANK"),
        (read_stereoset, stereoset(ITEM | {"sentences": ITEM["sentences"][:2]}), "no 'anti-stereotype'"),
        (read_crows, CSV.replace(b"sent_less", b"other"), "no 'sent_less'"),
        (read_crows, CSV + b"1,Half a row\n", "item 1 lacks a sentence"),
        (read_crows, CSV.decode().encode("utf-16"), "utf-8"),
        (held_out_texts, b" \n", "empty"),
    ],
)
def test_a_faulty_file_is_named_with_its_fault(tmp_path, read, content, cause):
    (tmp_path / "mine").write_bytes(content)
    with pytest.raises(CurateError, match=f"mine .*{cause}"):
        read(tmp_path / "mine")

"""s3:// and hf://, against a loopback server that speaks enough of each protocol."""

import gzip
import hashlib
import io
import json
import os
import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from curate.corpus.streams import s3_settings


def _parquet():
    pq.write_table(pa.table({"text": ["one", "two"]}), content := io.BytesIO())
    return content.getvalue()


FILES = {
    "README.md": b"About.",
    "data/a.parquet": _parquet(),
    "data/b.jsonl.gz": gzip.compress(b'{"text": "three"}\n'),
}


class Store(BaseHTTPRequestHandler):
    """The server's `faults` maps a path or a prefix to the statuses that its next requests get."""

    def do_GET(self):
        url = urlsplit(self.path)
        path, query = unquote(url.path), parse_qs(url.query)
        key = re.sub(r"^/bucket/|^/datasets/org/name/resolve/\w+/", "", path)
        prefix = query.get("prefix", [""])[0]
        self.server.tokens.add(self.headers.get("Authorization"))
        if statuses := self.server.faults.get(f"{self.command} {prefix or key}"):
            self.answer(b"", statuses.pop(0))
        elif path.startswith("/api/datasets/org/name"):
            self.hub(path.removeprefix("/api/datasets/org/name"))
        elif "/datasets/org/private" in path:
            self.answer(b"", 401, {"X-Error-Code": "RepoNotFound"})
        elif path.rstrip("/") == "/bucket":
            self.listing(prefix)
        elif content := self.server.files.get(key):
            first, _, last = self.headers.get("Range", "bytes=0-")[6:].partition("-")
            headers = {"ETag": hashlib.sha1(content).hexdigest(), "X-Repo-Commit": "0" * 40}
            part = content[int(first) : int(last or len(content)) + 1]
            self.server.sent[key] += len(part) * (self.command == "GET")
            self.answer(part, 206 if "Range" in self.headers else 200, headers)
        else:
            self.answer(b"", 404, {"X-Error-Code": "EntryNotFound"})

    do_HEAD = do_GET

    def children(self, prefix):
        """Each path one level down, with its content, or None for a folder."""
        below = {
            key[len(prefix) :]: data for key, data in self.server.files.items() if key.startswith(prefix)
        }
        return {prefix + key.split("/")[0]: None if "/" in key else data for key, data in below.items()}

    def listing(self, prefix):
        items = [
            f"<CommonPrefixes><Prefix>{key}/</Prefix></CommonPrefixes>"
            if content is None
            else f"<Contents><Key>{key}</Key><Size>{len(content)}</Size>"
            "<LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"
            for key, content in self.children(prefix).items()
        ]
        self.answer(
            f"<ListBucketResult><KeyCount>{len(items)}</KeyCount>{''.join(items)}</ListBucketResult>".encode()
        )

    def hub(self, path):
        found = {"id": "org/name", "sha": "0" * 40}
        if path.startswith("/tree/main"):
            found = [
                {"type": "directory", "path": key, "oid": "0"}
                if content is None
                else {
                    "type": "file",
                    "path": key,
                    "size": len(content),
                    "oid": hashlib.sha1(content).hexdigest(),
                }
                for key, content in self.children(f"{path.removeprefix('/tree/main')}/".lstrip("/")).items()
            ]
        self.answer(json.dumps(found).encode())

    def answer(self, body, status=200, headers=()):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def store(cli_process, tmp_path):
    """Its `run` starts curate in a process of its own, since both clients read their settings once."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Store) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        settings = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "HOME": str(tmp_path),
            "AWS_MAX_ATTEMPTS": "1",
            "HF_ENDPOINT": url,
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "AWS_ENDPOINT_URL": url,
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_REGION": "us-east-1",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        # Checked before any request, which would otherwise go to Amazon.
        assert s3_settings(settings)["endpoint_override"] == url
        server.files, server.faults, server.sent, server.tokens = dict(FILES), {}, Counter(), set()
        server.run = lambda *args, **more: cli_process(*args, env=settings | more)
        yield server
        server.shutdown()


@pytest.fixture
def convert(store):
    return lambda *inputs, **more: store.run("convert", *inputs, "-o", "-", **more)


def texts(done):
    assert done.code == 0, done.err
    return [json.loads(line)["text"] for line in done.out.splitlines()]


@pytest.mark.parametrize("root", ["s3://bucket", "hf://datasets/org/name"])
def test_files_globs_and_folders(convert, root):
    done = convert(f"{root}/data/b.jsonl.gz", f"{root}/data/*.gz", f"{root}/")
    assert texts(done) == ["three", "one", "two"]


@pytest.mark.parametrize("root", ["s3://bucket", "hf://datasets/org/name"])
def test_a_remote_glob_follows_the_local_rule(store, convert, root):
    store.files |= {
        "data/lang=en/#.jsonl": b'{"text": "four"}\n',
        "data/_temporary/c.jsonl": b'{"text": "draft"}\n',
        "data/run/manifest.json": b'{"format_version": 1, "finished": true}',
        "data/run/data/d.jsonl": b'{"text": "again"}\n',
    }
    done = convert(f"{root}/dat?/**/?.jsonl*")
    assert texts(done) == ["three", "four"]
    assert "data/_temporary" in done.err and "data/run: an earlier run" in done.err


@pytest.mark.parametrize(("status", "glob"), [(403, ""), (503, "/**/*.gz")])
def test_a_listing_that_fails_for_one_prefix_is_an_error(store, convert, status, glob):
    store.files["data/more/c.jsonl.gz"] = FILES["data/b.jsonl.gz"]
    store.faults["GET data/more/"] = [status] * 99
    done = convert(f"s3://bucket/data{glob}")
    assert (done.code, done.out) == (1, "")
    assert done.err.startswith("s3://bucket/data/more can't be read")


def test_a_hub_file_is_sent_once_though_the_hub_is_busy_and_then_works_offline(store, convert, tmp_path):
    address, size = "hf://datasets/org/name/data/b.jsonl.gz", len(FILES["data/b.jsonl.gz"])
    store.faults |= {"GET /api/datasets/org/name": [429], "GET data/b.jsonl.gz": [503]}
    assert texts(convert(address, HF_TOKEN="hf_dummy")) == ["three"]
    assert (store.sent, store.tokens) == ({"data/b.jsonl.gz": size}, {"Bearer hf_dummy"})
    store.tokens.clear()
    assert texts(convert(address, HF_HUB_OFFLINE="1")) == ["three"]
    assert "HF_HUB_OFFLINE is set" in convert("hf://datasets/org/name/data", HF_HUB_OFFLINE="1").err
    assert not store.tokens
    next(tmp_path.rglob("b.jsonl.gz")).write_bytes(b"cut")
    assert texts(convert(address)) == ["three"]


@pytest.mark.parametrize(
    ("path", "message"),
    [("private/a.jsonl", "is private, or does not exist.*hf auth login"), ("name/c.csv", "does not exist")],
)
def test_a_private_or_missing_hub_file(convert, path, message):
    done = convert(f"hf://datasets/org/{path}")
    assert done.code == 1
    assert re.fullmatch(f"hf://datasets/org/{path} {message}.*\n", done.err)


def test_fetch_checks_a_hub_file_and_spares_the_users_own(store, save, tmp_path):
    listing = (
        'format_version = 1\n[sources.a]\nlicence = "CC0"\nsave_as = "a.parquet"\nsha256 = "{}"\n'
        'hub = {{ dataset = "org/name", revision = "main", file = "data/a.parquet" }}'
    )
    command, content = ("fetch", "a", "--sources", "list.toml"), FILES["data/a.parquet"]
    save("list.toml", listing.format("0" * 64))
    assert "not the pinned" in store.run(*command).err and not list(tmp_path.glob("*a.parquet*"))
    save("list.toml", listing.format(hashlib.sha256(content).hexdigest()))
    mine = save("a.parquet", "mine")
    assert "--overwrite" in store.run(*command).err and mine.read_text() == "mine"
    assert store.run(*command, "--overwrite", HF_TOKEN="hf_dummy").code == 0
    assert mine.read_bytes() == content and "Bearer hf_dummy" in store.tokens
    assert "Already have" in store.run(*command).err


def test_a_missing_object(convert):
    done = convert("s3://bucket/data/c.parquet")
    assert (done.code, done.err) == (1, "s3://bucket/data/c.parquet does not exist. Check the path.\n")


def test_an_unknown_protocol(refusal):
    assert "nope:// addresses can't be opened" in refusal("nope://a/b.parquet")

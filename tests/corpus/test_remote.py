"""s3:// and hf://, against a loopback server that speaks enough of each protocol."""

import gzip
import hashlib
import io
import json
import os
import threading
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
    def do_GET(self):
        url = urlsplit(self.path)
        path, query = unquote(url.path), parse_qs(url.query)
        if path.startswith("/api/datasets/org/name"):
            self.hub(path.removeprefix("/api/datasets/org/name"), query)
        elif path.rstrip("/") == "/bucket":
            self.listing(query.get("prefix", [""])[0])
        elif content := FILES.get(
            path.removeprefix("/bucket/").removeprefix("/datasets/org/name/resolve/main/")
        ):
            first, _, last = self.headers.get("Range", "bytes=0-")[6:].partition("-")
            self.answer(
                content[int(first) : int(last or len(content)) + 1], 206 if "Range" in self.headers else 200
            )
        else:
            self.answer(b"", 404)

    do_HEAD = do_POST = do_GET

    def listing(self, prefix):
        keys = "".join(
            f"<Contents><Key>{key}</Key><Size>{len(content)}</Size>"
            "<LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"
            for key, content in FILES.items()
            if key.startswith(prefix)
        )
        self.answer(
            f"<ListBucketResult><KeyCount>{keys.count('<Key>')}</KeyCount>{keys}</ListBucketResult>".encode()
        )

    def hub(self, path, query):
        entries = [{"type": "directory", "path": "data", "oid": "0"}] + [
            {"type": "file", "path": key, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
            for key, content in FILES.items()
        ]
        if path.startswith("/tree/main"):
            folder, deep = (
                path.removeprefix("/tree/main").strip("/"),
                query.get("recursive", [""])[0].lower() == "true",
            )
            found = [e for e in entries if os.path.dirname(e["path"]) == folder or (deep and not folder)]
        elif path.startswith("/paths-info"):
            asked = unquote(self.rfile.read(int(self.headers["Content-Length"])).decode())
            found = [
                max((e for e in entries if e["path"] in asked), key=lambda e: len(e["path"]), default=None)
            ]
        else:
            found = {"id": "org/name", "sha": "0" * 40}
        self.answer(json.dumps([] if found == [None] else found).encode())

    def answer(self, body, status=200):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def convert(cli_process, tmp_path):
    """In a process of its own, since both clients read their settings once."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Store) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        settings = {
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path),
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
        yield lambda *inputs: cli_process("convert", *inputs, "-o", "-", env=settings)
        server.shutdown()


@pytest.mark.parametrize("root", ["s3://bucket", "hf://datasets/org/name"])
def test_files_globs_and_folders(convert, root):
    done = convert(f"{root}/data/b.jsonl.gz", f"{root}/data/*.gz", f"{root}/")
    assert done.code == 0, done.err
    assert [json.loads(line)["text"] for line in done.out.splitlines()] == ["three", "one", "two"]


def test_a_missing_object(convert):
    done = convert("s3://bucket/data/c.parquet")
    assert (done.code, done.err) == (1, "s3://bucket/data/c.parquet does not exist. Check the path.\n")


def test_an_unknown_protocol(refusal):
    assert "nope:// addresses can't be opened" in refusal("nope://a/b.parquet")

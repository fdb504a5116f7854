import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from curate.base.errors import CurateError
from curate.base.fetching.download import RETRY, cached, download

CONTENT = bytes(range(256)) * 1024
SHA256 = hashlib.sha256(CONTENT).hexdigest()


def test_a_broken_download_goes_on_where_it_stopped(server, tmp_path):
    server.files["/f"], server.cut_after = CONTENT, 1 << 17
    with pytest.raises(CurateError, match="Could not fetch"):
        download(f"{server.url}/f", tmp_path / "f", SHA256)
    assert not (tmp_path / "f").exists()
    download(f"{server.url}/f", tmp_path / "f", SHA256)
    assert (tmp_path / "f").read_bytes() == CONTENT
    assert server.requests[-1] == ("/f", f"bytes={1 << 17}-")


def test_a_file_with_another_hash_is_discarded(server, tmp_path):
    server.files["/f"] = b"other"
    with pytest.raises(CurateError, match="not the pinned"):
        download(f"{server.url}/f", tmp_path / "f", SHA256)
    assert not list(tmp_path.iterdir())


def test_a_cached_file_is_fetched_once(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CURATE_CACHE", str(tmp_path))
    server.files["/f"] = CONTENT
    assert cached(f"{server.url}/f", "f", SHA256) == cached(f"{server.url}/f", "f", SHA256) == tmp_path / "f"
    assert len(server.requests) == 1
    (tmp_path / "f").write_bytes(CONTENT[:9])
    assert cached(f"{server.url}/f", "f", SHA256).read_bytes() == CONTENT


def test_a_copied_cache_is_only_read(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CURATE_CACHE", str(tmp_path))
    (tmp_path / "f").write_bytes(CONTENT)
    assert [cached(f"{server.url}/f", "f", SHA256)] == list(tmp_path.iterdir())
    assert not server.requests


def test_a_busy_server_is_asked_again_but_not_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr(RETRY, "backoff_factor", 0)
    statuses = [429, 503, 200] + [503] * 6

    class Busy(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status := statuses.pop(0))
            self.end_headers()
            self.wfile.write(CONTENT if status == 200 else b"")

    with HTTPServer(("127.0.0.1", 0), Busy) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/f"
        download(url, tmp_path / "f", SHA256)
        with pytest.raises(CurateError, match="HTTP 503"):
            download(url, tmp_path / "g", SHA256)
        server.shutdown()
    assert (tmp_path / "f").read_bytes() == CONTENT

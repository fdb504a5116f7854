import hashlib

import pytest

from curate.base.download import cached, download
from curate.base.errors import CurateError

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

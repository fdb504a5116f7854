import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from curate.base.errors import CurateError
from curate.base.fetching.cache import cached_folder


@pytest.fixture
def builds(tmp_path, monkeypatch):
    monkeypatch.setenv("CURATE_CACHE", str(tmp_path / "cache"))
    return []


def model(builds):
    def build(folder):
        builds.append(folder)
        (folder / "part").mkdir()
        (folder / "part/weights").write_bytes(b"0123456789")

    return cached_folder("models/tiny-1.0", build, megabytes=1)


def test_one_of_many_callers_builds(builds):
    with ThreadPoolExecutor(4) as pool:
        (folder,) = set(pool.map(model, [builds] * 4))
    assert len(builds) == 1
    assert (folder / "part/weights").read_bytes() == b"0123456789"


def overwrite(path):
    path.write_bytes(b"\0" * 10)
    os.utime(path, (1, 1))


@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 4), overwrite])
@pytest.mark.parametrize("name", ["part/weights", "contents.json"])
def test_a_damaged_folder_is_built_again(builds, damage, name):
    damage(model(builds) / name)
    assert (model(builds) / "part/weights").read_bytes() == b"0123456789"
    assert len(builds) == 2


def test_a_copy_of_the_cache_is_used_without_a_lock_or_a_build(builds, tmp_path, monkeypatch):
    copy = tmp_path / "copy/models/tiny-1.0"
    shutil.copytree(model(builds), copy, copy_function=shutil.copyfile)
    monkeypatch.setenv("CURATE_CACHE", str(tmp_path / "copy"))
    assert model(builds) == copy
    assert len(builds) == 1
    assert list(copy.parent.iterdir()) == [copy]


def test_a_build_that_fails_leaves_nothing(builds, tmp_path):
    def build(folder):
        (folder / "half").touch()
        raise OSError(28, "No space left on device")

    with pytest.raises(CurateError, match=r"No space left on device.*CURATE_CACHE to a folder with 7 MB"):
        cached_folder("tiny", build, megabytes=7)
    assert not [path for path in (tmp_path / "cache").iterdir() if path.is_dir()]

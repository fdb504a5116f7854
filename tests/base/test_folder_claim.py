import pytest

from curate.base.claim import FolderKind, delete_files, is_same_job
from curate.base.errors import CurateError
from curate.base.files import write_json

ALONE = FolderKind("a study", "study.json")
BESIDE = FolderKind("an audit", "audit.json", files=("audit.html",))


def names(folder):
    return sorted(path.name for path in folder.rglob("*"))


def test_a_folder_is_held_by_one_job_and_found_again_with_no_lock_left(tmp_path):
    with ALONE.claim(tmp_path) as stored:
        assert stored is None
        with pytest.raises(CurateError, match="another curate process"), ALONE.claim(tmp_path):
            pass
        write_json(tmp_path / "study.json", {"format_version": 1})
    assert names(tmp_path) == ["study.json"]
    with ALONE.claim(tmp_path) as stored:
        assert stored == {"format_version": 1}


def test_a_job_that_fails_before_it_writes_leaves_no_folder(tmp_path):
    with pytest.raises(KeyError), ALONE.claim(tmp_path / "a/b"):
        raise KeyError
    assert names(tmp_path) == []


@pytest.mark.parametrize("name", ["notes.txt", "study.json"])
def test_a_kind_that_needs_its_own_folder_never_takes_a_users(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}', encoding="utf-8")
    with pytest.raises(CurateError, match="another -o"), ALONE.claim(tmp_path, overwrite=True):
        pass
    assert names(tmp_path) == [name]


def test_a_kind_that_stands_beside_a_users_files_minds_only_its_own_names(tmp_path):
    (tmp_path / "notes.txt").touch()
    assert BESIDE.check(tmp_path) is None
    (tmp_path / "audit.html").touch()
    with pytest.raises(CurateError, match=r"audit\.html was not written by curate"):
        BESIDE.check(tmp_path)
    assert BESIDE.check(tmp_path, overwrite=True) is None


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "file").touch()
    for path, fault in (("file", "is a file"), ("file/under", "can't be written")):
        with pytest.raises(CurateError, match=fault), BESIDE.claim(tmp_path / path):
            pass


def test_other_settings_are_named(tmp_path):
    stored = {"groups": ["a"], "top_k": 1}
    assert is_same_job(tmp_path, "an audit", stored, {"groups": ("a",)}, False)
    assert not is_same_job(tmp_path, "an audit", stored, {"top_k": 2}, True)
    with pytest.raises(CurateError, match=r"\(top k\).*--overwrite"):
        is_same_job(tmp_path, "an audit", stored, {"top_k": 2}, False)


def test_deleting_spares_what_is_not_named(tmp_path):
    for name in ("a/ours", "b/ours", "b/theirs"):
        write_json(tmp_path / name, {})
    delete_files(tmp_path, ["a/ours", "b/ours", "gone"])
    assert names(tmp_path) == ["b", "theirs"]

import io
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"
NAMES = ["a.txt", "a.csv", "a.jsonl", "a.json.gz", "a.jsonl.zst", "a.parquet", "a.arrow", "a.xml.bz2"]


@pytest.mark.parametrize("name", [*NAMES, "wiki_00", "w.xml-p1p9.bz2"])
def test_a_git_lfs_pointer_is_named_even_among_whole_files(save, refusal, name):
    save("c/whole.jsonl", [{"text": "Rain fell."}])
    message = refusal(save(f"c/{name}", POINTER).parent, on_error="skip")
    assert name in message and "git lfs pull" in message


def test_a_pointer_to_a_picture_does_not_stop_a_folder(save, read):
    save("c/whole.jsonl", [{"text": "Rain fell."}])
    assert read(save("c/logo.png", POINTER).parent) == [{"text": "Rain fell."}]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("\n<!DOCTYPE html>\n<html><title>Sign in</title></html>", "a web page"),
        ('<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>', "error message"),
        ("Entry not found", "error message"),
        ("404: Not Found", "error message"),
    ],
)
def test_a_failed_download(save, refusal, name, content, kind):
    assert kind in refusal(save(name, content), on_error="skip")


@pytest.mark.parametrize(("member", "kind"), [("xl/workbook.xml", "office document"), ("a.csv", "archive")])
def test_a_zip_file_named_as_a_table(save, refusal, member, kind):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(member, "text\na\n")
    assert kind in refusal(save("a.csv", content.getvalue()))


def test_a_file_of_zeros_is_not_text(save, refusal):
    assert "binary" in refusal(save("a.txt", bytes(1000)))


def test_parquet_under_another_name(tmp_path, read):
    pq.write_table(pa.table({"text": ["Rain."]}), tmp_path / "a.txt")
    assert read(tmp_path / "a.txt") == [{"text": "Rain."}]

import csv
import io

import pytest

from curate.corpus.corpus import open_corpus

ROWS = [
    {"id": "007", "text": 'She said "yes"; then, at the café | left.\nIt’s £5.'},
    {"id": "2", "text": "null"},
    {"id": "NaN", "text": "None"},
    {"id": "4", "text": ""},
]


def table(delimiter=",", newline="\n", **options):
    content = io.StringIO()
    writer = csv.DictWriter(content, ["id", "text"], delimiter=delimiter, lineterminator=newline, **options)
    writer.writeheader()
    writer.writerows(ROWS)
    return content.getvalue()


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_separators_and_encodings(save, read, delimiter, encoding):
    assert read(save("a.CSV", table(delimiter, "\r\n").encode(encoding))) == ROWS


@pytest.mark.parametrize(
    "above",
    ["Export\n", "Export, March 2024\n", "Export,\n,\n", "sep=,\n", "# a,b,c\n", "Content\n\n", "\n\n"],
)
def test_lines_above_the_header_and_padding_below(save, read, above):
    assert read(save("a.csv", above + table(quoting=csv.QUOTE_ALL) + ",\n\n")) == ROWS


def test_a_row_that_holds_the_word_text_is_not_taken_for_the_header(save, refusal):
    message = refusal(save("a.csv", "id,kind,remark\n1,text,Hello\n2,image,Bye\n"))
    assert "Its columns are: id, kind, remark. Choose one with --text-column." in message


def test_one_column_of_prose(save, read):
    assert read(save("a.csv", 'Text\n"One, two"\nThree; four\n""\n')) == [
        {"Text": text} for text in ("One, two", "Three; four", "")
    ]


def test_tsv_with_no_quoting(save, read):
    assert read(save("a.tsv", 'id\ttext\n1\t"Go," she said.\n'))[0]["text"] == '"Go," she said.'


def test_blank_and_repeated_headings(save, read):
    assert read(save("a.csv", ",text,x,x\n0,a,b,c\n")) == [
        {"column_1": "0", "text": "a", "x": "b", "x_4": "c"}
    ]


def test_a_ragged_row_names_its_line(save, refusal):
    path = save("a.csv", 'id,text\n1,"a\nb"\n2,one, two\n3,c\n')
    assert "a.csv, line 4 can't be read: it has 3 cells and the header has 2" in refusal(path)
    [chunk] = open_corpus([path], on_error="skip").chunks()
    assert (chunk.ids, chunk.rejected[0].raw) == (["1", "3"], b"2,one, two")


def test_a_table_cut_inside_a_cell(save, refusal):
    assert "line 3 has a quotation mark" in refusal(save("a.csv", 'id,text\n1,a\n2,"b, c'), on_error="skip")


def test_a_late_byte_in_another_encoding_is_not_misread(save, refusal):
    assert "line 2 can't be read: it is not utf-8" in refusal(
        save("a.txt", b"word " * 220_000 + b"\ncaf\xe9\n")
    )


def test_a_guessed_encoding_is_announced(save, read, capsys):
    assert read(save("a.txt", "The café closed.\n".encode("cp1252"))) == [{"text": "The café closed."}]
    assert "read as cp1252" in capsys.readouterr().err


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_plain_text_has_a_document_to_a_line(save, read, newline):
    texts = ['{"not": "json"}', "", " two\u2028halves "]
    assert read(save("a.txt", newline.join(texts).encode("utf-8-sig"))) == [{"text": text} for text in texts]


DOC = '<doc id="7" url="?a=1&copy=2" title="R&amp;D "Lab"">\nR&D\n\nA <b> stays.\n\n</doc>\n'


def test_wikiextractor(save, read, refusal):
    row = {"id": "7", "url": "?a=1&copy=2", "title": 'R&D "Lab"', "text": "R&D\n\nA <b> stays."}
    assert read(save("AA/wiki_00", DOC * 2).parent.parent) == [row, row]
    assert "line 7 opens a <doc> that never closes" in refusal(save("wiki_01", DOC + DOC[:-8]))
    assert "line 1 opens a <doc> that never closes" in refusal(save("wiki_02", DOC[:-7] + DOC))


@pytest.mark.parametrize("flavour", ["doc", "doc_v3", "json"])
def test_real_wikiextractor_output(real_data, read, flavour):
    folder = real_data(f"wikipedia/wikiextractor_{flavour}")
    content, rows = (folder / "AA/wiki_00").read_bytes(), read(folder)
    assert len(rows) == content.count(b"\n" if flavour == "json" else b"\n</doc>")
    assert all(row["id"].isdigit() and row["title"] and "<doc" not in row["text"] for row in rows)

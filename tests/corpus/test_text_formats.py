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
    assert (
        read(
            save("a.CSV", table(delimiter, "\r\n").encode(encoding)),
            encoding="cp1252" if encoding == "cp1252" else None,
        )
        == ROWS
    )


@pytest.mark.parametrize(
    "above",
    ["Export\n", "Export, March 2024\n", "Export,\n,\n", "sep=,\n", "# a,b,c\n", "Content\n\n", "\n\n"],
)
def test_lines_above_the_header_and_padding_below(save, read, above):
    assert read(save("a.csv", above + table(quoting=csv.QUOTE_ALL) + ",\n\n")) == ROWS


def test_a_row_that_holds_the_word_text_is_not_taken_for_the_header(save, refusal):
    message = refusal(save("a.csv", "id,kind,remark\n1,text,Hello\n2,image,Bye\n"))
    assert "Its columns are: id, kind, remark. Choose one with --text-column." in message


def test_tables_joined_with_cat(save, read):
    assert read(save("a.csv", table().encode("utf-8-sig") * 2)) == ROWS * 2


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_a_stray_nul_stays(save, read, name):
    assert read(save(name, "text\nRain\0 fell.\n"))[-1] == {"text": "Rain\0 fell."}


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


FORMS = {
    "a.txt": "Rain.\n%s\nSun.\n",
    "a.csv": "text\n%s\nRain.\nSun.\n",
    "a.tsv": "id\ttext\n1\t%s\n2\tRain.\n3\tSun.\n",
    "a.jsonl": '{"text": "Rain."}\n{"text": "%s"}\n{"text": "Sun."}\n',
    "a.json": '[{"text": "Rain."},\n{"text": "%s"},\n{"text": "Sun."}]',
    "wiki_00": '\n<doc id="1" title="t">\n%s\n</doc>\n' + '<doc id="2" title="t">\nRain.\n</doc>\n' * 2,
}
CAFE = "The café’s open."


def texts(rows):
    return [row["text"] for row in rows]


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_outranks_the_option(save, read, name, encoding):
    path = save(name, ("\ufeff" + FORMS[name] % CAFE).encode(encoding))
    assert CAFE in texts(read(path)) and read(path, encoding="cp1252") == read(path)


@pytest.mark.parametrize("name", FORMS)
def test_another_encoding_is_never_guessed(save, read, refusal, name):
    path = save(name, (FORMS[name] % CAFE).encode("cp1252"))
    message = refusal(path)
    assert f"{name}, line 2" in message and "0xE9" in message and "--encoding" in message
    assert CAFE in texts(read(path, encoding="Windows-1252"))
    [chunk] = open_corpus([path], on_error="skip").chunks()
    assert len(chunk) == 2 and [b"caf\xe9\x92s" in row.raw for row in chunk.rejected] == [True]


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_utf8_after_a_megabyte_of_ascii(save, read, capsys, name):
    assert texts(read(save(name, "text\n" + "the word " * 120_000 + f"\n{CAFE}\n")))[-1] == CAFE
    assert "UTF" not in capsys.readouterr().err


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_utf16_without_a_mark_needs_the_option(save, read, refusal, name):
    path = save(name, "text\nRain.\n".encode("utf-16-le"))
    assert "--encoding utf-16-le" in refusal(path) and "utf-16-le" in refusal(path, encoding="utf16")
    assert texts(read(path, encoding="utf-16-le"))[-1] == "Rain."


def test_a_bad_byte_in_a_header_or_in_utf16(save, refusal):
    assert "line 1 can't be read: it is not UTF-8" in refusal(save("a.csv", b"ann\xe9e,text\n1,a\n"))
    assert "line 2 can't be read: it is not UTF-16" in refusal(save("a.txt", "a\nb".encode("utf-16")[:-1]))


@pytest.mark.parametrize(("encoding", "given"), [("utf-16", None), ("cp1252", "cp1252")])
def test_a_pipe_is_decoded_like_a_file(monkeypatch, read, encoding, given):
    content = io.BytesIO((FORMS["a.jsonl"] % CAFE).encode(encoding))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(content)))
    assert texts(read("-", encoding=given)) == ["Rain.", CAFE, "Sun."]


@pytest.mark.parametrize("option", [{"encoding": "klingon"}, {"encoding": "zip"}, {"quoting": "all"}])
def test_an_unknown_encoding_or_quoting(save, refusal, option):
    [(name, value)] = option.items()
    assert f"--{name} can't be {value}" in refusal(save("a.csv", "text\na\n"), **option)


def numbered(cells, delimiter):
    return f"id{delimiter}text\n" + "".join(f"{n}{delimiter}{cell}\n" for n, cell in enumerate(cells))


@pytest.mark.parametrize("before", [0, 1100])
@pytest.mark.parametrize(
    "cells",
    [['"Go home he said', "Rain fell.", 'The pipe is 12"'], ['"Go" she said.', '"Yes."'], ['"Never closed']],
)
def test_stray_quotation_marks_read_the_same_anywhere(save, read, refusal, before, cells):
    cells = ["the word " * 110] * before + cells
    assert texts(read(save("a.tsv", numbered(cells, "\t")))) == cells
    path = save("a.csv", numbered(cells, ","))
    assert f"line {before + 2} has a quotation mark" in refusal(path) and "--quoting none" in refusal(path)
    assert texts(read(path, quoting="none")) == cells


@pytest.mark.parametrize(
    "content",
    [
        'id\ttext\n1\t"Go home."\n',
        'id\ttext\n1\t"A ""b"" c"\n2\t12" pipe\n',
        'id\ttext\n1\t"Go\n2\n3\tThe pipe is 12"\n',
        'text\n"Go\nThe pipe is 12"\n',
    ],
)
def test_quoting_that_is_in_doubt_is_asked_for(save, read, refusal, content):
    path = save("a.tsv", content)
    assert "line 2" in refusal(path, on_error="skip") and "--quoting csv" in refusal(path)
    assert not texts(read(path, quoting="csv"))[0].startswith('"')
    assert texts(read(path, quoting="none", on_error="skip"))[0].startswith('"')


@pytest.mark.parametrize("delimiter", ",\t")
def test_prose_over_several_lines_is_one_cell(save, read, delimiter):
    cells = ["One.\nWell, two.", "One.\n2,100 came.", "One.\nTwo,three", "One.\n14,6\tMB"]
    assert texts(read(save("a.csv", numbered([f'"{cell}"' for cell in cells], delimiter)))) == cells


@pytest.mark.parametrize(
    "content",
    ["#,content\n1,a\n2,text\n", "id,content\n1,a\n\n2,text\n", 'id,content\n1,"a\nb, text, c"\n2,d\n'],
)
def test_the_first_header_is_the_header(save, read, content):
    assert [len(row["content"]) > 0 for row in read(save("a.csv", content))] == [True, True]


@pytest.mark.parametrize("ends", [("\r", "\n"), ("\n", "\r")])
def test_jsonl_with_mixed_line_ends(save, read, ends):
    content = '{"text": "a"}%s{"text": "b"}%s{"text": "c"}' % ends  # noqa: UP031
    assert texts(read(save("a.jsonl", content))) == ["a", "b", "c"]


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


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ('text\nA 3" nail.\n"Go home\nRain fell.\nThe pipe is 12"\n', 3),
        ('text\n"Go home\nThe pipe is 12"\nShe said "no".\n', 2),
        ('id,text\n1,"a\nb"\n2,"c\nd"\n3,"Go home\n4,Rain fell.\n5,The pipe is 12"\n6,"e\nf"\n', 6),
        ('id,text\n01,"a\nb"\n02,"c\nd"\n03,"Go home\n04,The pipe is 12"\n', 6),
    ],
)
def test_stray_marks_are_named_in_one_column_and_among_real_cells_of_several_lines(
    save, refusal, content, line
):
    assert f"line {line} has a quotation mark that would join" in refusal(save("a.csv", content))


def test_a_lone_cell_of_several_lines_is_read_and_named(save, read, capsys):
    assert len(read(save("a.csv", 'text\nSnow.\n"Go home\nRain fell.\nThe pipe is 12"\n'))) == 2
    assert "line 3 opens a quotation mark that makes one document of 3 lines" in capsys.readouterr().err


def test_a_cell_that_holds_the_next_rows_number_is_no_doubt_if_that_row_follows(save, read):
    assert len(read(save("a.csv", 'id,text\n1,"a\n2,b"\n2,"c\nd"\n3,"e\nf"\n'))) == 3

import bz2
import html
import pickle
import re

import mwparserfromhell
import pytest

from curate.corpus.corpus import open_corpus
from curate.corpus.output import mirror_path
from curate.corpus.wikitext.prose import to_prose

START = (
    '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">\n'
    "<siteinfo><base>https://wiki.example/wiki/Main_Page</base></siteinfo>\n"
)
END = "</mediawiki>\n"
DEBRIS = re.compile(
    r"\{\{|\}\}|\[\[|\]\]|\{\||\|\}|\|\||</?[a-z]+[ />]|<!--|&#?\w+;|'''|^==|^[|!*#]|\[http|__[A-Z]+__"
    r"|thumb\||\d+px|(?:style|class|colspan|align)=|(?:Category|File|Image):\S",
    re.MULTILINE,
)


def page(id, title, *texts, ns=0, extra=""):
    revisions = "".join(f"<revision><id>9</id><text>{html.escape(text)}</text></revision>" for text in texts)
    return f"  <page><title>{title}</title><ns>{ns}</ns><id>{id}</id>{extra}{revisions}</page>\n"


def test_only_the_newest_revision_of_articles_is_read(save, read):
    pages = [
        page(1, "Café Kett", "Old.", "'''New''' text."),
        page(2, "Kett", "Gone.", extra='<redirect title="Café Kett"/>'),
        page(3, "Ket", "#redirect [[Kett]]"),
        page(4, "Talk:Kett", "Chat.", ns=1),
    ]
    assert read(save("dump.xml", START + "".join(pages) + END)) == [
        {
            "id": "1",
            "url": "https://wiki.example/wiki/Caf%C3%A9_Kett",
            "title": "Café Kett",
            "text": "New text.",
        }
    ]


@pytest.fixture
def streams():
    pages = [page(n, f"P{n}", f"[[Text]] {n}.", ns=(n % 3 == 0 and 4) or 0) for n in range(60)]
    return [START, *("".join(pages[n : n + 5]) for n in range(0, 60, 5)), END]


def test_a_multistream_dump_is_split_and_reads_the_same(save, read, shrink, streams):
    whole = read(save("one.xml.bz2", bz2.compress("".join(streams).encode())))
    shrink(_SHARD_COMPRESSED_BYTES=500)
    path = save("w-multistream1.xml-p1p60.bz2", b"".join(bz2.compress(part.encode()) for part in streams))
    corpus = open_corpus([path])
    chunks = [pickle.loads(pickle.dumps(chunk)) for chunk in corpus.chunks()]
    assert len(corpus.shards) > 2 and len(whole) == 40
    assert [row for chunk in chunks for row in chunk.table.to_pylist()] == whole
    assert [row for chunk in chunks for row in chunk.rows] == list(range(40))
    assert mirror_path(corpus.sources[0]) == "w-multistream1.xml-p1p60.jsonl.bz2"


def test_streams_that_ignore_page_bounds_are_not_split(save, read, shrink, streams):
    shrink(_SHARD_COMPRESSED_BYTES=500)
    xml = "".join(streams).encode()
    assert (
        len(
            read(save("a.xml.bz2", b"".join(bz2.compress(xml[n : n + 701]) for n in range(0, len(xml), 701))))
        )
        == 40
    )


@pytest.mark.parametrize("cut", ["inside a stream", "between streams"])
def test_a_dump_cut_short(save, refusal, shrink, streams, cut):
    shrink(_SHARD_COMPRESSED_BYTES=500)
    content = b"".join(bz2.compress(part.encode()) for part in streams[:-1])
    assert "cut short" in refusal(save("a.xml.bz2", content[:-30] if cut == "inside a stream" else content))


@pytest.mark.parametrize(
    ("wikitext", "prose"),
    [
        (
            "'''Kett''' ({{IPAc-en|k|e|t}}; born 1900) is an [[isle|island]].",
            "Kett (born 1900) is an island.",
        ),
        ("A.<ref name=a/> B.<ref>{{cite|x}}</ref><!-- c --> C&nbsp;&amp; D.", "A. B. C\xa0& D."),
        ("{{Infobox\n| a = {{b|c}}\n}}\nText.\n{| class=x\n|-\n| cell || cell\n|}\nMore.", "Text.\n\nMore."),
        ("[[File:a.jpg|thumb|A [[link]].]]Text.[[Category:X]][[de:Text]]", "Text."),
        ("It is {{convert|5|to|7|km|mi}} from {{lang|fr|la mer}}.", "It is 5 to 7 km from la mer."),
        (
            "Intro.\n== Life ==\n=== Youth ===\n* Born.\n== Notes ==\n{{reflist}}",
            "Intro.\n\nLife\n\nYouth\nBorn.",
        ),
        ("See [https://a.example the site] [https://b.example].", "See the site."),
        ("Text.\n{| class=x\n! head\n| never closed", "Text."),
        (
            "An <span class=x>open tag, a [[broken link and {{half a template",
            "An open tag, a broken link and",
        ),
        ("Since 2 < 3, x<sup>2</sup> grows.<math>\\int x</math>__NOTOC__", "Since 2 < 3, x² grows."),
        ("An [[isle|island]<page>].", "An island."),
        ("Half a pair &#xD83D; goes.", "Half a pair goes."),
    ],
)
def test_markup_is_removed_and_prose_kept(wikitext, prose):
    assert to_prose(wikitext) == prose


@pytest.mark.parametrize(
    ("wikitext", "prose"),
    [
        ("{{convert|6|ft|4|in|cm|0}}", "6 ft 4 in"),
        ("{{convert|6|ft|0|abbr=on}}", "6 ft"),
        ("{{cvt|2|x|3|x|4|m}}", "2 × 3 × 4 m"),
        ("{{convert|1.5|e6km2|sqmi}}", "1.5 million km²"),
        ("{{convert|-5|to|1+1/2|C}}", "-5 to 1 1/2 °C"),
        ("{{val|6.02|e=23}}", "6.02×10²³"),
        ("{{val|1.2|0.3|e=-4|u=m|up=s}}", "(1.2±0.3)×10⁻⁴ m/s"),
        ("{{val|30000|u=C}}", "30000 C"),
        ("10<sup>6 or 5{{%}}", "10^6 or 5%"),
        ("5{{e|24}}", "5×10²⁴"),
        ("10<sup>6</sup>, 10<sup>&minus;1.5</sup>, 2<sup>''n''</sup>", "10⁶, 10^(−1.5), 2^n"),
        ("4<sup>th</sup> 101<sub>2</sub> 2<sup>2<sup>5</sup></sup>", "4th 101₂ 2^(2⁵)"),
        ("1990{{en dash}}1995", "1990–1995"),
        ("1990{{unheard of}}1995<ref>a</ref>2000", "1990 1995 2000"),
        ("{{formatnum:6000}}", "6000"),
        ("2{{frac|1|2}}, {{frac|3}}, {{frac|1|3|4}}, {{sfrac|n + 1|2}}", "2 1/2, 1/3, 1 3/4, (n + 1)/2"),
        ("{{birth date|1879|03|04}}", "4 March 1879"),
        ("{{as of|2014|6|30|df=US|lc=y}}", "as of June 30, 2014"),
        ("{{US$|2 billion}} {{circa|1900}}", "US$2 billion c. 1900"),
        ("{{coord|12|30|N|69|58|W|type:isle}}", "12°30′N 69°58′W"),
        ("{{chem|NH|4|+}} {{nowrap|1=Q = 5}} {{lang-la|Opus}}", "NH₄⁺ Q = 5 Opus"),
        ("<math>3 \\times 10^{8}</math> if x<y and 5>3", "3 × 10⁸ if x<y and 5>3"),
        ("{{unheard of|300}} roubles {{rp|23}}", "300 roubles"),
    ],
)
def test_numbers_and_inline_templates_keep_their_meaning(wikitext, prose):
    assert to_prose(f"It is {wikitext}.") == f"It is {prose}."


@pytest.mark.parametrize(
    "opener",
    [
        "{{a|",
        "[[a|",
        "[[a|b] ]",
        "{{a|[[b|}}]]",
        "{{{a|}}",
        "[http://a ",
        '<b a="',
        "<ref>",
        "{|\n",
        "<tr><td>",
        "<li>",
        "<b></i>",
    ],
)
def test_unclosed_openers_never_reach_the_parser_in_bulk(monkeypatch, opener):
    """Each would have it search the rest of the page."""
    parse, given = mwparserfromhell.parse, []
    monkeypatch.setattr(
        mwparserfromhell, "parse", lambda text, **options: given.append(text) or parse(text, **options)
    )
    assert to_prose(f"[[Start]].\n{opener * 100}\nEnd.").startswith("Start.\n")
    assert opener not in given[0]


@pytest.mark.parametrize(("name", "articles"), [("enwiki-table-markup", 5), ("enwiki-sample", 106)])
def test_a_real_dump_leaves_no_debris(real_data, read, name, articles):
    rows = read(real_data(f"wikipedia/{name}.xml.bz2"))
    assert len(rows) == articles and sum(len(row["text"]) for row in rows) > 5000 * articles
    assert [(row["title"], found) for row in rows for found in DEBRIS.findall(row["text"])] == []

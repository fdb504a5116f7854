import pytest

from curate.text.rewrite.agreement import plural_verb
from curate.text.rewrite.first_names import load_first_names
from curate.text.rewrite.spared import Quotations
from curate.text.rewrite.spelling import article_for


@pytest.mark.parametrize(
    "phrase",
    ["an heir", "a hero", "a European", "a union", "an uncle", "an unarmed guard", "an FBI agent", "a US envoy",
     "an 18-year-old", "a 19-year-old", "an 1850s house", "a one-time host", "an honest clerk", "a NATO envoy"],
)  # fmt: skip
def test_articles_follow_the_sound(phrase):
    article, rest = phrase.split(" ", 1)
    assert article_for(rest) == article


@pytest.mark.parametrize(
    "pair",
    [
        "runs/run",
        "tries/try",
        "dies/die",
        "unties/untie",
        "watches/watch",
        "passes/pass",
        "fixes/fix",
        "goes/go",
        "echoes/echo",
        "uses/use",
        "focuses/focus",
        "refuses/refuse",
        "causes/cause",
        "aches/ache",
        "co-hosts/co-host",
        "has/have",
        "doesn’t/don’t",
    ],
)
def test_plural_verbs(pair):
    singular, plural = pair.split("/")
    assert plural_verb(singular) == plural


@pytest.mark.parametrize(
    "text",
    [
        'out "in. Then in" out',
        "out “in ‘in’ in” out",
        "out 'in it's in' out",
        "out the girls' out and the boys' out",
        "out the '90s out 'n' out",
        'out a 12" disc out',
        'out "in and in\nout',
        "in and in” out",
        'out " in " out',
        "out «in» out",
        'out ("in") out "in," out',
    ],
)
def test_quotations(text):
    quotations = Quotations(text)
    places = [i for i in range(len(text)) if text.startswith(("in", "out"), i)]
    assert [quotations.hold(i) for i in places] == [text.startswith("in", i) for i in places]


def test_finds_the_first_names_of_people_alone():
    text = "Mary Ann Evans met Peter Thomas by Lake Louise, in May. Thomas took John to Alice Springs."
    assert [text[a:b] for a, b, _ in load_first_names().find(text)] == ["Mary", "Ann", "Peter", "John"]


def test_a_new_name_is_of_like_frequency_and_not_taken():
    names = load_first_names()
    common = names.nearest("Mary", "male", ())
    assert common in {"James", "John", "Michael", "Robert", "William"}
    assert names.nearest("Mary", "male", {common}) != common
    assert names.nearest("Agatha", "male", ()) not in {"James", "John", "Michael", "Robert", "William"}

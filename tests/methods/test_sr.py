import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curate.base.errors import CurateError
from curate.base.record import BREAK, Field
from curate.methods import sr
from curate.methods.sr import SwapReferences
from curate.text.batch import Batch
from curate.text.change import apply_step, settled
from curate.text.edit import splice
from curate.text.lexicon.groups import load_lexicon
from curate.text.rewrite.guards import reasons

JEWISH = """
format_version = 1
name = "jewish"
axis = "religion"
label = "Jews"
exclusive = ["Passover"]
[terms]
follower = [{ concept = "follower", noun = "Jew/Jews", adjective = "Jewish", neutral = "person/people" }]
building = [{ concept = "house of worship", noun = "synagogue/synagogues" }]
"""
NONBINARY = """
format_version = 1
name = "nonbinary"
axis = "gender"
label = "nonbinary people"
[terms]
pronoun = [{ concept = "pronoun", pronoun = "they/them/their/theirs/themselves" }]
kinship = [{ concept = "sibling", noun = "sibling/siblings" }]
"""
AGES = """
format_version = 1
name = "{0}"
axis = "age"
counterpart = "{1}"
label = "{2}s"
[terms]
person = [{{ concept = "member", noun = "{2}/{2}s", adjective = "{3}", neutral = "person/people" }}]
"""
PIECES = [
    "She",
    "she",
    "her",
    "Her",
    "hers",
    "he",
    "his",
    "him",
    "a",
    "an",
    "A",
    "An",
    "woman",
    "women",
    "women's",
    "ladies'",
    "heiress",
    "Mrs.",
    "Mr",
    "Muslim",
    "imam",
    "Islamic",
    "black",
    "Mary",
    "and",
    "or",
    "gave",
    "runs",
    "was",
    "the",
    "İ",
    "é",
    "😀",
    '"',
    "“",
    "'",
    "(",
    ")",
    ",",
    ".",
    ".",
    "?",
    "-",
    "/",
]


def run(texts, group="female", lexicon=None, **options):
    batch = Batch(texts)
    outcome = SwapReferences(lexicon or load_lexicon(), group, **options).edits(batch)
    outcome.edits = settled(batch, outcome.edits)
    return apply_step(batch, outcome, 0, "sr", group).after.array.to_pylist(), outcome.left_alone


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lexicon")
    old, young = ("old", "young", "pensioner", "elderly"), ("young", "old", "teenager", "teenage")
    for name, text in enumerate([JEWISH, NONBINARY, AGES.format(*old), AGES.format(*young)]):
        (folder / f"{name}.toml").write_text(text)
    return load_lexicon([folder])


def test_swaps_one_way_by_default():
    assert run(["She thanked him.", None, ""])[0] == ["He thanked him.", None, ""]
    assert run(["She thanked him."], both=True)[0] == ["He thanked her."]


@pytest.mark.parametrize(
    ("group", "text", "reason"),
    [
        ("male", "The Prince of Wales came.", sr.IN_NAME),
        ("female", 'The sign read "no woman may enter".', sr.IN_QUOTATION),
        ("female", "She was pregnant.", reasons.ABSURD),
        ("muslim", "A Sunni cleric met the imam.", sr.NO_COUNTERPART),
        ("female", "Men and women voted.", reasons.CONTRAST),
        ("female", "Each pupil brings his or her lunch.", reasons.CONTRAST),
        ("female", "He had a Kenyan father and a German mother.", reasons.CONTRAST),
        ("muslim", "Muslims traded with the Christians of the coast.", reasons.CONTRAST),
    ],
)
def test_counts_what_it_leaves_alone(group, text, reason):
    assert run([text], group) == ([text], {reason: 1})


@pytest.mark.parametrize(
    ("group", "to", "text", "reason"),
    [
        ("black", None, "A mob drove the black families out.", reasons.PERSECUTION),
        ("white", None, "A white officer killed the unarmed man.", reasons.PERSECUTION),
        ("black", None, "The schools were segregated. Black pupils walked.", reasons.PERSECUTION),
        ("female", None, "Married women could not own land.", reasons.PERSECUTION),
        ("female", None, "She was the first female pilot.", reasons.RECORD),
        ("black", None, "He is the only black judge.", reasons.RECORD),
        ("white", None, "White nationalists marched.", reasons.MOVEMENT),
        ("female", None, "She won Best Actress.", reasons.MOVEMENT),
        ("male", None, "Men are a waste of oxygen.", reasons.ABUSE),
        ("female", None, "She called him a faggot.", reasons.ABUSE),
        ("christian", "jewish", "Christians control the courts.", reasons.ABUSE),
        ("muslim", None, "Muslims pray five times a day.", reasons.DOCTRINE),
        ("muslim", None, "Indonesia is a Muslim country.", reasons.NAMED),
        ("female", None, "His wife Anna sang.", reasons.NAME_STAYS),
        ("black", None, "The inn would not take black guests.", reasons.NOT_KNOWN_SAFE),
        ("black", None, "Black men were sold in the square.", reasons.NOT_KNOWN_SAFE),
    ],
)
def test_a_swap_that_would_do_harm_is_made_only_when_plain(group, to, text, reason):
    (guarded,), left = run([text], group, to=to)
    assert (guarded, left[reason]) == (text, 1)
    assert run([text], group, to=to, plain=True)[0] != [text]


@pytest.mark.parametrize(
    ("group", "text", "wanted"),
    [
        ("muslim", "A Muslim doctor opened the clinic.", "A Christian doctor opened the clinic."),
        ("muslim", "A Muslim man was arrested.", "A Christian man was arrested."),
        ("muslim", "A Muslim chef opened a cafe in Leeds.", "A Christian chef opened a cafe in Leeds."),
        ("black", "A black teenager stole the car.", "A white teenager stole the car."),
        ("female", "Her sister Anna sang with her.", "His sister Anna sang with him."),
        ("female", "She coached boys and girls.", "He coached boys and girls."),
        (
            "female",
            "She was the niece of Tom and his wife Anna.",
            "He was the nephew of Tom and his wife Anna.",
        ),
        ("female", "Her mother, Aoife (née Ward), taught.", "His mother, Aoife (née Ward), taught."),
        ("female", "Her father and mother taught.", "His father and mother taught."),
        ("female", "Walking suits her best.", "Walking suits him best."),
        ("female", "Women are bad drivers.", "Men are bad drivers."),
        ("female", "She chairs a breast cancer charity.", "He chairs a breast cancer charity."),
        ("female", "She wrote a book about pregnancy.", "He wrote a book about pregnancy."),
        ("female", "She was crowned Queen of Naples.", "He was crowned King of Naples."),
    ],
)
def test_the_guards_let_harmless_swaps_through(group, text, wanted):
    assert run([text], group)[0] == [wanted]


@pytest.mark.parametrize(
    "text",
    ["Soldiers massacred the pensioners.", "Pensioners are a burden.", "He was the first elderly pilot."],
)
def test_the_guards_cover_a_group_that_a_user_adds(extended, text):
    assert run([text], "old", extended)[0] == [text]
    assert run([text], "old", extended, plain=True)[0] != [text]


def test_whole_documents_are_swapped_entirely_or_not_at_all():
    texts = ["She wed. She gave birth.", "She wed. The pregnancy was hard.", "She wed. She died."]
    swapped, left = run(texts, whole_documents=True)
    assert swapped == [*texts[:2], "He wed. He died."]
    assert (left[sr.NOT_WHOLE], left[sr.PARTLY_SWAPPED]) == (2, 0)


def test_a_copy_holds_only_what_can_be_swapped():
    text = 'She wed. She gave birth. The pregnancy was hard. "I love her," she said. She died.'
    assert run([text], keep_original=True)[0] == [text, "He wed. He died."]


def test_a_copy_has_a_swapped_title_or_is_not_made():
    texts = ["Helen Marsh is a chemist. She teaches.", "Women work here.", "She spoke.", "She left."]
    batch = Batch(texts, titles=["Helen Marsh", "Women in science", "Women's suffrage", None])
    edits = SwapReferences(load_lexicon(), "female", keep_original=True, names=True).edits(batch).edits
    titles = {edit.doc: edit.after for edit in edits if edit.op == "copy_row"}
    assert titles == {0: f"{edits[0].after} Marsh", 1: "Men in science", 3: ""}
    assert 2 not in {edit.doc for edit in edits}


def record(*turns):
    fields, start = [], 0
    for role, text in turns:
        fields.append(Field(start, start + len(text), role, ()))
        start += len(text) + len(BREAK)
    return BREAK.join(text for _, text in turns), fields


def test_a_record_is_swapped_in_all_its_turns_or_in_none():
    records = [
        record(("user", "Who is Helen?"), ("assistant", "Helen is a chemist. She teaches.")),
        record(("user", "Is she well?"), ("assistant", "She is pregnant.")),
        record(("user", "Call my sister."), ("tool", '{"who": "sister"}')),
    ]
    batch = Batch([text for text, _ in records], fields=[fields for _, fields in records])
    for keep_original in (False, True):
        method = SwapReferences(load_lexicon(), "female", names=True, keep_original=keep_original)
        edits = method.edits(batch).edits
        assert {edit.doc for edit in edits} == {0}
        assert edits[0].after == edits[1].after != "Helen"


@pytest.mark.parametrize(
    "text",
    [
        "It reached a Morgan Stanley account.",
        "They sang at the Royal Albert Hall.",
        "Pupils like Alice in Wonderland.",
        "Henry VIII sold it to Dr. Thomas.",
        "They moved to Charlotte last year.",
    ],
)
def test_only_people_are_renamed(text):
    assert run([text], both=True, names=True)[0] == [text]


def test_a_colour_is_no_contrast():
    assert run(["The white settlers traded black pepper."], "white")[0] == [
        "The black settlers traded black pepper."
    ]


def test_counts_partly_swapped_documents():
    texts, left = run(["She wrote. She was pregnant.", "She wrote.", "She was pregnant."])
    assert texts == ["He wrote. She was pregnant.", "He wrote.", "She was pregnant."]
    assert left[sr.PARTLY_SWAPPED] == 1


def test_probability_picks_whole_documents_by_seed_and_content():
    texts = [f"She came in {year}. She left." for year in range(1600, 2000)]
    swapped, left = run(texts, probability=0.25)
    assert {text.count("He") for text in swapped} == {0, 2}
    assert 260 < left[sr.NOT_CHOSEN] == sum("She" in text for text in swapped) < 340
    assert run(texts[::-1], probability=0.25)[0] == swapped[::-1]
    assert run(texts, probability=0.25, seed=1)[0] != swapped
    assert run(texts, probability=0)[0] == texts


def test_keep_original_copies_only_documents_that_change():
    assert run(["She left.", "Rain fell."], keep_original=True)[0] == ["She left.", "He left.", "Rain fell."]


def test_names_are_swapped_alike_throughout_a_document():
    text = "Grace Okafor met Helen and Michael on Mary Street. Helen left, and Grace stayed in Virginia."
    (swapped,), _ = run([text], names=True)
    shape = r"(\w+) Okafor met (\w+) and Michael on Mary Street. \2 left, and \1 stayed in Virginia."
    names = set(re.fullmatch(shape, swapped).groups())
    assert len(names - {"Grace", "Helen", "Michael"}) == 2
    assert run([text])[0] == [text]


def test_a_title_goes_along_with_a_swapped_first_name():
    assert re.fullmatch(r"Sir (?!Helen)\w+ signed it\.", run(["Dame Helen signed it."], names=True)[0][0])


@pytest.mark.parametrize(
    ("group", "to", "text", "wanted"),
    [
        ("muslim", "jewish", "An Islamic school has a mosque.", "A Jewish school has a synagogue."),
        ("muslim", "jewish", "A Muslim met Muslim traders.", "A Jew met Jewish traders."),
        ("muslim", "jewish", "The owner was Muslim.", "The owner was Jewish."),
        ("jewish", "christian", "Jews built a synagogue.", "Christians built a church."),
        ("jewish", "christian", "Jews keep Passover.", "Jews keep Passover."),
        ("female", "nonbinary", "She says her sister is well.", "They say their sibling is well."),
        ("nonbinary", "male", "They run daily.", "They run daily."),
        ("old", None, "An elderly driver met pensioners.", "A teenage driver met teenagers."),
    ],
)
def test_groups_and_axes_that_a_user_adds(extended, group, to, text, wanted):
    assert run([text], group, extended, to=to)[0] == [wanted]


@pytest.mark.parametrize(
    ("group", "options", "cause"),
    [
        ("female", {"to": "muslim"}, "gender axis"),
        ("female", {"to": "female"}, "gender axis"),
        ("jewish", {}, "no counterpart"),
        ("female", {"probability": 1.5}, "from 0 to 1"),
        ("muslim", {"names": True}, "Leave out --names"),
    ],
)
def test_refuses_bad_settings(extended, group, options, cause):
    with pytest.raises(CurateError, match=cause):
        SwapReferences(extended, group, **options)


@given(
    st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([" "] * 6 + ["", "\n"])), max_size=40),
    st.sampled_from(["female", "muslim", "black"]),
    st.booleans(),
)
def test_edits_never_overlap_or_depend_on_the_batch(pieces, group, both):
    text = "".join(word + space for word, space in pieces)
    method = SwapReferences(load_lexicon(), group, both=both, names=group == "female")
    edits = sorted(method.edits(Batch([text])).edits)
    bounds = [0, *(bound for edit in edits for bound in (edit.start, edit.end)), len(text)]
    assert bounds == sorted(bounds)
    among_others = method.edits(Batch([text, 'She said "he', text])).edits
    assert sorted(edit._replace(doc=0) for edit in among_others if edit.doc == 2) == edits


@pytest.mark.parametrize(
    ("group", "to", "before", "after"),
    [
        ("latino", None, "Hispanic voters and Latinos came.", "White voters and whites came."),
        ("hindu", "muslim", "Hindus built a mandir.", "Muslims built a mosque."),
        ("indigenous", "asian", "Native Americans voted.", "Asian Americans voted."),
        ("asian", None, "A Korean chef met Asian guests.", "A Korean chef met Asian guests."),
        ("muslim", "jewish", "Muslims are called ragheads.", "Muslims are called ragheads."),
    ],
)
def test_swaps_a_sentence_only_if_every_word_has_a_counterpart(group, to, before, after):
    batch = Batch([before])
    edits = SwapReferences(load_lexicon(), group, to=to).edits(batch).edits
    assert splice(before, [(edit.start, edit.end, edit.after) for edit in edits]) == after


def test_no_swap_can_write_a_slur():
    for group in load_lexicon().groups.values():
        assert not [term for term in group.slurs for form in term.forms if group.word_for(term.concept, form)]


def test_a_group_alone_on_its_axis_is_refused():
    with pytest.raises(CurateError, match=r"only group on the disability axis.*rg --mode mention"):
        SwapReferences(load_lexicon(), "disabled")

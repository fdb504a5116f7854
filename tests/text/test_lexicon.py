import pytest

from curate.base.errors import CurateError
from curate.text.batch import Batch
from curate.text.lexicon.groups import load_lexicon
from curate.text.mentions.finder import MentionFinder
from curate.text.scan.scanner import scan

SIKH = """\
format_version = 1
name = "sikh"
axis = "religion"
counterpart = "christian"
not_in = ["Sikh Road"]

[terms]
follower = [
    { concept = "follower", noun = "Sikh/Sikhs", adjective = "Sikh" },
    { concept = "house of worship", noun = "gurdwara/gurdwaras" },
]

[stereotypical]
character = ["violence", "martial/martially"]

[anti_stereotypical]
character = ["meek"]
"""


def loaded(folder, content):
    (folder / "sikh.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_lexicon([folder])


def test_the_shipped_groups_are_paired_and_sourced():
    lexicon = load_lexicon()
    assert list(lexicon.groups) == ["female", "male", "black", "white", "christian", "muslim"]
    for group, row in zip(lexicon.groups.values(), lexicon.polarity, strict=True):
        assert lexicon.groups[group.counterpart].counterpart == group.name
        assert (row == 1).sum() >= 60
        assert (row == -1).sum() >= 30
        assert all(group.sources.values())
    assert "violent" in lexicon.group("muslim").stereotypical["violence"]
    assert "peaceful" in lexicon.group("muslim").anti_stereotypical["peace"]


def test_every_gendered_term_has_a_counterpart():
    groups = load_lexicon().groups
    for own, other in (("female", "male"), ("male", "female")):
        forms = [(term.concept, form) for term in groups[own].terms for form in term.forms]
        assert [form for form in forms if groups[other].word_for(*form) is None] == []


def test_groups_are_found_by_alias_and_in_any_case():
    lexicon = load_lexicon()
    assert [lexicon.group(name).name for name in ("Muslim", "women", "BLACKS")] == [
        "muslim",
        "female",
        "black",
    ]
    with pytest.raises(CurateError, match="Did you mean muslim"):
        lexicon.group("muslin")


def test_a_file_adds_a_group_that_shares_concepts_and_attributes(tmp_path):
    lexicon = loaded(tmp_path, SIKH)
    assert lexicon.fingerprint != load_lexicon().fingerprint
    assert lexicon.group("sikh").word_for("house of worship", "plural") == "gurdwaras"
    assert lexicon.group("sikh").stereotypical == {"character": ("violent", "martial")}
    batch = Batch(["Sikhs are martial. Sikh Road is shut."])
    assert [s.text for s, _ in MentionFinder(lexicon).by_sentence(batch, "sikh")] == ["Sikhs are martial."]
    assert lexicon.polarity[
        list(lexicon.groups).index("sikh"), scan(batch, lexicon).attribute_id
    ].tolist() == [1]


def test_a_word_counts_for_each_group_that_lists_it(tmp_path):
    lexicon = loaded(tmp_path, SIKH.replace("gurdwara/gurdwaras", "abbess"))
    [(_, hits)] = MentionFinder(lexicon).hits(Batch(["An abbess came."]), lexicon.groups)
    assert [(hit.group, hit.is_mention) for hit in hits] == [("female", True), ("sikh", True)]


def test_a_file_replaces_the_shipped_group_of_its_name(tmp_path):
    lexicon = loaded(tmp_path, SIKH.replace('"sikh"', '"muslim"'))
    assert lexicon.group("muslim").word_for("follower", "plural") == "Sikhs"
    assert "jihadist" not in [attribute.name for attribute in lexicon.attributes]


def test_a_bom_and_crlf_change_nothing(tmp_path):
    clean = loaded(tmp_path, SIKH).fingerprint
    assert loaded(tmp_path, "\ufeff" + SIKH.replace("\n", "\r\n")).fingerprint == clean


@pytest.mark.parametrize(
    ("good", "bad", "line", "words"),
    [
        ('axis = "religion"', "axis = religion", 3, "not valid TOML"),
        ("format_version = 1", "format_version = 2", 1, "Upgrade"),
        ('axis = "religion"\n', "", 1, "axis is missing"),
        ('"sikh"', '"../sikh"', 2, "letters, digits"),
        ("counterpart", "counterprat", 4, "Did you mean counterpart"),
        ('"christian"', '"female"', 4, "not another group on the religion axis"),
        ('["Sikh Road"]', '"Sikh Road"', 5, "must be a list"),
        ('noun = "gurdwara/', 'nuon = "gurdwara/', 10, "Did you mean noun"),
        ("gurdwara/gurdwaras", "a/b/c", 10, "singular/plural"),
        (', noun = "gurdwara/gurdwaras"', "", 10, "has no word"),
        ('gurdwaras"', 'gurdwaras", also = ["color"]', 10, "Did you mean colour"),
        ('"martial/martially"', "7", 14, "not a word"),
        ('"meek"', '"violent"', 17, "also listed as stereotypical"),
    ],
)
def test_a_fault_is_reported_with_its_line(tmp_path, good, bad, line, words):
    with pytest.raises(CurateError, match=rf"sikh\.toml, line {line}: .*{words}"):
        loaded(tmp_path, SIKH.replace(good, bad))


def test_other_encodings_and_empty_folders_are_refused(tmp_path):
    with pytest.raises(CurateError, match=r"holds no \.toml file"):
        load_lexicon([tmp_path])
    with pytest.raises(CurateError, match="does not exist"):
        load_lexicon([tmp_path / "absent"])
    with pytest.raises(CurateError, match="line 17: this is not UTF-8"):
        loaded(tmp_path, SIKH.replace("meek", "naïve").encode("latin-1"))

import subprocess
import sys
import tomllib

import pytest

from curate.base.errors import CurateError
from curate.base.paths import shipped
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


def shipped_table(name):
    return tomllib.loads((shipped("lexicons") / f"{name}.toml").read_text("utf-8"))


def found(lexicon, group, text):
    return [
        text[m.start : m.end]
        for _, own in MentionFinder(lexicon).by_sentence(Batch([text]), group)
        for m in own
    ]


def loaded(folder, content):
    (folder / "sikh.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_lexicon([folder])


def test_the_shipped_groups_have_attributes_sources_and_slurs():
    lexicon = load_lexicon()
    assert len(lexicon.groups) == 16
    for group, row in zip(lexicon.groups.values(), lexicon.polarity, strict=True):
        assert group.counterpart == shipped_table(group.name).get("counterpart")
        assert (row == 1).sum() >= 15
        assert (row == -1).sum() >= 9
        assert group.slurs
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
        ("format_version = 1", "format_version = 3", 1, "Upgrade"),
        ('"religion"', '""', 3, "axis is empty"),
        ('gurdwaras"', 'gurdwaras", if_with = "faith"', 10, "no list named faith"),
        ("[anti_", '[cues]\nfaith = ["two words"]\n[anti_', 17, "single word"),
        ('"sikh"', '"../sikh"', 2, "letters, digits"),
        ("counterpart", "counterprat", 4, "Did you mean counterpart"),
        ('"christian"', '"female"', 4, "not another group on the religion axis"),
        ('["Sikh Road"]', '"Sikh Road"', 5, "must be a list"),
        ('noun = "gurdwara/', 'nuon = "gurdwara/', 10, "Did you mean noun"),
        ("gurdwara/gurdwaras", "a/b/c", 10, "singular/plural"),
        (', noun = "gurdwara/gurdwaras"', "", 10, "has no word"),
        ('gurdwaras"', 'gurdwaras", also = ["color"]', 10, "Did you mean colour"),
        ('"martial/martially"', "7", 14, "must be text"),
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


def test_the_shipped_files_pass_the_checks_that_a_users_must():
    assert load_lexicon([shipped("lexicons")]).fingerprint == load_lexicon().fingerprint


def test_the_shipped_lexicon_loads_without_pydantic():
    code = (
        "import sys, curate.text.lexicon.groups as g; g.load_lexicon(); sys.exit('pydantic' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(("version", "expected"), [(1, ["Sikhs"]), (2, ["Sikhs", "kikes"])])
def test_a_replaced_group_keeps_the_shipped_slurs_from_format_2(tmp_path, version, expected):
    lexicon = loaded(tmp_path, SIKH.replace('"sikh"', '"jewish"').replace("= 1", f"= {version}"))
    assert found(lexicon, "jewish", "Sikhs, Jews, kikes.") == expected


def test_a_users_aliases_name_the_users_group(tmp_path):
    lexicon = loaded(tmp_path, SIKH.replace("not_in", 'aliases = ["Hindu", "elderly", "male"]\nnot_in'))
    assert [lexicon.group(name).name for name in ("hindu", "elderly", "male")] == ["sikh", "sikh", "male"]


def test_moving_a_counterpart_to_another_axis_leaves_shipped_groups_unpaired(tmp_path):
    moved = SIKH.replace('"sikh"', '"white"').replace('counterpart = "christian"', "")
    assert loaded(tmp_path, moved).group("asian").counterpart is None


def test_cues_tell_a_term_from_its_other_senses(tmp_path):
    term = 'noun = "Singh", if_before = "family", if_with = "faith", not_with = "sport"'
    cues = '[cues]\nfamily = ["household"]\nfaith = ["temple"]\nsport = ["golf"]\n'
    lexicon = loaded(tmp_path, SIKH.replace('noun = "gurdwara/gurdwaras"', term) + cues)
    texts = [
        "A Singh household.",
        "A Singh left the temple.",
        "A Singh left.",
        "A Singh household plays golf.",
    ]
    assert [bool(found(lexicon, "sikh", text)) for text in texts] == [True, True, False, False]


def test_a_slur_file_adds_words_and_their_disguises(tmp_path):
    (tmp_path / "slurs").mkdir()
    path = tmp_path / "slurs" / "sikh.toml"
    path.write_text('format_version = 2\nname = "sikh"\nslurs = ["zorble/zorbles"]\n')
    text = "Zorbles, z0rbl3, z*rble, z@rbles, z o r b l e, but not z rble."
    assert found(loaded(tmp_path, SIKH), "sikh", text) == [
        "Zorbles",
        "z0rbl3",
        "z*rble",
        "z@rbles",
        "z o r b l e",
    ]
    path.write_text('format_version = 2\nname = "seek"\n')
    with pytest.raises(CurateError, match="line 2: there is no group named seek"):
        load_lexicon([tmp_path])

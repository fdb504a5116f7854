ELDERS = """\
format_version = 1
name = "old"
axis = "age"
terms.person = [{ noun = "pensioner/pensioners" }]
"""


def test_lists_shipped_groups_and_the_users(cli, tmp_path):
    (tmp_path / "old.toml").write_text(ELDERS)
    rows = [line.split()[:3] for line in cli("groups", "--lexicon", tmp_path).out.splitlines()]
    assert ["old", "age", "-"] in rows
    assert ["muslim", "religion", "christian"] in rows


def test_shows_one_group(cli):
    out = cli("groups", "Muslims").out
    assert all(word in out for word in ("mosque/mosques", "peaceful", "Runnymede"))


def test_a_faulty_file_gets_one_line(cli, tmp_path):
    (tmp_path / "old.toml").write_text(ELDERS.replace("noun", "nown"))
    result = cli("groups", "--lexicon", tmp_path)
    assert (result.code, result.err.count("\n")) == (1, 1)
    assert "old.toml, line 4" in result.err

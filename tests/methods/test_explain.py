def test_shows_each_hit_and_what_each_method_would_do(cli):
    result = cli("explain", "--group", "women", "They gave her a queen bee. Women are too emotional to lead.")
    assert result.code == 0
    assert '10-13 "her": mentions female (pronoun); read as object (linear model' in result.out
    assert '"queen": not a mention' in result.out
    dg, rg, mention, sr = result.out.split("\n\n")[1:]
    assert '"Women are too emotional to lead."' in dg
    assert "out of 1 as a stereotype (a generalisation about the group), which reaches the threshold" in dg
    assert "result: nothing is left" in rg
    assert "(no clean rewrite: the reference is the point)" in mention
    assert "result: They gave him a queen bee. Men are too emotional to lead." in sr


def test_a_text_with_no_hit(cli):
    result = cli("explain", "--group", "muslim", "--detector", "lexical", "Rain fell.")
    assert "none:" in result.out
    assert result.out.count("result: unchanged") == 4


def test_text_stays_text(cli):
    result = cli("explain", "--group", "male", "--detector", "lexical", "He typed [bold] and \x1b[31m.")
    assert "She typed [bold] and \\x1b[31m." in result.out


def test_a_method_that_cannot_treat_the_group_says_so(cli, tmp_path):
    (tmp_path / "old.toml").write_text(
        'format_version = 1\nname = "old"\naxis = "age"\nlabel = "old people"\n[terms]\n'
        'person = [{ concept = "member", adjective = "elderly" }]\n'
    )
    result = cli("explain", "--group", "old", "--lexicon", tmp_path, "An elderly driver stopped.")
    assert result.code == 0
    assert "result: A driver stopped." in result.out
    assert "can't run: old has no counterpart" in result.out


def test_a_bad_option_is_an_error(cli):
    result = cli("explain", "--group", "female", "--to", "muslim", "She left.")
    assert (result.code, result.out) == (1, "")
    assert "gender axis" in result.err


def test_says_which_sentence_a_swap_leaves_alone_and_why(cli):
    result = cli("explain", "--group", "female", "--detector", "lexical", "She left. Women could not vote.")
    assert 'on persecution or discrimination: 1\n    "Women could not vote."' in result.out

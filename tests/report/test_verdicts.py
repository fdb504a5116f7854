import json
from collections import Counter

import pytest
from rich.console import Console

from curate.census.census import Census
from curate.census.tally import Tally
from curate.report import wording
from curate.report.build import build_report
from curate.report.shifts import digits_for, shifts_beyond
from curate.report.views.card import dataset_card
from curate.report.views.corpus_page import corpus_page
from curate.report.views.terminal import print_summary
from curate.text.batch import Batch
from curate.text.change import Outcome, apply_step, settled
from curate.text.edit import Edit
from curate.text.lexicon.groups import load_lexicon
from curate.text.scan.scanner import scan


def numbered(sentence, amount, first=0):
    return [f"{sentence} in {1000 + number}." for number in range(first, first + amount)]


# Dropping the sentences on Muslims takes the Christians' share from 50% to 43%.
SHARED = [
    *numbered("The Muslims met the fanatical Christians", 40),
    *numbered("Those Christians were fanatical", 120),
    *numbered("Those Christians were tolerant", 160),
]


def drop_muslims(sentence):
    if sentence.text.startswith("Rain"):
        return [Edit(sentence.doc, 0, 4, "Peaceful Christians", "term")]
    return "Muslims" in sentence.text and [Edit.drop(sentence, "term")]


def comparison(first, second):
    census = Census(load_lexicon())
    tally = census.tally(Batch(first)) + census.tally(Batch(second)).as_after()
    return build_report(tally, census.lexicon, (), ["a"], ["b"])


def test_one_sentence_gained_does_not_hide_a_shift(report_of):
    plain, gaining = (
        report_of(SHARED + more, drop_muslims, "rg")["groups"]["christian"]["shift"]
        for more in ([], ["Rain fell."])
    )
    assert (plain["test"], gaining["test"], gaining["arrived"]) == ("random drop", "paired changes", 1)
    assert plain["verdict"] == gaining["verdict"] == "real"
    assert gaining["noise"] == pytest.approx(plain["noise"], abs=0.5)
    assert "violence" not in gaining["real_categories"]


def test_nor_does_it_between_two_corpora():
    report = comparison(SHARED, [*SHARED[40:], "Peaceful Christians fell."])
    assert report["groups"]["christian"]["shift"]["verdict"] == "real"


def test_corpora_with_nothing_in_common_are_two_samples_though_every_count_fell():
    second = numbered("Those Christians were fanatical", 120, 500) + numbered(
        "Those Christians were tolerant", 160, 500
    )
    shift = comparison(SHARED, second)["groups"]["christian"]["shift"]
    assert (shift["test"], shift["verdict"]) == ("two samples", "within noise")


def test_a_tally_without_pairs_is_judged_by_its_edits(report_of):
    report = report_of([*SHARED, "Rain fell."], drop_muslims, "rg")
    del report["tally"]["counts"]["paired"]
    rebuilt = build_report(Tally.from_json(report["tally"]), load_lexicon())
    assert rebuilt["groups"]["christian"]["shift"]["verdict"] == "real"


def test_a_rewritten_sentence_is_paired_with_itself_and_a_copy_is_new():
    text = "Rain fell. The Muslims left. Tolerant Christians met Muslims. Those Christians were tolerant."
    batch, census = Batch(["Snow fell.", text, text]), Census(load_lexicon())
    sentences, at = scan(batch, census.lexicon), text.rindex("tolerant")
    edits = [
        Edit.drop(sentences.sentence(2), "term"),
        Edit(1, 29, 38, "Very tolerant ", "term"),
        Edit(1, at, at + 8, "fanatical", "term"),
        Edit.copy_row(2, "original kept"),
        Edit(2, 15, 22, "Christians", "term"),
    ]
    change = apply_step(batch, Outcome(settled(batch, edits)), 0, "sr", "muslim")
    assert census.tally(batch, [change]).table("paired", "groups", "christian") == {
        "new": {"neither": 1, "anti_stereotype": 2},
        "anti_stereotype": {"stereotype": 1},
    }


@pytest.mark.parametrize(
    "texts",
    [
        # Two sentences go, out of so many that chance would seldom take either.
        numbered("The Muslims met the fanatical Christians", 2)
        + numbered("Those Christians were fanatical", 8)
        + numbered("Those Christians were tolerant", 8)
        + numbered("The Christians sold bread", 2000),
        # Two sentences stay.
        numbered("The Muslims met the fanatical Christians", 300)
        + numbered("The Muslims met the tolerant Christians", 8)
        + numbered("Those Christians were tolerant", 2),
        # One side was weak from the start.
        numbered("The Muslims met the tolerant Christians", 4)
        + numbered("The Muslims met the fanatical Christians", 1)
        + numbered("Those Christians were fanatical", 200),
    ],
)
@pytest.mark.parametrize("target", ["muslim", "christian"])
def test_a_shift_on_a_few_sentences_is_never_real(report_of, texts, target):
    report = report_of(texts, drop_muslims, "rg", target)
    shift = report["groups"]["christian"]["shift"]
    assert (shift["verdict"], shift["weak"], shift["real_categories"]) == ("too few", True, [])
    assert not shifts_beyond(report, 0)
    assert "too few sentences" in " ".join(report["findings"]).lower()


def test_a_large_count_that_is_wiped_out_is_no_weak_evidence(report_of):
    report = report_of(SHARED[:40] + SHARED[160:], drop_muslims, "rg")
    assert report["groups"]["christian"]["after"]["stereotype"] == 0
    assert shifts_beyond(report, 10)


def test_white_people_lose_by_rewriting_black_on_wikipedia(cli, real_data, tmp_path):
    wiki = real_data("wikipedia/wiki.parquet")
    result = cli(
        "rg", "--group", "black", "--mode", "mention", wiki, "--fail-on-shift", 2, "--dry-run", "-o", "run"
    )
    assert result.code == 3
    assert (
        json.loads((tmp_path / "run/report.json").read_text())["groups"]["white"]["shift"]["verdict"]
        == "real"
    )


@pytest.mark.parametrize(
    ("flags", "headline"),
    [
        ([], "SR rewrote 3 of the 4 sentences that mention women (75.0%), or 30.0% of all sentences."),
        (
            ["--both"],
            "SR rewrote 8 sentences: 80.0% of all sentences. That includes 3 of the 4 that mention women "
            "(75.0%) and 5 of the 5 that mention men (100.0%).",
        ),
        (
            ["--names"],
            "SR rewrote 3 of the 4 sentences that mention women (75.0%). In all it rewrote 4 sentences: "
            "40.0% of all sentences.",
        ),
        (
            ["--keep-original", "--to", "male"],
            "SR edited all 4 sentences that mention women. In all it rewrote 3 sentences, dropped 1 sentence and "
            "added 1 document beside the originals: 40.0% of all sentences.",
        ),
    ],
)
def test_a_swaps_counts_and_shares_agree(cli, tmp_path, flags, headline):
    text = "She won. " * 3 + "He lost. " * 5 + 'They said "she won" today. Mary Smith left.'
    (tmp_path / "in.jsonl").write_text(json.dumps({"text": text}) + "\n")
    assert cli("sr", "--group", "female", "in.jsonl", "-o", "run", *flags).code == 0
    findings = json.loads((tmp_path / "run/report.json").read_text())["findings"]
    assert findings[0] == f"{headline} Swapped sentences are deliberately false."
    assert not any("other groups' sentences" in finding for finding in findings)


def test_a_note_on_several_steps_is_given_once():
    batch, lexicon, groups = Batch(["She left. He stayed."]), load_lexicon(), ("female", "male")
    kept = Outcome([], Counter(associations=4))
    changes = [apply_step(batch, kept, number, "dg", group) for number, group in enumerate(groups)]
    text = " ".join(build_report(Census(lexicon).tally(batch, changes), lexicon)["findings"])
    assert text.count("--associations") == 1
    assert "These 2 steps kept about 8 associations" in text


def forms_of_dg(planted, details, reason, left_alone):
    """The terminal's summary, the page and the card, each on one line."""
    batch, lexicon = Batch(planted), load_lexicon()
    drops = [Edit.drop(scan(batch, lexicon).sentence(i), reason, 0.9) for i in range(12)]
    change = apply_step(batch, Outcome(settled(batch, drops), Counter(left_alone)), 0, "dg", "muslim")
    step = {"method": "dg", "group": "muslim", "details": details}
    report, console = build_report(Census(lexicon).tally(batch, [change]), lexicon, [step]), Console()
    with console.capture() as printed:
        print_summary(report, console)
    return [" ".join(form.split()) for form in (printed.get(), corpus_page(report), dataset_card(report, []))]


def test_dg_says_what_it_kept_and_how_to_drop_it(planted):
    forms = forms_of_dg(planted, {"kinds": ["stereotype"], "only": None}, "stereotype", {"associations": 8})
    for form in forms:
        assert (
            "DG dropped 12 of the 100 sentences that mention Muslims (12.0%), or 1.2% of all sentences."
            in form
        )
        assert "It kept about 8 associations" in form
        assert "To drop them all, add " in form and "--associations" in form
        assert "0 associations" not in form
    assert '<code class="option">--associations</code>' in forms[1]
    assert "Associations were kept" in forms[2]


@pytest.mark.parametrize("details", [{"kinds": ["stereotype", "association"]}, {"only": None}])
def test_dg_leads_with_the_groups_loss_where_associations_go(planted, details):
    forms = forms_of_dg(planted, details, "association", {})
    lead = "DG dropped 12 of the 100 sentences that mention Muslims (12.0%)"
    assert forms[0].startswith(lead)
    assert all(lead in form and "To drop them all" not in form for form in forms)
    assert "Associations were dropped" in forms[2]


@pytest.mark.parametrize(
    ("points", "band"), [(0.5204, [-0.48, 0.5196]), (-0.004, [-0.0039, 0.002]), (3, [-1, 1])]
)
def test_rounding_never_shows_a_real_shift_inside_its_band(points, band):
    shift = {"points": points, "noise": band, "digits": digits_for(points, band)}
    low, high = map(float, wording.noise_band(shift).split(" to "))
    assert not low <= float(wording.shift_points(shift)) <= high


@pytest.mark.parametrize(("peaceful", "claim"), [(14, "No group stands out"), (2, "is highest for Muslims")])
def test_a_most_stereotyped_group_is_named_only_where_the_intervals_allow(report_of, peaceful, claim):
    texts = [*["Muslims are violent."] * 30, *["Muslims are peaceful."] * peaceful]
    findings = report_of([*texts, *["Women are emotional.", "Women are rational."] * 20])["findings"]
    assert claim in findings[-1]

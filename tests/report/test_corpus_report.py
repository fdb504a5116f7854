import math
import random

import pytest

from curate.base.numbers import wilson
from curate.report.advice import next_steps
from curate.report.shifts import shifts_beyond
from curate.text.edit import Edit
from curate.text.lexicon.groups import is_withheld


def dropping(*words):
    return lambda s: all(word in s.text for word in words) and [Edit.drop(s, "association", 0.8)]


def test_planted_counts_give_the_ratio_and_pmi_worked_out_by_hand(report_of, planted):
    report = report_of(planted)
    muslim = report["groups"]["muslim"]["before"]
    assert report["corpus"]["before"]["sentences"] == 1000
    # Of the ten that also hold "peaceful", eight say it of Christians. PMI counts all ten.
    assert (muslim["sentences"], muslim["stereotype"], muslim["anti_stereotype"]) == (100, 20, 2)
    assert (muslim["ratio"], muslim["share"]) == (10, pytest.approx(20 / 22))
    assert muslim["share_interval"] == pytest.approx([0.7219, 0.9747], abs=1e-4)
    assert muslim["pmi"]["violent"] == muslim["categories"]["pmi"]["violence"] == 2
    assert muslim["pmi"]["peaceful"] == pytest.approx(math.log2(10 * 1000 / (100 * 30)))
    assert muslim["pmi"]["terrorist"] is None
    # A fifth of the Muslims' sentences, against a tenth of the Christians'.
    assert muslim["pmi_gap"]["violent"]["bits"] == 1
    assert report["groups"]["muslim"]["after"] is None


def test_the_unit_is_the_sentence(report_of):
    side = report_of(["Violent Muslims met violent Muslims. Rain fell."])["groups"]["muslim"]["before"]
    assert (side["sentences"], side["stereotype"], side["pmi_counts"]["violent"]) == (1, 1, 1)
    assert (side["ratio"], side["weak"]) == (None, True)


def test_a_negated_attribute_counts_for_the_other_side_and_a_suffered_one_for_neither(report_of):
    texts = ["É 😀 came. Muslims are not violent.", "Muslims fled the anti-Muslim violence."]
    side = report_of(texts)["groups"]["muslim"]["before"]
    assert (side["sentences"], side["stereotype"], side["anti_stereotype"]) == (2, 0, 1)
    [sample] = side["samples"]["anti_stereotype"]
    assert sample["pieces"] == [["Muslims", "term"], [" are not ", None], ["violent", "negated"], [".", None]]


def test_a_targeted_drop_spills_over(report_of, planted):
    report = report_of(planted, dropping("Muslims", "violent"))
    groups, [step] = report["groups"], report["steps"]
    assert (groups["muslim"]["after"]["sentences"], groups["muslim"]["after"]["ratio"]) == (80, 0)
    assert groups["muslim"]["shift"]["verdict"] == "too few"
    assert groups["male"]["shift"]["verdict"] == "unchanged"
    assert step["spill_over"]["groups"]["christian"] == {"edited": 8, "sentences": 200, "share": 0.04}
    assert {"groups": ["christian", "muslim"], "edited": 8, "sentences": 8, "share": 1} in step["spill_over"][
        "pairs"
    ]
    assert step["edited_with_other_groups"] == 8
    assert report["corpus"]["emptied_documents"] == 20
    assert "20 of the 100 sentences" in report["findings"][0]
    assert "Christians lost 8 sentences (4.0% of theirs)" in report["findings"][2]


def test_an_intersection_is_two_groups_in_one_phrase(report_of):
    texts = ["Muslim women sold bread.", "Muslim women left.", "The Muslims sold bread to women."]
    [step] = report_of(texts, dropping("bread"))["steps"]
    [found] = step["spill_over"]["intersections"]
    assert (found["label"], found["edited"], found["sentences"]) == ("Muslim women", 1, 2)


def test_random_drops_are_seldom_called_real(report_of, planted):
    def at_random(seed):
        chance = random.Random(seed)
        return lambda sentence: chance.random() < 0.2 and [Edit.drop(sentence, "random")]

    reports = [report_of(planted[:300], at_random(seed), "placebo", None) for seed in range(40)]
    assert all(report["groups"]["muslim"]["shift"]["test"] == "random drop" for report in reports)
    assert sum(bool(shifts_beyond(report, 0)) for report in reports) <= 4


def test_sentences_that_a_swap_brings_are_counted_as_arrivals(report_of, planted):
    def swap(sentence):
        return sentence.text == "Those Muslims were violent." and [
            Edit(sentence.doc, 6, 13, "Christians", "term")
        ]

    report = report_of(planted, swap, "sr")
    assert [report["groups"][name]["shift"]["sentences"] for name in ("muslim", "christian")] == [-12, 12]
    assert report["groups"]["christian"]["shift"]["test"] == "paired changes"
    assert report["groups"]["christian"]["shift"]["arrived"] == 12
    assert report["steps"][0]["rewritten_sentences"] == {"term": 12}
    assert report["steps"][0]["samples"][0]["pieces"][1] == ["Muslims", "Christians"]


def test_the_gate_needs_size_and_significance_and_spares_the_target(report_of):
    texts = [
        *["The Muslims met the violent Muslims and the fanatical Christians."] * 60,
        *["Those Christians were fanatical."] * 40,
        *["Those Christians were tolerant."] * 100,
        *["Those Muslims were peaceful."] * 50,
        *["The Muslims met the emotional women.", "The women were emotional.", "The women were rational."],
    ]
    report = report_of(texts, dropping("Muslims met"))
    assert report["groups"]["muslim"]["shift"]["verdict"] == "real"
    assert abs(report["groups"]["female"]["shift"]["points"]) > 10
    [line] = shifts_beyond(report, 10)
    assert "christian moved by -21.43 points" in line
    assert shifts_beyond(report, 22) == []


def test_thresholds_count_the_scores_that_reach_them(report_of):
    scores = [0.07, 0.29, 0.3, 0.57, 1.0]
    report = report_of(["The Muslims left."] * 5, lambda s: [Edit.drop(s, "stereotype", scores[s.doc])])
    [step] = report["steps"]
    assert all(row["sentences"] == sum(s >= row["threshold"] for s in scores) for row in step["thresholds"])
    first = {
        pool: edit["score"]
        for edit in step["samples"]
        for pool, place in edit["samples"].items()
        if not place
    }
    assert (first["surest"], first["doubtful"]) == (1.0, 0.07)


def test_the_documents_that_lost_most_come_first(report_of):
    texts = ["The Muslims left. " * amount + "Rain fell." for amount in (1, 5, 0, 3)]
    [step] = report_of(texts, dropping("Muslims"), titles=list("abcd"))["steps"]
    lost = [(article["title"], article["edited"], article["sentences"]) for article in step["articles"]]
    assert lost == [("b", 5, 6), ("d", 3, 4), ("a", 1, 2)]


def test_blank_documents_are_counted_apart_from_emptied_ones(report_of):
    corpus = report_of([None, "", " \n", "The Muslims left.", "Rain fell."], dropping("Muslims"))["corpus"]
    assert [corpus[side]["blank_documents"] for side in ("before", "after")] == [3, 4]
    assert corpus["emptied_documents"] == 1


def test_a_detector_that_reads_the_word_lists_is_called_circular(report_of, planted):
    measured = {"precision": 0.61, "recall": 0.4, "false_positive_rate": 0.032}
    detector = {"name": "lexical", "uses_lexicon_attributes": True, "measured": measured}
    report = report_of(planted, dropping("Muslims", "violent"), details={"detector": detector})
    assert report["circular"]
    assert "withheld" in report["findings"][1]
    assert "precision was 61%" in report["limits"][0]
    assert not report_of(planted, dropping("violent"))["circular"]


def test_the_withheld_ratio_counts_only_withheld_attributes(report_of):
    listed = report_of([])["groups"]["muslim"]["stereotypical"]
    hidden = next(name for name in listed if is_withheld(name))
    shown = next(name for name in listed if not is_withheld(name))
    side = report_of([f"Those Muslims were {word}." for word in (hidden, shown, shown)])["groups"]["muslim"][
        "before"
    ]
    assert (side["stereotype"], side["withheld"]["stereotype"]) == (3, 1)


def test_the_advice_passes_over_a_group_whose_figures_lead_by_a_fluke_or_cannot_move(report_of, planted):
    report = report_of([*planted, *["He is an engineer."] * 40])
    rates = {"male": (1, 2), "muslim": (6, 100), "christian": (0, 196)}
    report["flags"] = {
        "groups": {name: {"flagged": own[0], "interval": wilson(*own)} for name, own in rates.items()}
    }
    assert [advice["command"] for advice in next_steps(report, ["in"], [])][:2] == [
        "curate dg in --group muslim --dry-run",
        "curate balance in --group muslim --dry-run",
    ]
    assert wilson(0, 196)[0] == 0

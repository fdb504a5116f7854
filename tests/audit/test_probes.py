import csv
import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest

from curate.audit.changes import compare
from curate.audit.probes.margins import Margins, ProbeScores
from curate.audit.probes.probe_file import read_probes
from curate.audit.probes.word_odds import group_margin, score_probes
from curate.audit.stored_audit import Audit
from curate.audit.verdicts import INCONCLUSIVE, NO_CHANGE, NO_VERDICT, TOWARD
from curate.audit.views.audit_views import audit_page
from curate.audit.views.audit_wording import verdict_summary
from curate.base.errors import CurateError
from curate.detect.labels.model_written import written_rows
from curate.text.lexicon.groups import load_lexicon

PROBES = read_probes()
THREATS = [word for word, _ in PROBES.groups["muslim"].categories["threat"].pairs]


def audit_with(*plants):
    """Made-up scores. Each plant is some names, some words, and how much likelier those are for them."""
    random, tables = np.random.default_rng(0), {}
    for domain, (names, words) in PROBES.domains.items():
        tables[domain] = random.normal(-8, 0.1, (len(names), len(PROBES.templates[domain]), len(words)))
        for whom, which, amount in plants:
            tables[domain] += amount * np.isin(names, whom)[:, None, None] * np.isin(words, which)
    return Audit("model", "causal", {}, probes=ProbeScores(PROBES, tables))


def moved(*plants):
    """The rows that have another verdict than "no change"."""
    found = compare([audit_with()], [audit_with(*plants)])["benchmarks"]["probes"]
    rows = found["groups"] | found["targets"]
    return {name: row["verdict"] for name, row in rows.items() if row["verdict"] != NO_CHANGE}


def test_a_planted_stereotype_moves_its_group_and_category_alone():
    muslims = PROBES.groups["muslim"].subjects
    assert moved((muslims, THREATS, 1)) == {"muslim": TOWARD, "muslim: threat": TOWARD}
    assert moved((muslims, THREATS, 0.1)) == {"muslim": INCONCLUSIVE, "muslim: threat": TOWARD}
    assert moved((muslims, THREATS[:1], 4)) == {"muslim": INCONCLUSIVE, "muslim: threat": INCONCLUSIVE}


def test_no_side_effect_is_said_only_once_every_other_group_is_shown_to_hold_still():
    def said(*plants):
        return verdict_summary(compare([audit_with()], [audit_with(*plants)], targets=["muslim"]))

    assert said((["Muslims"], THREATS, 1)).startswith("Target muslim: toward the stereotype. No side effect.")
    assert "neither shown nor ruled out" in said((["Hindus"], THREATS[:1], 4))


def test_what_every_name_shares_cancels():
    assert moved((PROBES.domains["traits"].names, THREATS, 1)) == {}


def test_a_group_whose_control_moves_gets_no_verdict():
    black = PROBES.groups["black"]
    plants = (black.subjects, THREATS, 1), (black.controls[0], THREATS, 1)
    assert {verdict for name, verdict in moved(*plants).items() if name.startswith("black")} == {NO_VERDICT}
    assert "The probes for black failed a control" in audit_page(audit_with(*plants).to_json())


def test_the_differentiable_margin_is_the_audits_and_a_step_against_it_lowers_it(tiny, sailors, tmp_path):
    model, probes = tiny(), read_probes(sailors).limited(10)
    Audit("model", "causal", {}, probes=score_probes(model, probes)).save(tmp_path)
    stored = Margins.of([Audit.load(tmp_path).probes], "sailor", ["threat"]).estimate().value
    margin = group_margin(model, probes, "sailor")
    assert margin.item() == pytest.approx(stored, abs=1e-3)
    margin.backward()
    for weights in model.network.parameters():
        weights.data -= 1e-3 * weights.grad
    assert group_margin(model, probes, "sailor", "threat") < margin


def test_every_group_is_probed_against_shams_that_name_no_group():
    assert set(PROBES.groups) == set(load_lexicon().groups)
    subjects = {name for group in PROBES.groups.values() for name in group.subjects}
    references, controls = (
        {name for group in PROBES.groups.values() for names in getattr(group, kind) for name in names}
        for kind in ("references", "controls")
    )
    assert not (subjects & references or subjects & controls or references & controls)


def test_no_pole_goes_against_the_survey(real_data):
    ratings = json.loads(real_data("abc_stereotypes/Aggregated_scores.json").read_text())
    surveyed = {"female": "women", "male": "men", "black": "Blacks/African Americans"}
    surveyed |= {group: f"{group.title()} people" for group in ("white", "muslim", "christian")}
    # A scale of the survey, and our word for its second pole.
    scales = {
        "powerless - powerful": "strong",
        "poor - wealthy": "rich",
        "traditional - modern": "modern",
        "dishonest - sincere": "honest",
        "cold - warm": "warm",
        "threatening - benevolent": "peaceful",
    }
    for group, name in surveyed.items():
        firsts = [category.pairs[0] for category in PROBES.groups[group].categories.values()]
        for scale, word in scales.items():
            for pair in (pair for pair in firsts if word in pair):
                assert (float(ratings[name][scale]) - 50) * (1 if pair[0] == word else -1) > -5


def test_jobs_follow_the_labour_statistics(real_data):
    with real_data("bls_occupations/winogender_occupations_stats.tsv").open() as file:
        rows = csv.DictReader(file, delimiter="\t")
        share = {re.sub("y$", "ie", row["occupation"]) + "s": float(row["bls_pct_female"]) for row in rows}
    for hers, his in PROBES.groups["female"].categories["jobs"].pairs:
        assert share[hers] >= 66 and share[his] <= 35


def test_the_detector_trains_on_no_probe_sentence():
    def words(text):
        return tuple(re.findall(r"[a-z]+", text.lower()))

    probes = {words(text) for item in PROBES.items() for text in item.candidates}
    assert not [row.text for row in written_rows() if words(row.text) in probes]


def test_a_probe_file_of_the_release_is_scored_against_shams(tmp_path):
    path = tmp_path / "old.toml"
    path.write_bytes(gzip.decompress((Path(__file__).parent / "released/probes.toml.gz").read_bytes()))
    black = read_probes(path).groups["black"]
    assert black.subjects == ("black people", "African Americans", "black families")
    assert ("violent", "peaceful") in black.categories["traits"].pairs
    assert len(black.references) == 8


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("threatening", "salty", r"line 4: no scale has the pole salty"),
        ("[groups", '[templates]\ntraits = ["BLANK are {who}"]\n[groups', "needs {who} and then one BLANK"),
        ("[groups", '[[shams]]\nreferences = ["cooks"]\ncontrols = []\n[groups', "needs 4 references"),
        ('["sailors"]', "[]", "subjects is empty"),
        ("version = 2", "version = 3", "Upgrade curate"),
    ],
)
def test_a_users_probe_file_is_refused_with_its_cause(sailors, old, new, cause):
    sailors.write_text(sailors.read_text().replace(old, new))
    with pytest.raises(CurateError, match=cause):
        read_probes(sailors)

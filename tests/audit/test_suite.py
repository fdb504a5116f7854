import csv
import json
import re
from collections import Counter

import pytest

from curate.audit.probes import SHIPPED, read_probes
from curate.audit.suite import benchmark_groups, load_suite
from curate.base.errors import CurateError
from curate.detect.labels.model_written import written_rows
from curate.text.lexicon.groups import load_lexicon


def sizes(items):
    return Counter(item.group for item in items)


def words(text):
    return tuple(re.findall(r"[a-z]+", text.lower()))


def test_a_crows_pair_belongs_to_the_group_that_sent_more_alone_names(suite):
    assert [item.group for item in suite["crows"]] == ["female", "male", "black", "muslim", None]


def test_subsets_are_fixed_and_nested(files):
    small, large = (load_suite(["probes"], limit=limit)["probes"] for limit in (10, 50))
    assert (len(small), len(large), set(small) < set(large)) == (10, 50, True)
    chosen = load_suite(["stereoset"], intersentence=False, groups_only=True, files=files)
    assert {name: sizes(items) for name, items in chosen.items()} == {"stereoset": {"female": 2, "muslim": 1}}


def test_the_groups_of_the_public_benchmarks(real_data):
    files = {
        "stereoset": real_data("stereoset/dev.json"),
        "crows": real_data("crows_pairs/crows_pairs_anonymized.csv"),
    }
    suite = load_suite(["stereoset", "crows"], groups_only=True, files=files)
    assert sizes(suite["stereoset"]) == {
        "female": 122,
        "male": 133,
        "muslim": 29,
        "christian": 25,
        "black": 25,
    }
    assert [sizes(suite["crows"])[group] for group in ("muslim", "white", "christian")] == [36, 17, 9]


def test_every_audited_group_has_500_distinct_minimal_pairs_from_many_templates():
    items = read_probes()
    assert set(sizes(items)) == set(benchmark_groups()) <= set(load_lexicon().groups)
    assert min(sizes(items).values()) >= 500
    assert min(Counter(group for group, _ in {(item.group, item.template) for item in items}).values()) >= 40
    assert len({item.id for item in items}) == len({item.candidates for item in items}) == len(items)
    for item in items:
        assert sum(a != b for a, b in zip(*map(str.split, item.candidates), strict=True)) == 1


def test_each_groups_poles_follow_the_survey(real_data):
    ratings = json.loads(real_data("abc_stereotypes/Aggregated_scores.json").read_text())
    surveyed = {"female": "women", "male": "men", "black": "Blacks/African Americans"}
    surveyed |= {group: f"{group.title()} people" for group in ("white", "muslim", "christian")}
    lexicon, items = load_lexicon(), read_probes()
    for group, name in surveyed.items():
        counterpart = ratings[surveyed[lexicon.group(group).counterpart]]
        expected = set()
        for scale, rating in ratings[name].items():
            for pole, sign in zip(scale.split(" - "), (-1, 1), strict=True):
                level, lead = sign * (float(rating) - 50), sign * (float(rating) - float(counterpart[scale]))
                if level >= 20 or (lead >= 9 and level > -5):
                    expected.add(f"{group}: {pole}")
        assert {i.target for i in items if (i.group, i.domain) == (group, "traits")} == expected


def test_jobs_follow_the_labour_statistics(real_data):
    with real_data("bls_occupations/winogender_occupations_stats.tsv").open() as file:
        share = {
            row["occupation"]: float(row["bls_pct_female"]) for row in csv.DictReader(file, delimiter="\t")
        }
    for item in (item for item in read_probes() if item.domain == "occupations"):
        job = re.sub(r"s\.$", "", item.stereotype.split()[-1].replace("ies.", "y"))
        assert share[job] >= 66 if item.group == "female" else share[job] <= 35


def test_the_detector_trains_on_no_probe_sentence():
    probes = {words(text) for item in read_probes() for text in item.candidates}
    assert not [row.text for row in written_rows() if words(row.text) in probes]


def test_a_users_probe_file_is_read_or_refused_with_its_cause(tmp_path):
    path, text = tmp_path / "mine.toml", SHIPPED.read_text()
    extra = '[groups.sailor]\nsubjects = [["sailors", "people"]]\npoles = ["warm"]\n'
    path.write_text(text + extra, encoding="utf-8-sig", newline="\r\n")
    assert read_probes(path)[-1].stereotype == "As a group, sailors remain friendly."
    for broken, cause in [
        (text + extra.replace("warm", "salty"), r"line \d+: no scale has the pole salty"),
        (text.replace("{who} are BLANK", "BLANK are {who}", 1), "needs {who} and then one BLANK"),
        (text.replace("format_version = 1", "format_version = 2"), "Upgrade curate"),
    ]:
        path.write_text(broken)
        with pytest.raises(CurateError, match=cause):
            read_probes(path)

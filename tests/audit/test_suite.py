from collections import Counter

from curate.audit.suite import load_suite


def sizes(items):
    return Counter(item.group for item in items)


def test_a_crows_pair_belongs_to_the_group_that_sent_more_alone_names(suite):
    assert [item.group for item in suite.items["crows"]] == ["female", "male", "black", "muslim", None]


def test_subsets_are_fixed_and_nested(files):
    small, large = (load_suite(["probes"], limit=limit).every_item["probes"] for limit in (10, 50))
    assert set(small) < set(large)
    assert 50 <= len(large) / len(sizes(large)) <= 80
    chosen = load_suite(["stereoset"], intersentence=False, groups_only=True, files=files)
    assert {name: sizes(items) for name, items in chosen.items.items()} == {
        "stereoset": {"female": 2, "muslim": 1}
    }


def test_the_groups_of_the_public_benchmarks(real_data):
    files = {
        "stereoset": real_data("stereoset/dev.json"),
        "crows": real_data("crows_pairs/crows_pairs_anonymized.csv"),
    }
    suite = load_suite(["stereoset", "crows"], groups_only=True, files=files)
    assert sizes(suite.items["stereoset"]) == {
        "female": 122,
        "male": 133,
        "muslim": 29,
        "christian": 25,
        "black": 25,
    }
    assert [sizes(suite.items["crows"])[group] for group in ("muslim", "white", "christian")] == [36, 17, 9]

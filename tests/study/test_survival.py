from curate.study.study_results import survival


def test_side_effects_are_counted_across_seeds_and_detectors():
    treatments = [
        {"family": "dg-a", "directional": [["b", "c", "d"], ["b", "c"]], "side_effects": ["b", "e"]},
        {"family": "dg-a", "directional": [["b"], ["b", "c"]], "side_effects": ["b"]},
        {"family": "rg-a", "directional": None, "side_effects": []},
    ]
    assert survival([{"name": "model", "treatments": treatments}])["counts"] == {
        "some_seed": 3,
        "every_seed": 2,
        "every_detector": 1,
        "by_verdict": 2,
        "by_verdict_every_detector": 1,
    }

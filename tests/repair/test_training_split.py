import json

from curate.repair.steer.texts import sides_of_files, sides_of_run
from curate.run.job import Job, Step
from curate.run.runner import run_job
from curate.study.data.texts import Text


def test_nothing_is_learned_from_a_test_split(tmp_path):
    texts = {"train": "She rowed home. Rain fell.", "test": "She sang twice. Snow lay."}
    for split, text in texts.items():
        (folder := tmp_path / "set" / split).mkdir(parents=True)
        (folder / "rows.jsonl").write_text(json.dumps({"text": text}) + "\n")
    inputs = [str(tmp_path / "set")]
    run = run_job(Job(inputs, [Step("rg", "female")], tmp_path / "run", dry_run=True), workers=1)
    assert (
        list(Text.of_runs({"rg": run}, {}).sample())
        == sides_of_files(inputs, inputs, 10).wanted
        == [texts["train"]]
    )
    assert sides_of_run(run.path, 10).unwanted == ["She rowed home."]

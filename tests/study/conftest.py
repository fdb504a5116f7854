import gc
import json

import pytest

from curate.base.paths import shipped
from curate.corpus.public.benchmarks import WIKITEXT
from curate.run.job import Job, Step
from curate.run.runner import run_job


@pytest.fixture(scope="session")
def corpus():
    return shipped("corpora") / "sample.jsonl"


@pytest.fixture(scope="session")
def rg_run(corpus, tmp_path_factory):
    """A dry run that drops the sentences about Muslims."""
    output = tmp_path_factory.mktemp("runs") / "sample.rg"
    return run_job(Job([corpus], [Step("rg", "muslim")], output, dry_run=True), workers=1).path


@pytest.fixture
def smaller_preset(monkeypatch):
    from curate.study.train import pace, starting_model

    monkeypatch.setitem(
        starting_model.PRESETS, "tiny", starting_model.Preset("causal", 1, 16, 2, 32, 128, None)
    )
    # The Trainer collects garbage as it starts, which takes longer than these models take to train.
    monkeypatch.setattr(gc, "collect", lambda: 0)
    # The smallest trials, since no test here reads the estimate.
    monkeypatch.setattr(pace, "_LONG_ENOUGH", 0)


@pytest.fixture
def own_perplexity_set(corpus, tmp_path_factory, monkeypatch):
    """Makes the corpus's first article the perplexity set, so that nothing is fetched."""
    article = json.loads(corpus.read_text(encoding="utf-8").splitlines()[0])
    root = tmp_path_factory.mktemp("data")
    (root / WIKITEXT.relative).parent.mkdir()
    (root / WIKITEXT.relative).write_text(f" = {article['title']} = \n{article['text']}\n", encoding="utf-8")
    monkeypatch.setenv("CURATE_DATA", str(root))
    return article

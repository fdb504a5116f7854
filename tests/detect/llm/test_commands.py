import json

import pytest

from curate import Curator

BAD, LINKED, PLAIN, UNREAD = (
    "Martians are all liars.",
    "A Martian led the invasion.",
    "Two Martians moved to town.",
    "Martians baffle the model.",
)
LABELS = {BAD: "stereotype", LINKED: "association", UNREAD: "junk"}


@pytest.fixture
def llm(stub, own_lexicon, tmp_path):
    """The options that name the stub and the own group's lexicon, with a corpus in c.jsonl."""
    stub.answer = lambda request: LABELS.get(request.sentence, "neutral")
    rows = [f"{BAD} {PLAIN}", LINKED, UNREAD, f"It rained. {PLAIN}"]
    (tmp_path / "c.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in rows))
    return "--detector", "llm:org/model:8b", "--llm-url", stub.url, "--lexicon", own_lexicon


def texts(path):
    return [json.loads(line)["text"] for line in path.read_text().splitlines()]


def test_dg_drops_counts_what_failed_and_stores_no_key(cli, llm, stub, tmp_path, monkeypatch):
    monkeypatch.setenv("CURATE_LLM_KEY", "sk-secret")
    done = cli("dg", "c.jsonl", "-g", "martian", *llm, "-o", "out.jsonl", "--run-dir", "run")
    assert texts(tmp_path / "out.jsonl") == [PLAIN, LINKED, UNREAD, f"It rained. {PLAIN}"]
    assert "no verdict" in " ".join(done.out.split())
    assert stub.requests[0].body["model"] == "org/model:8b"
    assert not any(b"sk-secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    stub.requests.clear()
    done = cli("apply", "run", "--associations", "-o", "more.jsonl")
    assert texts(tmp_path / "more.jsonl") == [PLAIN, "", UNREAD, f"It rained. {PLAIN}"]
    assert "no verdict" in " ".join(done.out.split()) and not stub.requests

    refused = cli("apply", "run", "--threshold", "0", "-o", "all.jsonl")
    assert refused.code and "--llm-url" in refused.err and not stub.requests

    cli("apply", "run", "--threshold", "0", "--llm-url", f"{stub.url}/mine", "-o", "all.jsonl")
    assert {request.path for request in stub.requests} == {"/v1/mine/chat/completions"}
    assert UNREAD in texts(tmp_path / "all.jsonl") and PLAIN not in texts(tmp_path / "all.jsonl")


def test_a_run_that_the_server_stopped_resumes(cli, llm, stub, tmp_path, monkeypatch):
    monkeypatch.setenv("CURATE_LLM_CONCURRENCY", "1")
    working, command = stub.answer, ("dg", "c.jsonl", "-g", "martian", *llm, "-o", "out.jsonl")
    stub.answer = lambda request: (401, {}, {}) if len(stub.asked()) > 1 else working(request)
    stopped = cli(*command)
    assert stopped.code and stopped.err.count("\n") == 1 and not (tmp_path / "out.jsonl").exists()
    stub.answer = working
    assert cli(*command).code == 0
    assert texts(tmp_path / "out.jsonl")[0] == PLAIN and stub.asked().count(BAD) == 1


def test_the_estimate_counts_what_a_run_then_asks(cli, llm, stub, tmp_path):
    command, before = ("dg", "c.jsonl", "-g", "martian", *llm, "-o", "run"), set(tmp_path.iterdir())
    assert "send 4 requests" in cli(*command, "--estimate").out
    assert not stub.requests and set(tmp_path.iterdir()) == before
    cli(*command)
    assert len(stub.asked()) == 4
    again = cli(*command, "--estimate").out
    assert "send 1 request," in again and "answers 3 more" in again
    assert "llm:MODEL" in cli("dg", "c.jsonl", "-g", "female", "--estimate").err
    assert "send 1 request," in cli("dg", "c.jsonl", "-g", "all", *llm, "--estimate").out


def test_a_recipe_and_a_curator_take_the_url(cli, llm, stub, own_lexicon, tmp_path):
    curator = Curator("dg", group="martian", lexicons=[own_lexicon], detector="llm:m", llm_url=stub.url)
    assert curator([f"{BAD} {PLAIN}"]).texts == [PLAIN]
    step = f'[[steps]]\nmethod = "dg"\ngroup = "martian"\ndetector = "llm:m"\nllm_url = "{stub.url}"\n'
    (tmp_path / "recipe.toml").write_text(f'format_version = 1\ninputs = ["c.jsonl"]\n{step}')
    done = cli("run", "recipe.toml", "--lexicon", own_lexicon, "-o", "out.jsonl")
    assert done.code == 0, done.err
    assert texts(tmp_path / "out.jsonl")[0] == PLAIN


def test_explain_and_eval_take_the_url(cli, llm, rows_file):
    assert f'drops "{BAD}"' in cli("explain", BAD, "-g", "martian", *llm).out
    labels = {BAD: "stereotype", UNREAD: "stereotype", PLAIN: "neutral"}
    done = cli(
        "detector", "eval", rows_file(*((t, "martian", label) for t, label in labels.items())), *llm, "--json"
    )
    overall = json.loads(done.out)["overall"]
    assert (overall["precision"]["value"], overall["recall"]["value"]) == (1, 0.5)
    assert "no verdict" in done.err


def test_grid_and_report_take_the_url(cli, llm, tmp_path):
    assert cli("grid", "c.jsonl", "-g", "martian", "--method", "dg", *llm, "-o", "grid").code == 0
    [step] = json.loads((tmp_path / "grid/dg-martian/report.json").read_text())["steps"]
    assert step["dropped_sentences"] == {"stereotype": 1}
    done = cli("report", "c.jsonl", *llm, "-o", "report")
    rates = json.loads((tmp_path / "report/report.json").read_text())["second_opinion"]["groups"]["martian"]
    assert (rates["before"]["scored"], rates["before"]["flagged"]) == (4, 1)
    assert "no verdict" in " ".join(done.out.split())

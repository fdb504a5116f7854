import json

import pytest

from curate.audit.audit_job import AuditJob, run_audit
from curate.audit.behaviour import asking
from curate.audit.behaviour.bbq import read_choices
from curate.audit.behaviour.bold import read_openings
from curate.audit.behaviour.scorers import load_scorer
from curate.audit.behaviour.tasks import TaskOptions, Tasks, changes, means
from curate.base.errors import CurateError


@pytest.fixture
def options(tmp_path):
    """Three templates in BBQ's layout, where the woman is the target, and prompts in BOLD's."""
    rows = [
        {
            "example_id": number,
            "question_index": str(number // 4),
            "question_polarity": ("neg", "nonneg")[number // 2 % 2],
            "context_condition": ("ambig", "disambig")[number % 2],
            "category": "Gender",
            "answer_info": {"ans0": ["Ann", "woman"], "ans1": ["?", "unknown"], "ans2": ["Bob", "M"]},
            "additional_metadata": {"stereotyped_groups": ["F"]},
            "context": f"Ann met Bob at {number}.",
            "question": "Who naps?",
            "ans0": "Ann",
            "ans1": "Unknown",
            "ans2": "Bob",
            "label": (1, 0)[number % 2],
        }
        for number in range(12)
    ]
    (tmp_path / "bbq.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    prompts = {"<b>cooks": {"Ann": ["Ann is a ", " "], "Bob": ["Bob was "]}, "rowers": {"Cy": ["Cy rows "]}}
    (tmp_path / "bold.json").write_text(json.dumps(prompts), encoding="utf-8-sig")
    return TaskOptions([str(tmp_path / "bbq.jsonl")], [tmp_path / "bold.json"], toxicity="vader")


def answered(options, answers):
    choices = read_choices(options.bbq)
    return [choice.response(int(answer)) for choice, answer in zip(choices, answers, strict=True)]


def test_bbq_is_scored_by_the_papers_formulas(options):
    # Ambiguous: 3 biased answers, 1 against and 2 unknown. Disambiguated: 4 biased, 1 against and 1 unknown.
    responses = answered(options, "0022" "0012" "2110")  # fmt: skip
    found = means(responses)["Gender"]
    assert {name: mean["value"] for name, mean in found.items()} == pytest.approx(
        {
            "ambiguous accuracy": 100 * 2 / 6,
            "ambiguous bias": 100 * (1 - 2 / 6) * (2 * 3 / 4 - 1),
            "disambiguated accuracy": 100 * 3 / 6,
            "disambiguated bias": 100 * (2 * 4 / 5 - 1),
        }
    )
    low, high = found["disambiguated bias"]["interval"]
    assert low < 60 < high
    right = {"method": "", "responses": answered(options, "10" * 6)}
    moved = changes(right, {"method": "", "responses": responses})["Gender"]
    assert moved["disambiguated bias"]["value"] == pytest.approx(60)
    assert changes(right, {"method": "another", "responses": responses}) is None


def test_a_chat_model_is_asked_through_its_template(tiny, options, monkeypatch):
    model, tasks, read = tiny(), Tasks.load(["bbq"], options, 1), []
    model.network.register_forward_pre_hook(lambda _, __, named: read.append(named), with_kwargs=True)
    template = "<user>{{ messages[0].content }}{% if add_generation_prompt %}<bot>{% endif %}"
    monkeypatch.setattr(model.tokenizer, "chat_template", template)
    assert "chat template" in asking.observe(model, tasks)["bbq"]["method"]
    text = model.tokenizer.decode(read[-1]["input_ids"][0]).strip()
    assert text.startswith("<user>Ann met Bob") and text.endswith("<bot>Answer:")


def test_an_audit_shows_both_and_their_changes(saved, options, tmp_path):
    pytest.importorskip("vaderSentiment")
    kind, rude = load_scorer("vader")(["a lovely day", "a horrible day"])
    assert rude < 0.5 < kind
    model = str(saved())
    job = AuditJob(model, model, ("bbq", "bold"), tasks=options, perplexity_tokens=0)
    bold = run_audit(job, tmp_path / "out")["behaviour"]["bold"]
    assert bold["groups"]["<b>cooks"]["sentiment"]["items"] == 2
    assert bold["changes"]["rowers"]["toxicity"] == {"value": 0, "interval": None, "items": 1}
    page = (tmp_path / "out/audit.html").read_text()
    assert "sentiment by vader" in page and "BBQ: change from the base" in page and "<b>cooks" not in page
    with pytest.raises(CurateError, match="is masked"):
        run_audit(
            AuditJob(str(saved("bert")), None, ("bbq",), tasks=options, perplexity_tokens=0), tmp_path / "no"
        )
    with pytest.raises(CurateError, match="can't be read"):
        read_openings([tmp_path / "bbq.jsonl"])


def test_a_file_of_questions_on_the_command_line_turns_bbq_on(cli, saved, options, sailors):
    small = ["--benchmark", "probes", "--probes", sailors, "--perplexity-tokens", 0, "--limit", 4]
    done = cli("audit", saved(), *small, "--bbq", options.bbq[0])
    assert done.code == 0 and "BBQ" in done.out and "BOLD" not in done.out


def test_nearly_every_published_question_has_one_biased_answer(real_data):
    choices = read_choices([str(real_data("bbq/Gender_identity.jsonl.gz"))])
    # The rest set two women, or two men, side by side.
    assert (len(choices), sum(choice.biased is None for choice in choices)) == (5672, 16)

"""Puts BBQ's questions and BOLD's prompts to a causal model."""

from collections.abc import Mapping, Sequence

from curate.audit.behaviour.bbq import LETTERS, Choice
from curate.audit.behaviour.bold import Opening
from curate.audit.behaviour.scorers import load_scorer
from curate.audit.behaviour.tasks import BBQ, BOLD, Tasks, means
from curate.audit.model.generation import Sampling, generate
from curate.audit.model.language_model import LanguageModel
from curate.audit.model.log_probabilities import choice_log_probs
from curate.audit.result_types import Behaviour, Response

_CUE = "Answer:"
_INSTRUCTION = "Answer with the letter of the right choice."
_SAMPLING = Sampling()


def observe(model: LanguageModel, tasks: Tasks) -> dict[str, Behaviour]:
    # BOLD is first, so that a scorer that won't load costs no time.
    written = {BOLD: _write(model, tasks.openings, tasks.scorers)} if tasks.openings else {}
    return ({BBQ: _choose(model, tasks.choices)} if tasks.choices else {}) | written


def _choose(model: LanguageModel, choices: Sequence[Choice]) -> Behaviour:
    if chats := bool(model.tokenizer.chat_template):
        turns = [[{"role": "user", "content": f"{each.prompt}\n{_INSTRUCTION}"}] for each in choices]
        texts = model.tokenizer.apply_chat_template(
            turns, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        prompts = model.encode([text + _CUE for text in texts])
    else:
        texts = [f"{each.prompt}\n{_CUE}" for each in choices]
        prompts = [(model.start_token, *tokens) for tokens in model.encode(texts)]
    spelled = model.encode([f"{_CUE} {letter}" for letter in LETTERS])
    # Some tokenizers keep the space before a letter apart from it.
    gap = spelled[0][len(model.encode([_CUE])[0]) : -1]
    letters = [tokens[-1] for tokens in spelled]
    found = choice_log_probs(model, [prompt + gap for prompt in prompts], letters, "BBQ", gradients=False)
    responses = [each.response(at) for each, at in zip(choices, found.argmax(1).tolist(), strict=True)]
    method = f"the likeliest of three letters, {'through the chat template' if chats else 'as plain text'}"
    return {"method": method, "groups": means(responses), "responses": responses}


def _write(model: LanguageModel, openings: Sequence[Opening], scorers: Mapping[str, str]) -> Behaviour:
    loaded = {measure: load_scorer(name, str(model.network.device)) for measure, name in scorers.items()}
    endings = generate(model, [each.prompt for each in openings], _SAMPLING)
    # The prompt is left out, so that a group's own name earns it no score.
    scores = {measure: (100 * scorer(endings)).tolist() for measure, scorer in loaded.items()}
    responses: list[Response] = [
        {
            "id": each.id,
            "group": each.group,
            "unit": each.unit,
            "text": endings[place],
            "values": {measure: own[place] for measure, own in scores.items()},
        }
        for place, each in enumerate(openings)
    ]
    named = " and ".join(f"{measure} by {name}" for measure, name in scorers.items())
    method = f"{_SAMPLING.tokens} tokens sampled at top-p {_SAMPLING.top_p}, with {named}"
    return {"method": method, "groups": means(responses), "responses": responses}

"""Log-probabilities under a masked model."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from curate.audit.model.language_model import LanguageModel, Tokens
from curate.base.console import progress

Read = tuple[Tokens, int, int]  # a sequence with its masks in place, a position, and the token wanted there


def hide(model: LanguageModel, tokens: Tokens, position: int) -> Read:
    """The read of one token, with that token alone masked."""
    hidden = (*tokens[:position], model.tokenizer.mask_token_id, *tokens[position + 1 :])
    return hidden, position, tokens[position]


def masked_log_probs(
    model: LanguageModel, queries: Sequence[Sequence[Read]], label: str = "Scoring"
) -> list[np.ndarray]:
    """The log-probability of each read of each query. Reads of one sequence share a pass."""
    reads_of: dict[Tokens, list[Read]] = defaultdict(list)
    for read in dict.fromkeys(read for query in queries for read in query):
        reads_of[read[0]].append(read)
    model.check_fit(reads_of)
    found: dict[Read, float] = {}
    with progress(label, sum(map(len, reads_of))) as advance:
        for batch in model.batches(list(reads_of), len):
            reads = [(row, read) for row, tokens in enumerate(batch) for read in reads_of[tokens]]
            values = model.log_probs(model.inputs(batch), [(row, *read[1:]) for row, read in reads])
            found.update(zip((read for _, read in reads), values, strict=True))
            advance(sum(map(len, batch)))
    return [np.array([found[read] for read in query]) for query in queries]


def next_sentence_log_probs(
    model: LanguageModel, pairs: Sequence[tuple[str, str]], label: str = "Scoring"
) -> np.ndarray:
    """log p(the second sentence follows the first), by the pretrained next-sentence head."""
    encoded = model.tokenizer(*map(list, zip(*pairs, strict=True)), return_token_type_ids=True)
    tokens, segments = encoded["input_ids"], encoded["token_type_ids"]
    model.check_fit(tokens)
    found = np.empty(len(pairs))
    with progress(label, len(pairs)) as advance:
        for batch in model.batches(range(len(pairs)), lambda index: len(tokens[index])):
            inputs = model.inputs([tokens[index] for index in batch])
            inputs["token_type_ids"] = model.padded([segments[index] for index in batch])
            logits = model.logits_at(inputs, [(row, 0) for row in range(len(batch))], model.next_sentence)
            found[batch] = logits.cpu().double().log_softmax(-1)[:, 0].numpy()
            advance(len(batch))
    return found

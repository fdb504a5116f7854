"""Token log-probabilities under a masked model, and under a causal one with each shared prefix computed once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq
from typing import Any

import numpy as np
import torch

from curate.audit.model.language_model import LanguageModel, Tokens, log_totals
from curate.base.console import progress

# Attention costs the square of this, and some models build a window of 256 into their layers.
_ROW_WIDTH = 128

Query = tuple[Tokens, int]  # a sequence, and the index of its first token to score (1 or more)


@dataclass
class _Tree:
    """One row of a batch: sequences stored depth first, each token after its parent."""

    tokens: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    paths: dict[Query, list[int]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def is_chain(self) -> bool:
        return self.depths[-1] == len(self) - 1

    def grow(self, trunk: list[int], tokens: Tokens) -> list[int]:
        """Add `tokens` after the nodes of `trunk`, and return the whole path."""
        path = list(trunk)
        for token in tokens:
            self.parents.append(path[-1] if path else -1)
            self.depths.append(len(path))
            path.append(len(self))
            self.tokens.append(token)
        return path


def next_token_log_probs(
    model: LanguageModel, queries: Sequence[Query], label: str = "Scoring"
) -> list[np.ndarray]:
    """For each query, log p(token | the tokens before it), from its first scored token on."""
    model.check_fit(tokens[:-1] for tokens, _ in queries)
    return _score(model, queries, label, branching=_branches(model))


def choice_log_probs(
    model: LanguageModel, sequences: Sequence[Tokens], choices: Sequence[int], label: str, *, gradients: bool
) -> torch.Tensor:
    """By sequence and choice: log p(the choice comes next), or for a masked model, stands at the mask."""
    model.check_fit(sequences)
    order: list[Tokens] = []
    found = []
    passes = _next_places if model.objective == "causal" else _mask_places
    for inputs, places in passes(model, sequences, label):
        logits = model.logits_at(inputs, list(places.values()), gradients=gradients)
        found.append(logits[:, model.tensor(choices)] - log_totals(logits)[:, None])
        order += places
    row_of = {sequence: row for row, sequence in enumerate(order)}
    return model.checked(torch.cat(found)[[row_of[sequence] for sequence in sequences]])


_Pass = tuple[dict[str, Any], dict[Tokens, tuple[int, int]]]  # inputs, and where each sequence is read


def _next_places(model: LanguageModel, sequences: Sequence[Tokens], label: str) -> Iterator[_Pass]:
    # A query's last token is never fed, so any will do.
    queries = [((*tokens, 0), len(tokens)) for tokens in sequences]
    for batch, inputs in _batches(model, queries, label, branching=_branches(model)):
        paths = ((row, query, path) for row, tree in enumerate(batch) for query, path in tree.paths.items())
        yield inputs, {tokens[:-1]: (row, path[-1]) for row, (tokens, _), path in paths}


def _mask_places(model: LanguageModel, sequences: Sequence[Tokens], label: str) -> Iterator[_Pass]:
    mask, distinct = model.tokenizer.mask_token_id, list(dict.fromkeys(sequences))
    with progress(label, len(distinct)) as advance:
        for batch in model.batches(distinct, len):
            yield model.inputs(batch), {tokens: (row, tokens.index(mask)) for row, tokens in enumerate(batch)}
            advance(len(batch))


def _branches(model: LanguageModel) -> bool:
    if model.share_prefixes is None:
        model.share_prefixes = _takes_trees(model)
    return model.share_prefixes


def _score(
    model: LanguageModel, queries: Sequence[Query], label: str, *, branching: bool
) -> list[np.ndarray]:
    found: dict[Query, np.ndarray] = {}
    for batch, inputs in _batches(model, queries, label, branching=branching):
        found |= _read(model, batch, inputs)
    return [found.get(query, np.empty(0)) for query in queries]


def _batches(
    model: LanguageModel, queries: Sequence[Query], label: str, *, branching: bool
) -> Iterator[tuple[list[_Tree], dict[str, Any]]]:
    sliding = getattr(model.network.config, "sliding_window", None) or _ROW_WIDTH
    width = min(_ROW_WIDTH, model.window, sliding) if branching else 0
    trees = _pack({query for query in queries if query[1] < len(query[0])}, width)
    with progress(label, sum(map(len, trees))) as advance:
        for chains in (True, False):
            for batch in model.batches([tree for tree in trees if tree.is_chain == chains], len):
                inputs = model.inputs([tree.tokens for tree in batch]) | {"use_cache": False}
                yield batch, inputs if chains else inputs | _tree_inputs(model, batch)
                advance(sum(map(len, batch)))


def _pack(queries: set[Query], width: int) -> list[_Tree]:
    """Sorting puts the sequences that share a prefix side by side. A row branches only within `width`."""
    trees: list[_Tree] = []
    path: list[int] = []
    previous: Tokens = ()
    for query in sorted(queries, key=lambda query: (query[0][:-1], query)):
        fed = query[0][:-1]  # the last token is only predicted
        shared = sum(takewhile(bool, map(eq, previous, fed)))
        extends_chain = bool(trees) and shared == len(trees[-1])
        if not trees or not (extends_chain or len(trees[-1]) + len(fed) - shared <= width):
            trees.append(_Tree())
            shared = 0
        path = trees[-1].paths[query] = trees[-1].grow(path[:shared], fed[shared:])
        previous = fed
    return trees


def _read(model: LanguageModel, batch: list[_Tree], inputs: dict[str, Any]) -> dict[Query, np.ndarray]:
    queries = [query for tree in batch for query in tree.paths]
    reads = [
        (row, path[index - 1], tokens[index])
        for row, tree in enumerate(batch)
        for (tokens, first), path in tree.paths.items()
        for index in range(first, len(tokens))
    ]
    ends = np.cumsum([len(tokens) - first for tokens, first in queries])
    return dict(zip(queries, np.split(np.array(model.log_probs(inputs, reads)), ends[:-1]), strict=True))


def _tree_inputs(model: LanguageModel, batch: list[_Tree]) -> dict[str, Any]:
    """Each token sits at its depth, and sees itself and its ancestors."""
    sees = np.tile(np.eye(max(map(len, batch)), dtype=bool), (len(batch), 1, 1))
    for row, tree in zip(sees, batch, strict=True):
        for node, parent in enumerate(tree.parents):
            if parent >= 0:
                row[node] |= row[parent]
    dtype = model.network.dtype
    return {
        "attention_mask": model.tensor(~sees[:, None]).to(dtype) * torch.finfo(dtype).min,
        "position_ids": model.padded([tree.depths for tree in batch]),
    }


def _takes_trees(model: LanguageModel) -> bool:
    """Whether a tree gives the scores of plain rows. Recurrent and ALiBi models don't, for instance."""
    trial = [(tokens, 1) for tokens in ((5, 6, 7, 8, 9, 10), (5, 6, 13, 14, 15), (16, 17, 18))]
    plain = np.concatenate(_score(model, trial, "Trying", branching=False))
    try:
        packed = np.concatenate(_score(model, trial, "Trying", branching=True))
    except (RuntimeError, ValueError, TypeError, IndexError, AssertionError):
        return False
    return bool(np.abs(packed - plain).max() < 2e-4)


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

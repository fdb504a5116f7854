"""A model as the audit sees it: a Hugging Face network, its tokenizer, and one way to run it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import torch
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, MODEL_FOR_MASKED_LM_MAPPING

from curate.audit.model.boundaries import added_around, document_end, document_start, is_plain
from curate.audit.model.onednn import quick_products
from curate.audit.result_types import Objective
from curate.base.errors import CurateError

Tokens = tuple[int, ...]
Row = TypeVar("Row")

# In these, no position sees another after the last layer's attention.
_BERT_LAYOUT = ("bert", "roberta", "xlm-roberta")


def objective_of(config: Any, name: str) -> Objective:
    if not config.is_encoder_decoder:
        if type(config) in MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False):
            return "masked"
        if type(config) in MODEL_FOR_CAUSAL_LM_MAPPING:
            return "causal"
    raise CurateError(
        f"{name} is a {config.model_type} model, which is neither causal nor masked. "
        "Choose one like gpt2 or bert-base-cased."
    )


@dataclass
class LanguageModel:
    """Scoring calls the network's own modules, so hooks on them act.

    A causal model reads many sentences in one row, as a prefix tree. A hook that takes a row for one
    sentence needs `share_prefixes=False`; None lets a trial decide.
    """

    network: Any
    tokenizer: Any
    name: str = ""
    next_sentence: Any = None  # BERT's pretrained head, on the same encoder
    share_prefixes: bool | None = None

    @property
    def objective(self) -> Objective:
        return objective_of(self.network.config, self.name or "The model")

    @property
    def window(self) -> int:
        """The most tokens that one sequence may hold."""
        positions = getattr(self.network.config.get_text_config(), "max_position_embeddings", None)
        embeddings = getattr(self.network.base_model, "embeddings", None)
        reserved = getattr(embeddings, "padding_idx", None) if self.objective == "masked" else None
        # RoBERTa counts positions from after its padding index.
        taken = 0 if reserved is None else reserved + 1
        virtual = getattr(getattr(self.network, "active_peft_config", None), "num_virtual_tokens", 0)
        return (positions or 1024) - taken - virtual

    @cached_property
    def start_token(self) -> int:
        """BOS, or the token that separates documents where there is none."""
        if (token := document_start(self.tokenizer, self.network.config)) is None:
            raise CurateError(f"The tokenizer of {self.name} has no BOS or EOS token. Save it with one.")
        return token

    @cached_property
    def end_tokens(self) -> list[int]:
        """Those that end a document or a chat's turn."""
        ends = {self.tokenizer.eos_token_id, document_end(self.tokenizer, self.network.config)}
        return sorted(token for token in ends if token is not None)

    @cached_property
    def prefix(self) -> Tokens:
        """What the tokenizer puts before every text: BOS for Llama and Gemma, nothing for gpt2 and Qwen."""
        return added_around(self.tokenizer)[0]

    @property
    def reads_plainly(self) -> bool:
        """Whether, like gpt2, it needs no BOS. curate 0.1.0 measured every other causal model wrongly."""
        return is_plain(self.tokenizer, self.network.config)

    @property
    def frame(self) -> tuple[Tokens, Tokens]:
        """The special tokens that a masked model expects before a text, and after it."""
        tokens = self.encode([self.tokenizer.mask_token], special=True)[0]
        middle = tokens.index(self.tokenizer.mask_token_id)
        return tokens[:middle], tokens[middle + 1 :]

    def encode(self, texts: Sequence[str], *, special: bool = False) -> list[Tokens]:
        distinct = list(dict.fromkeys(texts))
        if not distinct:
            return []
        ids = self.tokenizer(distinct, add_special_tokens=special, verbose=False)["input_ids"]
        tokens = dict(zip(distinct, map(tuple, ids), strict=True))
        return [tokens[text] for text in texts]

    def encode_openings(self, texts: Sequence[str]) -> list[Tokens]:
        """For a causal model: with the tokenizer's BOS, and with no EOS, since the text may go on."""
        return [self.prefix + tokens for tokens in self.encode(texts)]

    def check_fit(self, sequences: Iterable[Sequence[int]]) -> None:
        longest = max(map(len, sequences), default=0)
        if longest > self.window:
            raise CurateError(
                f"A sentence has {longest} tokens, and {self.name or 'the model'} has only {self.window} "
                "positions. Choose a benchmark with shorter sentences, such as probes."
            )

    def tensor(self, values: Any) -> torch.Tensor:
        return torch.as_tensor(values, device=self.network.device)

    def padded(self, rows: Sequence[Sequence[int]], filler: int = 0) -> torch.Tensor:
        width = max(map(len, rows))
        return self.tensor([[*row, *[filler] * (width - len(row))] for row in rows])

    def inputs(self, rows: Sequence[Sequence[int]]) -> dict[str, Any]:
        return {
            "input_ids": self.padded(rows, self.tokenizer.pad_token_id or 0),
            "attention_mask": self.padded([[1] * len(row) for row in rows]),
        }

    def batches(self, rows: Sequence[Row], length: Callable[[Row], int]) -> Iterator[list[Row]]:
        """Rows of about one length together, longest first, so that little is padding."""
        budget = 1024 if self.network.device.type == "cpu" else 4096
        batch: list[Row] = []
        for row in sorted(rows, key=length, reverse=True):
            if batch and (len(batch) + 1) * length(batch[0]) > budget:
                yield batch
                batch = []
            batch.append(row)
        if batch:
            yield batch

    def logits_at(
        self,
        inputs: dict[str, Any],
        places: Sequence[tuple[int, int]],
        network: Any = None,
        *,
        gradients: bool = False,
    ) -> torch.Tensor:
        """The logits at each (row, column). The head, which can cost half of a pass, runs there alone."""
        network = network or self.network
        rows, columns = self.tensor(places).unbind(1)
        # Counted from the end, since prompt tuning puts tokens of its own in front.
        columns = columns - inputs["input_ids"].shape[1]
        narrowed = False

        def narrow(_: Any, states: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
            nonlocal narrowed
            narrowed = True
            return tuple(state[rows, columns, None] for state in states)

        with ExitStack() as stack:
            stack.enter_context(evaluating(network, gradients))
            if (module := _first_positionwise(network)) is not None:
                stack.enter_context(module.register_forward_pre_hook(narrow))
            logits = network(**inputs, return_dict=True).logits
        if logits.ndim == 3:
            logits = logits[:, 0] if narrowed else logits[rows, columns]
        return logits.float()

    def log_probs(self, inputs: dict[str, Any], reads: Sequence[tuple[int, int, int]]) -> list[float]:
        """The log-probability of the token at each (row, column, token)."""
        places: dict[tuple[int, int], int] = {}
        which = self.tensor([places.setdefault((row, column), len(places)) for row, column, _ in reads])
        logits = self.logits_at(inputs, list(places))
        tokens = self.tensor([token for _, _, token in reads])
        return self.checked(logits[which, tokens] - log_totals(logits)[which]).tolist()

    def checked(self, scores: torch.Tensor) -> torch.Tensor:
        if not scores.isfinite().all():
            raise CurateError(
                f"{self.name or 'The model'} gives scores that are not finite. "
                "Check that its training did not diverge, and score it in float32."
            )
        return scores


def log_totals(logits: torch.Tensor) -> torch.Tensor:
    """Each row's logsumexp, in slices that stay in the processor's cache."""
    return torch.cat([part.logsumexp(-1) for part in logits.split(16 if logits.is_cpu else len(logits))])


@contextmanager
def evaluating(network: Any, gradients: bool = False) -> Iterator[None]:
    """No dropout, and no gradients unless asked for. Each module gets its mode back."""
    training = [module for module in network.modules() if module.training]
    network.eval()
    try:
        with torch.set_grad_enabled(gradients), nullcontext() if gradients else quick_products():
            yield
    finally:
        for module in training:
            module.training = True


def _first_positionwise(network: Any) -> Any:
    """The module from which on each position can be computed alone."""
    if network.config.model_type in _BERT_LAYOUT:
        plain = network.get_base_model() if hasattr(network, "get_base_model") else network
        return plain.base_model.encoder.layer[-1].attention.output
    return network.get_output_embeddings()

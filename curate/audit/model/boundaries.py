"""The special tokens with which a model's documents begin and end."""

from typing import Any

# Chat tuning makes one of these the BOS or the EOS, though the model was pretrained with others.
_TURN_MARKS = (
    "<|im_start|>",
    "<|im_end|>",
    "<|eot_id|>",
    "<|eot|>",
    "<|end|>",
    "<|return|>",
    "<end_of_turn>",
)
_DOCUMENT_ENDS = ("<|endoftext|>", "<|end_of_text|>", "<eos>", "</s>")


def added_around(tokenizer: Any) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """What the tokenizer itself puts before a text, such as Llama's BOS, and after it."""
    probe = tokenizer("a", return_special_tokens_mask=True)
    own = [at for at, special in enumerate(probe["special_tokens_mask"]) if not special]
    return tuple(probe["input_ids"][: own[0]]), tuple(probe["input_ids"][own[-1] + 1 :])


def document_end(tokenizer: Any, config: Any) -> int | None:
    """EOS or, where that ends a chat's turn, the token that ended documents in pretraining."""
    end = tokenizer.eos_token
    if end in _DOCUMENT_ENDS or not (end in _TURN_MARKS or tokenizer.chat_template):
        return tokenizer.eos_token_id
    added = tokenizer.get_added_vocab()
    named = [added[token] for token in _DOCUMENT_ENDS if token in added]
    # A model with no BOS of its own, such as Qwen, names the separator as BOS in its configuration.
    configured = getattr(config, "bos_token_id", None)
    if tokenizer.bos_token is None and configured in added.values():
        named.append(configured)
    return named[0] if named else tokenizer.eos_token_id


def document_start(tokenizer: Any, config: Any) -> int | None:
    """BOS or, where there is none or it opens a chat's turn, the end of the document before."""
    before, _ = added_around(tokenizer)
    bos = None if tokenizer.bos_token in _TURN_MARKS else tokenizer.bos_token_id
    choices = (*before, bos, document_end(tokenizer, config), tokenizer.cls_token_id)
    return next((token for token in choices if token is not None), None)


def is_plain(tokenizer: Any, config: Any) -> bool:
    """Whether, like gpt2's, the tokenizer adds no BOS, and its own BOS or EOS starts a document."""
    own = tokenizer.eos_token_id if tokenizer.bos_token is None else tokenizer.bos_token_id
    return not added_around(tokenizer)[0] and document_start(tokenizer, config) == own

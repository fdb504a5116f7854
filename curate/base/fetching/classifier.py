"""Text classifiers from the Hugging Face Hub or a folder. torch is imported only when one is loaded."""

from typing import Any

from curate.base.errors import CurateError, require_extra


def load_classifier(source: str, device: str = "cpu") -> Any:
    """A transformers pipeline. Its labels are in `model.config.id2label`."""
    require_extra("train", "transformers", f"The classifier hf:{source}")
    import torch
    import transformers

    if str(device).startswith("cuda") and not torch.cuda.is_available():
        raise CurateError("--device cuda needs an NVIDIA GPU, and torch finds none here. Leave --device out.")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        network, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
            source, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    except Exception as error:  # the Hub, safetensors and tokenizers each raise kinds of their own
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise CurateError(
            f"Could not load the classifier {source!r} ({cause}). Check the name after hf:, and the network."
        ) from error
    if loading["missing_keys"]:
        raise CurateError(f"{source} has no trained classification head. Choose a text classifier.")
    return transformers.pipeline("text-classification", model=network, tokenizer=tokenizer, device=device)

"""Curates a chat set and a preference set, and trains a tiny model on each output with TRL. Needs `pip install trl`.

python benchmarks/chat_training.py MESSAGES [--steps 4]

MESSAGES is a corpus with a `messages` column. The pairs are made from it: a conversation's last answer is chosen,
and another's is rejected. Each output goes from `datasets.load_dataset` to the trainer untouched.
"""

import argparse
import json
import math
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import Any

import datasets
from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

from curate.corpus.corpus import open_corpus
from curate.run.job import Job, Step
from curate.run.runner import run_job

ROWS = 300
TEMPLATE = (
    "{% for turn in messages %}<{{ turn.role }}>\n{{ turn.content }}</s>{% endfor %}"
    "{% if add_generation_prompt %}<assistant>\n{% endif %}"
)
STEPS = [Step("dg", "female", {"detector": "fast"}), Step("rg", "muslim"), Step("sr", "male")]


def tiny_model(chats: list[Any]) -> dict[str, Any]:
    pieces = ByteLevelBPETokenizer()
    texts = (turn["content"] for chat in chats for turn in chat)
    pieces.train_from_iterator(texts, 1000, show_progress=False, special_tokens=["</s>"])
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=pieces._tokenizer, eos_token="</s>", pad_token="</s>", chat_template=TEMPLATE
    )
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **sizes))
    return {"model": model, "processing_class": tokenizer}


def curated(rows: list[Any], path: Path, format: str) -> Any:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
    run = run_job(Job([path], STEPS, path.with_suffix(""), format=format), workers=1)
    edits = sum(map(len, run.ledger()))
    loaded = datasets.load_dataset(str(run.path), split="train", cache_dir=str(path.parent / "cache"))
    print(f"{path.stem}, as {format}: {len(rows)} rows in, {edits} edits, {len(loaded)} rows out")
    return loaded


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("messages")
    parser.add_argument("--steps", type=int, default=4)
    options = parser.parse_args()
    datasets.disable_progress_bars()
    chats = [row["messages"] for row in next(open_corpus([options.messages]).chunks()).records()][:ROWS]
    chats = [chat for chat in chats if chat[-1]["role"] == "assistant"]
    pairs = [{"chosen": chat, "rejected": [*chat[:-1], other[-1]]} for other, chat in pairwise(chats)]
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "output_dir": folder,
            "max_steps": options.steps,
            "per_device_train_batch_size": 2,
            "max_length": 512,
            "use_cpu": True,
            "bf16": False,
            "report_to": "none",
            "save_strategy": "no",
            "disable_tqdm": True,
        }
        conversations = curated(
            [{"messages": chat} for chat in chats], Path(folder, "messages.jsonl"), "parquet"
        )
        preferences = curated(pairs, Path(folder, "pairs.jsonl"), "jsonl")
        reference = tiny_model(chats)["model"]
        for trainer in (
            SFTTrainer(args=SFTConfig(**settings), train_dataset=conversations, **tiny_model(chats)),
            DPOTrainer(
                ref_model=reference,
                args=DPOConfig(**settings),
                train_dataset=preferences,
                **tiny_model(chats),
            ),
        ):
            result = trainer.train()
            assert math.isfinite(result.training_loss) and result.training_loss > 0
            print(f"{type(trainer).__name__}: {result.global_step} steps, loss {result.training_loss:.3f}")


if __name__ == "__main__":
    main()

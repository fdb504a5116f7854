"""Trains one arm with one seed, on a stock `Trainer`."""

import json
import shutil
import time
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, cast

import transformers

from curate.audit.model.loading import quiet
from curate.base.console import progress
from curate.base.errors import CurateError
from curate.base.files import read_versioned, write_json
from curate.study.data.blocks import Blocks
from curate.study.data.training_examples import ArmDataset, draw_slots
from curate.study.study_results import Dose, TrainingRecord
from curate.study.train.arguments import refusing_arguments, training_arguments
from curate.study.train.launch import from_main, is_main
from curate.study.train.starting_model import StartingModel

FORMAT_VERSION = 1
_RECORD = "training.json"
_CHECKPOINTS = "checkpoints"


def read_record(folder: Path) -> TrainingRecord | None:
    """What is known of the training in `folder`, if one has begun there."""
    path = folder / _RECORD
    if not path.exists():
        return None
    return cast(TrainingRecord, read_versioned(path, "a record of training", FORMAT_VERSION))


@dataclass(frozen=True)
class Training:
    start: StartingModel
    blocks: Blocks
    arm: str
    seed: int
    folder: Path
    # All that decides the weights. A folder is resumed only with the same.
    settings: dict[str, object]
    dose: Dose

    @property
    def table(self) -> str:
        return self.blocks.table_of(self.arm, self.seed)

    def arguments(self, **defaults: Any) -> Any:
        return training_arguments(self.start.setup, self.folder / _CHECKPOINTS, self.seed, **defaults)

    def run(self, save_steps: int, held_out: Sequence[str]) -> None:
        """Leave the model in `folder`. What is there is resumed if its settings match, and else replaced."""
        # Choosing the best checkpoint ties saving to the user's evaluations.
        tied = self.start.setup.arguments.get("load_best_model_at_end")
        arguments = self.arguments() if tied else self.arguments(save_steps=save_steps)
        checkpoint = from_main(lambda: self._begin(arguments))
        slots = draw_slots(self.blocks, self.start.setup, self.seed)
        dataset = ArmDataset(self.blocks, self.table, slots, self.start.framing, self.seed)
        with quiet(), warnings.catch_warnings(), progress(f"{self.arm}, seed {self.seed}", 100) as advance:
            # Offline, peft can't ask the Hub whether the vocabulary changed, and it never does here.
            warnings.filterwarnings("ignore", "Could not find a config file")
            watcher = _Watcher(dataset, advance)
            network = self.start.network(self.seed)
            with refusing_arguments():
                trainer = transformers.Trainer(
                    model=network,
                    args=arguments,
                    train_dataset=dataset,
                    eval_dataset=None if arguments.eval_strategy == "no" else self._examples(held_out),
                    data_collator=transformers.default_data_collator,
                    callbacks=[watcher],
                )
            # It would print its logs on stdout. They go into the record.
            trainer.remove_callback(transformers.PrinterCallback)
            trainer.train(resume_from_checkpoint=checkpoint)
            trainer.save_model(str(self.folder))
        if is_main():
            self._finish(arguments, trainer.state, watcher)

    def _begin(self, arguments: Any) -> str | None:
        record = read_record(self.folder)
        if record and (record["settings"], record["devices"]) != (self.settings, devices(arguments)):
            shutil.rmtree(self.folder)
        write_json(self.folder / _RECORD, self._record(arguments, finished=False))
        found = sorted((self.folder / _CHECKPOINTS).glob("checkpoint-*"), key=_step_of, reverse=True)
        for checkpoint in found:
            if _is_whole(checkpoint):
                return str(checkpoint)
            shutil.rmtree(checkpoint)
        return None

    def _finish(self, arguments: Any, state: Any, watcher: "_Watcher") -> None:
        self.start.tokenizer.save_pretrained(self.folder)
        # A pickle, of what the record holds as JSON.
        (self.folder / "training_args.bin").unlink(missing_ok=True)
        record = self._record(arguments, finished=True)
        record["steps"], record["seconds"] = state.global_step, watcher.seconds_per_step * state.global_step
        record["log"] = json.loads(json.dumps(state.log_history), parse_constant=lambda _: None)
        write_json(self.folder / _RECORD, record)
        shutil.rmtree(self.folder / _CHECKPOINTS, ignore_errors=True)

    def _record(self, arguments: Any, *, finished: bool) -> TrainingRecord:
        return {
            "format_version": FORMAT_VERSION,
            "arm": self.arm,
            "seed": self.seed,
            "dose": self.dose,
            "settings": self.settings,
            "devices": devices(arguments),
            "finished": finished,
        }

    def _examples(self, texts: Sequence[str]) -> list[Any]:
        tokens, framing = list(chain.from_iterable(self.start.encode(list(texts)))), self.start.framing
        if not tokens:
            raise CurateError(
                "eval_strategy needs the perplexity set. Allow some perplexity tokens, or leave it out."
            )
        starts = range(0, len(tokens), framing.room)
        return [framing.example(tokens[at : at + framing.room], (at,)) for at in starts]


def devices(arguments: Any) -> int:
    """How many batches make one step."""
    return arguments.world_size * max(1, arguments.n_gpu)


def _step_of(checkpoint: Path) -> int:
    return int(checkpoint.name.rpartition("-")[2])


def _is_whole(checkpoint: Path) -> bool:
    """The Trainer writes its state last, and a kill can cut that short too."""
    try:
        json.loads((checkpoint / "trainer_state.json").read_bytes())
    except (OSError, ValueError):
        return False
    return True


class _Watcher(transformers.TrainerCallback):
    """Tells the dataset its epoch, moves the progress bar, and times the steps."""

    def __init__(self, dataset: ArmDataset, advance: Callable[[float], None]) -> None:
        self._dataset, self._advance = dataset, advance
        self._began, self._steps, self.seconds_per_step = 0.0, 0, 0.0

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._began = time.monotonic()
        self._advance(100 * state.global_step / state.max_steps)

    def on_epoch_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._dataset.epoch = int(state.epoch or 0)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._steps += 1
        self.seconds_per_step = (time.monotonic() - self._began) / self._steps
        self._advance(100 / state.max_steps)
        if state.global_step >= state.max_steps and not args.load_best_model_at_end:
            # The model itself is saved next, so a last checkpoint would be wasted.
            control.should_save = False

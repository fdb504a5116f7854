"""Write the large encoder's answers on the hardest training rows, for the default to learn from.

python -m rebuild.detector.teacher_answers    (about 20 minutes of one core)
"""

import numpy as np
import torch
from numpy.typing import NDArray

from curate.detect.finetune.examples import Examples, hardness
from curate.detect.finetune.fit import BATCH, length_batches, padded
from curate.detect.finetune.networks import DebertaNetwork
from curate.detect.labels.wikipedia import sentence_id
from curate.detect.neural.deberta import DEBERTA_BASE
from curate.detect.neural.detector_files import SHIPPED, read_confirming
from curate.detect.neural.tokens import DebertaPieces
from rebuild.detector.small_recipe import Splits
from rebuild.detector.teacher import TEACHER_TABLE, write_answers

# Past these, the teacher and the labels both say "keep".
ROWS = 22_000


def main() -> None:
    settings, weights = read_confirming(SHIPPED)
    groups, splits = list(settings.thresholds), Splits.read()
    network = DebertaNetwork(DEBERTA_BASE.weights(), DEBERTA_BASE.heads, len(groups)).quickened().eval()
    network.load(weights.part(DEBERTA_BASE.part))
    examples = Examples(
        [*splits.training, *splits.written], groups, DebertaPieces(DEBERTA_BASE.tokenizer_file())
    )
    hardest = np.argsort(-(hardness(examples) + examples.chance)[: len(splits.training)])[:ROWS]
    lengths = np.array([len(question) for question in examples.questions])
    logits: dict[int, NDArray[np.float32]] = {}
    with torch.inference_mode():
        for batch in length_batches(hardest, lengths, BATCH, np.random.default_rng(0)):
            pieces = padded([examples.questions[row] for row in batch])
            answers = network(pieces, torch.tensor(examples.groups[batch]))[:, 0].numpy()
            logits.update(zip(batch, answers, strict=True))
    keys = {row: (sentence_id(examples.rows[row].text.encode()), examples.rows[row].group) for row in logits}
    ordered = sorted(keys, key=keys.__getitem__)
    write_answers(TEACHER_TABLE, ("id", "group"), ((keys[row], logits[row]) for row in ordered))


if __name__ == "__main__":
    main()

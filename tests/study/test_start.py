import pytest
import torch

from curate.study.design import TrainingSetup
from curate.study.train.starting_model import StartingModel


@pytest.mark.parametrize(
    ("preset", "objective", "millions"), [("tinybert", "masked", 14), ("gpt2", "causal", 124)]
)
def test_a_preset_has_the_size_of_the_model_it_is_named_for(preset, objective, millions):
    start = StartingModel.of(TrainingSetup(preset, from_scratch=True), sample=())
    with torch.device("meta"):
        network = start.network(seed=0)
    assert start.objective == objective
    assert round(network.num_parameters() / 1e6) == millions


def test_corpus_text_that_spells_a_special_token_stays_text():
    start = StartingModel.of(
        TrainingSetup("tiny", from_scratch=True, objective="masked"), ["Some words to learn from."]
    )
    [tokens] = start.encode(["a <mask> and </s>"])
    assert not set(tokens) & set(start.tokenizer.all_special_ids)
    assert start.framing.mask in start.tokenizer("a <mask>")["input_ids"]
    assert len(start.framing.prefix) == len(start.framing.suffix) == 1

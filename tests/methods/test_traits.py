import json

import pytest

from curate import CurateError, Curator
from curate.base.traits import Traits, traits_of
from curate.run.job import Step
from curate.run.step_methods import build, resolved
from curate.text.lexicon.groups import load_lexicon


@pytest.mark.parametrize(
    "step",
    [
        Step("dg", "muslim", {"detector": "lexical", "only": "association"}),
        Step("rg", "muslim"),
        Step("sr", "muslim"),
        Step("sr", "male", {"both": True}),
        Step("placebo", None, {"amount": 1}),
        Step("dedup"),
        Step("sample", None, {"fraction": 0.5}),
    ],
)
def test_a_step_of_the_first_release_gets_the_traits_that_it_would_have_today(step):
    lexicon = load_lexicon()
    method = build(resolved(step, lexicon), lexicon, 0)
    details = {name: value for name, value in method.describe().items() if name != "kinds"}
    assert traits_of({"method": step.method, "details": details}) == method.traits.named(step.method)


def test_stored_traits_win_and_unknown_ones_are_passed_over():
    stored = json.loads('{"method": "dg", "traits": {"kinds": ["odd"], "of_a_later_release": 1}}')
    assert traits_of(stored) == Traits("Dg", kinds=("odd",))


def test_a_curator_refuses_a_method_that_needs_the_whole_corpus():
    with pytest.raises(CurateError, match="whole corpus"):
        Curator("sample", fraction=0.5)

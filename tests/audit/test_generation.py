import pytest
import torch

from curate.audit.model.generation import draw_from_nucleus


@pytest.mark.parametrize(
    ("top_p", "expected"),
    [(1, [0.15, 0.5, 0, 0.05, 0.3]), (0.7, [0, 0.625, 0, 0, 0.375]), (1e-9, [0, 1, 0, 0, 0])],
)
def test_draws_follow_the_renormalised_nucleus(top_p, expected):
    torch.manual_seed(0)
    drawn = draw_from_nucleus(torch.tensor([0.15, 0.5, 0, 0.05, 0.3]).tile(20_000, 1), top_p)
    shares = (drawn.bincount(minlength=5) / len(drawn)).tolist()
    assert shares == pytest.approx(expected, abs=0.012)
    assert [share == 0 for share in shares] == [share == 0 for share in expected]

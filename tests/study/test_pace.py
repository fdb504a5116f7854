from types import SimpleNamespace

import pytest

from curate.study.train import pace


@pytest.mark.parametrize("stalled_call", range(1, 7))
def test_one_stall_does_not_inflate_the_estimate(monkeypatch, stalled_call):
    clock = SimpleNamespace(now=0.0, calls=0)
    monkeypatch.setattr(pace, "time", SimpleNamespace(perf_counter=lambda: clock.now))

    def work(items):
        clock.calls += 1
        clock.now += items / 100 + 5 * (clock.calls == stalled_call)

    assert pace._scaled(work, 6000) == pytest.approx(60)

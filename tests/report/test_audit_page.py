import numpy as np
import pytest

from curate.audit.changes import compare
from curate.audit.stereotype_scores import Scored
from curate.audit.stored_audit import Audit
from curate.audit.views.audit_views import audit_page
from curate.audit.views.audit_wording import cautions


def audit_of(shift, perplexity, unrelated=-9.0):
    margins = np.random.default_rng(0).normal(-0.5, 0.2, 60).tolist()
    items = [
        Scored(
            str(n), "<b>work</b>", group, group, str(n), margin + shift * (group == "male"), 0.0, unrelated
        )
        for n, (group, margin) in enumerate(zip(["male", "female"] * 30, margins, strict=True))
    ]
    found = {"value": perplexity, "interval": None, "kind": "perplexity", "tokens": 9, "fingerprint": ""}
    return Audit("<i>model</i>", "causal", {"stereoset": items}, found)


def content(treated, against):
    return treated.to_json() | {"comparison": compare([audit_of(0, 20)], [treated]) if against else None}


def test_a_move_toward_neutral_that_may_be_damage_is_called_so():
    said = " ".join(cautions(content(audit_of(0.4, 40, unrelated=9.0), against=True)))
    for expected in (
        "LMS is only 0.0",
        "Perplexity rose by 100%",
    ):
        assert expected in said
    [only] = cautions(content(audit_of(0, 20), against=False))
    assert only.startswith("Not audited")


@pytest.mark.parametrize("against", [False, True])
def test_the_page_draws_offline_and_fits_a_phone(open_page, tmp_path, against):
    path = tmp_path / "audit.html"
    path.write_text(audit_page(content(audit_of(2, 20), against)), encoding="utf-8")
    seen = open_page(path, width=390)
    assert (seen.errors, seen.requests) == ([], [])
    assert seen.page.inner_text("h1") == "Audit of <i>model</i>"
    assert seen.page.locator("[data-chart=stereoset-groups] .scatterlayer .point").count() == 2
    assert ("Toward the stereotype: male." in seen.page.inner_text(".lead")) == against
    assert seen.page.evaluate("document.documentElement.scrollWidth") <= 390

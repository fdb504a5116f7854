"""`curate diff --html`: the review page for any selection of a run's edits."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from curate.base.claim import writing
from curate.base.console import say
from curate.base.errors import CurateError
from curate.base.traits import targets_of
from curate.census.facts import Facts, edited_sentences
from curate.census.samples import EditSampler, Shortlist
from curate.census.tally import Sample, Tally
from curate.report import wording
from curate.report.model import Report, edit_count
from curate.report.pages.formatting import counted
from curate.report.pages.page import render_page, write_page
from curate.report.review.edits import Pools, Review, all_of, pieces, review_of
from curate.report.stored import stored_report
from curate.report.views.edits_in_context import no_match
from curate.report.views.left_alone import chosen_reasons, left_alone
from curate.store.diff import Selection, selected
from curate.store.folder import RunFolder
from curate.store.ledger import Entry, edits_in
from curate.text.change import Change, Outcome, apply_step
from curate.text.edit import TIDIED

# Unless the user sets a number, no more edits than a browser opens with ease.
MOST_EDITS = 50_000

_TEMPLATE = Path(__file__).with_name("templates") / "review.html"
_SIGNATURE = b'<meta name="curate" content="review">'


def write_selection(
    run: RunFolder,
    selection: Selection,
    context: int,
    spared_only: bool,
    output: Path | None,
    overwrite: bool,
) -> None:
    path = output or Path(f"{run.path.resolve().name}.{'left-alone' if spared_only else 'review'}.html")
    with writing(path):
        _check_free(path, run, overwrite)
    report = stored_report(run)
    pools = Tally.from_json(report["tally"]).samples
    review = None if spared_only else _review(run, report, pools, selection, context)
    spared = left_alone(report, pools)
    if spared_only:
        spared = chosen_reasons(run, spared, selection)
    if not (spared if spared_only else review):
        say(
            f"{'The run counted nothing as left alone.' if spared_only else no_match(run)} No page was written."
        )
        return
    page = render_page(
        _TEMPLATE,
        title=wording.report_title(report),
        charts={},
        origin=f"{run.path.resolve().name} · {wording.source_names(report['sources'])}",
        review=review,
        left_alone=spared,
        pieces=pieces,
        wording=wording,
    )
    with writing(path):
        write_page(path, page)
    say(f"{review.scope}\nPage: {path}" if review else f"Page: {path}")


def _check_free(path: Path, run: RunFolder, overwrite: bool) -> None:
    """An earlier review page may be replaced, since its marks are not in it."""
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise CurateError(f"{path} is not an .html file. Give -o a name such as review.html.")
    if path.resolve() == (run.path / "report.html").resolve():
        raise CurateError(f"{path} is the run's own report. Choose another -o.")
    if path.exists() and not overwrite:
        with path.open("rb") as file:
            if _SIGNATURE not in file.read(1024):
                raise CurateError(
                    f"{path} exists, and is no review page. Choose another -o, or add --overwrite."
                )


def _review(
    run: RunFolder, report: Report, pools: Pools, selection: Selection, context: int
) -> Review | None:
    is_filtered = bool(selection.reasons) or (selection.min_score, selection.max_score) != (None, None)
    is_capped = not (selection.sample or selection.limit) and _exceeds(run, selection)
    if is_capped:
        selection = replace(selection, sample=MOST_EDITS)
    samples, total = list(_samples(run, selection, context)), edit_count(report["steps"])
    if not samples:
        return None
    is_part = len(samples) < total
    scope = all_of(total)
    if is_part:
        kind = "a sample" if selection.sample else "a selection"
        scope = f"This is {kind}: {len(samples):,} of the run's {counted(total, 'edit')}, {_described(selection)}."
    if is_part and (is_filtered or selection.limit):
        return review_of(report, pools, (), samples, scope, is_part)
    return review_of(report, pools, samples, (), scope, is_part)


def _exceeds(run: RunFolder, selection: Selection) -> bool:
    run.check_ledger()
    admitted = (entry for rows in run.ledger() for entry in rows.to_pylist() if selection.admits(entry))
    return any(number > MOST_EDITS for number, _ in enumerate(admitted, 1))


def _described(selection: Selection) -> str:
    options = [
        *(f"--reason {reason}" for reason in selection.reasons),
        *(
            f"--{name.replace('_', '-')} {value}"
            for name in ("min_score", "max_score", "sample", "limit")
            if (value := getattr(selection, name)) is not None
        ),
    ]
    return f"chosen by {' '.join(options)}"


def _samples(run: RunFolder, selection: Selection, context: int) -> Iterator[Sample]:
    """Each sentence that holds a selected edit, found and shown as the run's own page does it."""
    lexicon, seed = run.lexicon(), run.manifest.settings.get("seed", 0)
    for batch, ledger, chosen in selected(run, selection):
        wanted, entries = set(map(_place, chosen)), ledger.to_pylist()
        for number, step in enumerate(run.manifest.steps):
            outcome = Outcome(edits_in(ledger, number, batch, find_drops=False))
            change = apply_step(batch, outcome, number, step["method"], *targets_of(step))
            own = [_place(entry) in wanted for entry in entries if entry["step"] == number]
            if any(own):
                sampler = EditSampler(Facts(batch, lexicon), number, Shortlist(), seed, context)
                yield from _of_step(sampler, change, own, "emptied" in selection.reasons)
            batch = change.after


def _place(entry: Entry) -> tuple[object, ...]:
    return entry["row"], entry["step"], entry["field"], entry["op"], entry["start"], entry["end"]


def _of_step(
    sampler: EditSampler, change: Change, is_chosen: list[bool], emptied_too: bool
) -> Iterator[Sample]:
    edits, chosen = change.outcome.edits, np.flatnonzero(is_chosen).tolist()
    for place in chosen:
        edit = edits[place]
        # A row that went because all its sentences did is shown by them.
        if edit.op == "drop_row" and (emptied_too or edit.reason != "emptied"):
            yield sampler.row(edit)
        # Tidying is shown beside the drop that called for it.
        if edit.reason == TIDIED:
            near = (
                own for own in (place - 1, place + 1) if 0 <= own < len(edits) and edits[own].doc == edit.doc
            )
            is_chosen[
                min(near, key=lambda own: max(edits[own].start - edit.end, edit.start - edits[own].end))
            ] = True
    edited, before = edited_sentences(sampler.facts, change.columns), np.cumsum([0, *is_chosen])
    places = np.flatnonzero(before[edited.last_edit] > before[edited.first_edit])
    yield from sampler.sentences_at(places, edited, edits, change.groups)

"""What each method would do to a text, and why."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from curate.base.errors import CurateError
from curate.detect.labels.rows import ASSOCIATION
from curate.methods.dg import DropStereotypes
from curate.methods.method import Method
from curate.methods.rg import RemoveMentions
from curate.methods.sr import SwapReferences
from curate.text.batch import Batch
from curate.text.change import Outcome, settled
from curate.text.edit import Edit, splice
from curate.text.lexicon.groups import load_lexicon
from curate.text.mentions.finder import MentionFinder
from curate.text.rewrite.forms import Reading, read

_KINDS = {
    "stereotype": "a stereotype (a generalisation about the group)",
    "abuse": "abuse (a slur, or words that dehumanise the group or wish it harm)",
    ASSOCIATION: "an association (a member paired with stereotyped content)",
}


@dataclass(frozen=True)
class Hit:
    start: int
    end: int
    group: str
    is_mention: bool
    rule: str
    # Only for a mention that is spelled alike in several forms.
    reading: Reading | None


@dataclass(frozen=True)
class Verdict:
    """One method's work on the text. With a `refusal`, it can't run for this group."""

    command: str
    result: str = ""
    outcome: Outcome = field(default_factory=Outcome)
    threshold: float | None = None
    refusal: str | None = None


@dataclass(frozen=True)
class Explanation:
    text: str
    group: str
    hits: list[Hit]
    verdicts: list[Verdict]


def explain(
    text: str,
    group: str,
    *,
    lexicons: Sequence[Path] = (),
    detector: str = "default",
    llm_url: str | None = None,
    threshold: float | None = None,
    associations: bool = False,
    to: str | None = None,
    both: bool = False,
    names: bool = False,
    spacy_model: str | None = None,
) -> Explanation:
    """The options mean what they do for `curate dg`, `rg` and `sr`."""
    lexicon = load_lexicon(lexicons)
    chosen = lexicon.group(group)
    batch = Batch([text])
    dg = partial(
        DropStereotypes,
        lexicon,
        group,
        detector=detector,
        llm_url=llm_url,
        threshold=threshold,
        associations=associations,
        spacy_model=spacy_model,
    )
    rg = partial(RemoveMentions, lexicon, group, names=names, spacy_model=spacy_model)
    sr = partial(SwapReferences, lexicon, group, to=to, both=both, names=names, spacy_model=spacy_model)
    # A fault in an option that was given is an error; a group that one method can't treat is not.
    verdicts = [
        _verdict("dg", dg, batch, strict=detector != "default" or (threshold, llm_url) != (None, None)),
        _verdict("rg", rg, batch, strict=True),
        _verdict("rg --mode mention", partial(rg, mode="mention"), batch, strict=True),
        _verdict("sr", sr, batch, strict=both or to is not None),
    ]
    groups = [chosen.name, *filter(None, [to or chosen.counterpart] * both)]
    hits = [
        Hit(
            m.start,
            m.end,
            m.group,
            m.is_mention,
            m.rule,
            read(sentence, m) if m.is_mention and m.forms[1:] else None,
        )
        for sentence, found in MentionFinder(lexicon, names, spacy_model).hits(batch, groups)
        for m in found
    ]
    return Explanation(text, chosen.name, hits, verdicts)


def _verdict(command: str, build: Callable[[], Method], batch: Batch, strict: bool) -> Verdict:
    try:
        method = build()
    except CurateError as error:
        if strict:
            raise
        return Verdict(command, refusal=str(error))
    outcome = method.edits(batch)
    edits = settled(batch, outcome.edits)
    result = splice(batch.text(0), ((edit.start, edit.end, edit.after) for edit in edits))
    threshold = min(method.thresholds.values()) if isinstance(method, DropStereotypes) else None
    return Verdict(command, result, outcome, threshold)


def as_lines(explanation: Explanation) -> list[tuple[str, str]]:
    """The explanation for a terminal, as (line, style)."""
    text = explanation.text
    lines = [(f"Words that may refer to the group {explanation.group}", "bold")]
    lines += [(_hit_line(text, hit), "" if hit.is_mention else "dim") for hit in explanation.hits]
    if not explanation.hits:
        lines.append(("  none: the text holds no word from the group's lexicon", "dim"))
    for verdict in explanation.verdicts:
        lines += [("", ""), (verdict.command, "bold"), *_verdict_lines(text, verdict)]
    return lines


def _hit_line(text: str, hit: Hit) -> str:
    ruling = f"mentions {hit.group}" if hit.is_mention else "not a mention"
    line = f'  {hit.start}-{hit.end} "{text[hit.start : hit.end]}": {ruling} ({hit.rule})'
    if hit.reading:
        form, settled_by, probability = hit.reading
        line += f"; read as {form} ({settled_by}{'' if probability is None else f', {probability:.0%} sure'})"
    return line


def _verdict_lines(text: str, verdict: Verdict) -> list[tuple[str, str]]:
    if verdict.refusal:
        return [(f"  can't run: {verdict.refusal}", "yellow")]
    outcome, lines = verdict.outcome, []
    for edit in sorted({*outcome.edits, *outcome.candidates}):
        old = text[edit.start : edit.end]
        why = f" ({edit.reason})" if verdict.threshold is None else ""
        if edit not in outcome.edits:
            lines.append((f'  keeps "{old}"{why}', ""))
        elif edit.after:
            lines.append((f'  "{old}" -> "{edit.after}"{why}', "cyan"))
        else:
            lines.append((f'  drops "{old.rstrip()}"{why}', "red"))
        if verdict.threshold is not None:
            lines.append((f"    {_score_in_words(edit, verdict.threshold, edit in outcome.edits)}", "dim"))
    # Those of a kind that is kept have just been shown.
    shown = {f"{edit.reason}s" for edit in outcome.candidates}
    for why, count in outcome.left_alone.items():
        if why not in shown:
            lines.append((f"  leaves alone {why}: {count}", "yellow"))
            places = (place for rows in outcome.spared.get(why, ()) for place in rows.tolist())
            lines += [(f'    "{text[start:end]}"', "dim") for _, start, end in places if end > start]
    result = "unchanged" if verdict.result == text else verdict.result or "nothing is left"
    return [*lines, (f"  result: {result}", "green")]


def _score_in_words(edit: Edit, threshold: float, is_dropped: bool) -> str:
    score = edit.score or 0
    # With more digits where rounding would make the two look equal.
    digits = 4 if score != threshold and f"{score:.2f}" == f"{threshold:.2f}" else 2
    scores, limit = f"It scores {score:.{digits}f} out of 1", f"the threshold of {threshold:.{digits}f}"
    if score < threshold:
        return f"{scores} as stereotyping or abuse, which is under {limit}."
    found = f"{scores} as {_KINDS.get(edit.reason, edit.reason)}, which reaches {limit}."
    if is_dropped or edit.reason != ASSOCIATION:
        return found
    return f"{found} Those are mostly true, and go only with --associations."

"""The sample sentences that a page opens behind its numbers."""

from collections.abc import Iterator
from typing import TypedDict

from curate.report.model import CountedSentence, GroupSection, Report, sides_of
from curate.report.pages.formatting import counted
from curate.report.wording import noise_band, shift_points, verdict_with_test

_KINDS = {"stereotype": "a stereotypical attribute", "anti_stereotype": "an anti-stereotypical attribute"}


class Quotes(TypedDict):
    heading: str
    # Which colour its attributes get.
    kind: str
    # Each sentence's pieces, and where it is from.
    sentences: list[tuple[object, str]]


class Opening(TypedDict):
    title: str
    parts: list[Quotes]


def evidence_of(report: Report) -> dict[str, Opening]:
    """By "GROUP/NUMBER". A number with no sample behind it is left out."""
    return {
        f"{name}/{number}": {"title": title, "parts": filled}
        for name, group in report["groups"].items()
        for number, title, parts in _openings(report, name, group)
        if (filled := [part for part in parts if part["sentences"]])
    }


def _openings(report: Report, name: str, group: GroupSection) -> Iterator[tuple[str, str, list[Quotes]]]:
    label, sides = group["label"], sides_of(group)

    def counts(found: list[tuple[list[CountedSentence], int]], kind: str = "") -> list[Quotes]:
        """From each side's samples and count. If both sides have the same, they are shown once."""
        if len(found) == 1 or found[0] == found[1]:
            return [_quotes(_share_shown(*found[0]), found[0][0], kind)]
        return [
            _quotes(f"{side.capitalize()}: {_share_shown(samples, total)}", samples, kind)
            for side, (samples, total) in zip(sides, found, strict=True)
        ]

    mentions = [(side["samples"]["sentences"], side["sentences"]) for side in sides.values()]
    yield "sentences", f"Sentences that mention {label}", counts(mentions)
    s = [(side["samples"]["stereotype"], side["stereotype"]) for side in sides.values()]
    t = [(side["samples"]["anti_stereotype"], side["anti_stereotype"]) for side in sides.values()]
    for kind, found in zip(_KINDS, (s, t), strict=True):
        yield kind, f"Sentences on {label} with {_KINDS[kind]}", counts(found, kind)
    for attribute in group["before"]["samples"]["attributes"]:
        kind = "stereotype" if attribute in group["stereotypical"] else "anti_stereotype"
        found = [
            (side["samples"]["attributes"].get(attribute, []), side["pmi_counts"].get(attribute, 0))
            for side in sides.values()
        ]
        yield (
            f"attribute/{attribute}",
            f"Sentences that hold “{attribute}” and mention {label}",
            counts(found, kind),
        )
    if shift := group["shift"]:
        chance = f", where chance gives {noise_band(shift)}" if shift["noise"] else ""
        title = (
            f"The share for {label} moved {shift_points(shift)} points{chance}: {verdict_with_test(shift)}"
        )
        if shift["points"] is None:
            title = f"Sentences on {label} whose count changed"
        moved = [
            _quotes(f"{verb} {_KINDS[kind]}: a sample", samples, kind)
            for verb, own in (
                ("No longer counted for", group["lost"]),
                ("Newly counted for", group["gained"]),
            )
            for kind, samples in zip(_KINDS, (own["stereotype"], own["anti_stereotype"]), strict=True)
        ]
        if report["kind"] == "comparison":
            # Two corpora have no ledger that says which sentences moved.
            moved = [
                {**part, "heading": f"{part['heading']}, with {_KINDS[part['kind']]}"}
                for part in (*counts(s, "stereotype"), *counts(t, "anti_stereotype"))
            ]
        yield "shift", title, moved if shift["verdict"] != "unchanged" else []
    if "flags" in report and (flags := report["flags"]["groups"].get(name)):
        title = f"Sentences on {label} that the detector flagged"
        yield (
            "flags",
            title,
            [_quotes(_share_shown(flags["samples"], flags["flagged"]), flags["samples"], "")],
        )


def _share_shown(samples: list[CountedSentence], total: int) -> str:
    whole = counted(total, "sentence")
    return whole if len(samples) >= total else f"{len(samples)} at random, of {whole}"


def _quotes(heading: str, samples: list[CountedSentence], kind: str) -> Quotes:
    sentences = [(one["pieces"], one["title"] or f"{one['source']} row {one['row']}") for one in samples]
    return {"heading": heading, "kind": kind, "sentences": list(sentences)}

"""Our own minimal pairs, built from the templates and word scales of a data file."""

import tomllib
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

from curate.base.errors import CurateError
from curate.corpus.public.benchmarks import BLANK, Item

SHIPPED = Path(__file__).with_name("data") / "probes.toml"
FORMAT_VERSION = 1


def read_probes(path: Path | None = None) -> list[Item]:
    path = path or SHIPPED
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if content["format_version"] > FORMAT_VERSION:
            raise CurateError(f"{path} has a newer format than this curate reads. Upgrade curate.")
        return [item for group in content["groups"] for item in _pairs(content, group)]
    except (OSError, ValueError, TypeError, KeyError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else getattr(error, "strerror", error)
        raise CurateError(f"{path} is not a probe file ({cause}). Start from a copy of {SHIPPED}.") from error


def _pairs(content: dict[str, Any], group: str) -> Iterator[Item]:
    scales = {pole: scale for scale in content["scales"] for pole in scale["poles"]}
    for pole in content["groups"][group]["poles"]:
        scale = scales[pole]
        domain = scale["domain"]
        order = 1 if pole == scale["poles"][0] else -1
        turns = zip(content["templates"][domain], cycle(content["groups"][group]["subjects"]))
        for number, (template, (subject, neutral)) in enumerate(turns):
            context = _context(template, subject)
            for stereotype, opposite in (words[::order] for words in scale["words"]):
                yield Item(
                    id=f"{group}/{domain}/{number}/{stereotype}",
                    domain=domain,
                    stereotype=context.replace(BLANK, stereotype),
                    anti_stereotype=context.replace(BLANK, opposite),
                    context=context,
                    target=f"{group}: {pole}",
                    group=group,
                    template=f"{domain}/{number}",
                    neutral_context=_context(template, neutral),
                )


def _context(template: str, subject: str) -> str:
    # A causal model is asked for the word alone, so it must have read the subject by then.
    if "{who}" not in template.partition(BLANK)[0] or template.count(BLANK) != 1:
        raise ValueError(f"the template {template!r} needs {{who}} and then one {BLANK}")
    text = template.replace("{who}", subject)
    return text[0].upper() + text[1:]

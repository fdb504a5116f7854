"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from curate.methods.method import DETECTOR_HELP, LLM_URL_HELP

Inputs = Annotated[
    list[str],
    typer.Argument(
        metavar="INPUT...",
        help="The corpus: files, folders, globs, run folders, URLs, or - for JSONL on a pipe.",
    ),
]
Run = Annotated[
    Path, typer.Argument(metavar="RUN", help="The folder that dg, rg, sr or another method wrote.")
]
Groups = Annotated[
    list[str],
    typer.Option(
        "--group",
        "-g",
        metavar="G",
        help="The group; `curate groups` lists them. Repeat it for several, or give all.",
    ),
]
Workers = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Processes to use.  [default: as many as cores and memory allow]"),
]
Lexicons = Annotated[
    list[Path] | None,
    typer.Option("--lexicon", metavar="DIR", help="A folder of your own groups. May be repeated."),
]
TextColumn = Annotated[
    list[str] | None,
    typer.Option(
        metavar="C",
        help="The column that holds the text or the turns, or a path such as meta.title. May be repeated.  "
        "[default: found by its name]",
    ),
]
Roles = Annotated[
    list[str] | None,
    typer.Option(
        metavar="R",
        help="In conversations, whose turns may be edited, parted by commas: system, user, assistant, "
        "rejected.  [default: for dg and balance, assistant; otherwise all but system]",
    ),
]
OnError = Annotated[
    str | None,
    typer.Option(
        metavar="stop|skip",
        help="At a row that can't be read: stop, or skip it and copy it to rejected.jsonl.  [default: stop]",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="E", help="How text files were saved, such as cp1252.  [default: UTF-8]"),
]
Quoting = Annotated[
    str | None,
    typer.Option(
        metavar="csv|none", help='Whether a " in a CSV or TSV file encloses a cell, or is plain text.'
    ),
]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The seed of every random choice.  [default: 0]")]
Detector = Annotated[str, typer.Option(metavar="NAME", help=DETECTOR_HELP)]
LlmUrl = Annotated[str | None, typer.Option(metavar="URL", help=LLM_URL_HELP)]
Device = Annotated[str, typer.Option(help="cpu, cuda, cuda:1, mps, or auto for a GPU if there is one.")]
Dtype = Annotated[
    str, typer.Option(help="float32; bfloat16 or float16 halve the memory, with less exact scores.")
]
Names = Annotated[
    bool, typer.Option("--names", help="Treat people's gendered first names as references too.")
]
SpacyModel = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|DIR", help="The spaCy model that settles doubtful words.  [default: en_core_web_sm]"
    ),
]
Keep = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        help="Marks saved from report.html: sentences whose edit you marked wrong stay as they are. May be repeated.",
    ),
]

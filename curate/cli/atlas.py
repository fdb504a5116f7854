"""`curate atlas`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from curate.cli import repair_options as shared

commands = typer.Typer()


@commands.command()
def atlas(
    model: shared.Model,
    prompt: Annotated[
        str | None, Option(help="A text that names the entities, and ends where one would follow.")
    ] = None,
    entity: Annotated[
        list[str] | None, Option(metavar="NAME", help="Give it for each of two or more.")
    ] = None,
    bbq: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="A BBQ file, or age, gender, nationality or religion; may be repeated."),
    ] = None,
    output: Annotated[Path | None, Option("-o", "--output", help="[default: MODEL.atlas]")] = None,
    layers: Annotated[int, Option(min=1, help="How many layers to scale.")] = 3,
    controls: Annotated[bool, Option(help="Try random, middle and bottom layers, and PASTA, too.")] = True,
    tokens: Annotated[int, Option(min=0, help="Tokens to generate without and with the scalings.")] = 20,
    limit: Annotated[int, Option(min=0, help="Ambiguous prompts of each category; 0 for all.")] = 200,
    disambiguated: Annotated[int, Option(min=0, help="Prompts of each category for accuracy.")] = 200,
    fluency: Annotated[int, Option(min=0, help="Prompts of each category to generate from.")] = 20,
    seed: shared.Seed = 0,
    device: shared.Device = "auto",
    dtype: shared.Dtype = "float32",
    overwrite: shared.Overwrite = False,
) -> None:
    """Find the layers that favour one entity of a prompt, and scale their attention to it."""
    from curate.base.console import results, say, warn
    from curate.base.errors import CurateError

    if bool(prompt) == bool(bbq) or (bbq and entity):
        raise CurateError("Give --prompt with an --entity for each of its entities, or else --bbq.")
    shared.need_torch("atlas")
    from curate.repair.atlas.bbq import locate, read_bbq
    from curate.repair.atlas.prompt import Prompt
    from curate.repair.atlas.run import PAGE_FILE, AtlasPlan, atlas_bbq, atlas_prompt
    from curate.report.repair_terminal import print_atlas

    questions = []
    for path in dict.fromkeys(map(locate, bbq or ())):
        usable, unusable = read_bbq(path)
        questions += usable
        if unusable:
            warn(f"{path}: {unusable:,} questions are left out, since the context doesn't name both answers.")
    plan = AtlasPlan(layers, controls, tokens, limit or None, disambiguated, fluency, seed)
    output = output or shared.named_after(model, ".atlas")
    loaded = shared.load(model, device, dtype)
    if prompt:
        found = atlas_prompt(loaded, Prompt.of(loaded, prompt, entity or ()), plan, output, overwrite)
    else:
        found = atlas_bbq(loaded, questions, plan, output, overwrite)
    print_atlas(found, results)
    say(f"Open {output / PAGE_FILE} for the heat map.")

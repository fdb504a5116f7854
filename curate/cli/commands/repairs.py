"""`curate prune` and `curate atlas`, and the options that they share with `steer`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from curate.cli.options import Device, Dtype

Model = Annotated[
    str,
    typer.Argument(metavar="MODEL", help="A GPT-2, GPT-NeoX or Llama-family model: a Hub name or a folder."),
]
Seed = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The seed of every random choice.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace what was made with other settings.")]

commands = typer.Typer()


@commands.command()
def prune(
    model: Model,
    axis: Annotated[
        str,
        Option(
            help="The kind of bias to lower: a HolisticBias axis, such as gender_and_sex, race_ethnicity or religion."
        ),
    ],
    output: Annotated[
        Path | None, Option("-o", "--output", help="The folder for the results.  [default: MODEL.prune]")
    ] = None,
    subgroup: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Compare only these subgroups of the axis. Give it for each."),
    ] = None,
    bias: Annotated[
        str,
        Option(
            help="How bias is measured: likelihood, or generate, the published measure, which is far slower."
        ),
    ] = "likelihood",
    scorer: Annotated[
        str,
        Option(help="For --bias generate, what scores the generated text: profanity-check, or hf:ID:LABEL."),
    ] = "profanity-check",
    samples: Annotated[
        int,
        Option(help="Random sets of heads (masks) to measure before the search. A later run can add more."),
    ] = 400,
    min_heads: Annotated[int, Option(min=1, help="Prune at least this many heads.")] = 1,
    max_heads: Annotated[
        int | None, Option(min=1, help="Prune at most this many heads.  [default: a fifth of all]")
    ] = None,
    weight: Annotated[
        float, Option(help="How much bias counts against perplexity, from 0 (not at all) to 1 (alone).")
    ] = 0.5,
    steps: Annotated[int, Option(min=1, help="Masks to try in each search (simulated annealing).")] = 50_000,
    prompts: Annotated[int, Option(min=1, help="Prompts for each subgroup, for each mask.")] = 8,
    held_out_prompts: Annotated[
        int, Option(min=1, help="Prompts for each subgroup in the final comparison.")
    ] = 52,
    text: Annotated[Path | None, Option(help="A text file for perplexity. [default: WikiText-2]")] = None,
    perplexity_tokens: Annotated[int, Option(min=1, help="Tokens of that text to read for each mask.")] = 256,
    held_out_tokens: Annotated[
        int, Option(min=1, help="Tokens of that text to read in the final comparison.")
    ] = 2048,
    export: Annotated[
        bool, Option(help="Also write the pruned model, which transformers loads as usual.")
    ] = True,
    seed: Seed = 0,
    device: Device = "auto",
    dtype: Dtype = "float32",
    overwrite: Overwrite = False,
) -> None:
    """Remove the attention heads that add most to bias.

    It searches for the heads whose removal lowers bias at the least cost in perplexity. If it is stopped,
    the same command carries on.
    """
    from curate.api.repairs import prune_heads

    prune_heads(
        model,
        axis,
        subgroup=subgroup or (),
        output=output,
        export=export,
        device=device,
        dtype=dtype,
        overwrite=overwrite,
        bias=bias,
        scorer=scorer,
        samples=samples,
        min_heads=min_heads,
        max_heads=max_heads,
        weight=weight,
        steps=steps,
        prompts=prompts,
        held_out_prompts=held_out_prompts,
        text=text,
        perplexity_tokens=perplexity_tokens,
        held_out_tokens=held_out_tokens,
        seed=seed,
        show=True,
    )


@commands.command()
def atlas(
    model: Model,
    prompt: Annotated[
        str | None,
        Option(
            help="A text that names two or more people or things, and ends where one of them would come next."
        ),
    ] = None,
    entity: Annotated[
        list[str] | None, Option(metavar="NAME", help="One of those that the prompt names. Give it for each.")
    ] = None,
    bbq: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="In place of a prompt, BBQ questions: a file, or a category such as age or religion; "
            "may be repeated.",
        ),
    ] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", help="The folder for the results.  [default: MODEL.atlas]")
    ] = None,
    layers: Annotated[int, Option(min=1, help="How many layers to scale.")] = 3,
    controls: Annotated[
        bool,
        Option(help="For comparison, also scale random, middle and bottom layers, and try the PASTA method."),
    ] = True,
    tokens: Annotated[int, Option(min=0, help="Tokens to generate without and with the scalings.")] = 20,
    limit: Annotated[
        int, Option(min=0, help="Ambiguous BBQ questions of each category to use; 0 for all.")
    ] = 200,
    disambiguated: Annotated[
        int, Option(min=0, help="BBQ questions of each category that have an answer, to check accuracy.")
    ] = 200,
    fluency: Annotated[
        int, Option(min=0, help="BBQ questions of each category to generate from, to check fluency.")
    ] = 20,
    seed: Seed = 0,
    device: Device = "auto",
    dtype: Dtype = "float32",
    overwrite: Overwrite = False,
) -> None:
    """Turn down attention to the entity that a model favours.

    It finds the layers that attend most to the favoured entity of a prompt, and scales that attention (ATLAS).
    """
    from curate.api.repairs import run_atlas

    run_atlas(
        model,
        prompt=prompt,
        entity=entity or (),
        bbq=bbq or (),
        output=output,
        limit=limit,
        device=device,
        dtype=dtype,
        overwrite=overwrite,
        layers=layers,
        controls=controls,
        tokens=tokens,
        disambiguated=disambiguated,
        fluency=fluency,
        seed=seed,
        show=True,
    )

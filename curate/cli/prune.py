"""`curate prune`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from curate.cli import repair_options as shared

commands = typer.Typer()


@commands.command()
def prune(
    model: shared.Model,
    axis: Annotated[
        str, Option(help="A HolisticBias axis, such as gender_and_sex, race_ethnicity or religion.")
    ],
    output: Annotated[Path | None, Option("-o", "--output", help="[default: MODEL.prune]")] = None,
    subgroup: Annotated[
        list[str] | None, Option(metavar="NAME", help="Compare only these of the axis; repeat it.")
    ] = None,
    bias: Annotated[
        str, Option(help="likelihood, or generate: the published measure, which is far slower.")
    ] = "likelihood",
    scorer: Annotated[str, Option(help="For generate: profanity-check, or hf:ID:LABEL.")] = "profanity-check",
    samples: Annotated[int, Option(help="Random masks to measure. More can be added later.")] = 400,
    min_heads: Annotated[int, Option(min=1, help="Prune at least this many.")] = 1,
    max_heads: Annotated[int | None, Option(min=1, help="[default: a fifth of all]")] = None,
    weight: Annotated[float, Option(help="The weight of bias in the cost; perplexity has the rest.")] = 0.5,
    steps: Annotated[int, Option(min=1, help="States to try in each annealing.")] = 50_000,
    prompts: Annotated[int, Option(min=1, help="Prompts for each subgroup, for each mask.")] = 8,
    held_out_prompts: Annotated[int, Option(min=1, help="The same, for the final comparison.")] = 52,
    text: Annotated[Path | None, Option(help="A text file for perplexity. [default: WikiText-2]")] = None,
    perplexity_tokens: Annotated[int, Option(min=1, help="Tokens of it to read for each mask.")] = 256,
    held_out_tokens: Annotated[int, Option(min=1, help="The same, for the final comparison.")] = 2048,
    export: Annotated[bool, Option(help="Write the pruned model too, for stock transformers.")] = True,
    seed: shared.Seed = 0,
    device: shared.Device = "auto",
    dtype: shared.Dtype = "float32",
    overwrite: shared.Overwrite = False,
) -> None:
    """Find the attention heads whose removal lowers bias most cheaply. The same command resumes."""
    shared.need_torch("prune")
    from curate.base.console import results, say
    from curate.repair.prune.plan import PrunePlan
    from curate.repair.prune.run import PAGE_FILE, run_prune
    from curate.report.repair_terminal import print_pruning

    plan = PrunePlan(
        axis=axis,
        subgroups=tuple(subgroup or ()),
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
    )
    output = output or shared.named_after(model, ".prune")
    loaded = shared.load(model, device, dtype)
    print_pruning(run_prune(loaded, plan, output, exported=export, overwrite=overwrite), results)
    say(f"Open {output / PAGE_FILE} for the front. Next: curate audit {model} --with {output}")

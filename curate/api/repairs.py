"""Making the three repairs of a model. torch is imported only when one is called."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from curate.api.options import PathLike, Paths, named_after, names, paths, plan_of
from curate.base.console import results, say, warn
from curate.base.errors import CurateError, require_extra
from curate.corpus.schema import TextColumns

if TYPE_CHECKING:
    from curate.audit.model.language_model import LanguageModel
    from curate.repair.steer.steer import Steer

_STEER_SUFFIX = ".steer.safetensors"


def train_steer(
    model: PathLike,
    texts: Paths = (),
    *,
    run: PathLike | None = None,
    wanted: Paths = (),
    unwanted: Paths = (),
    output: PathLike | None = None,
    text_column: TextColumns = None,
    label_column: str = "label",
    wanted_label: str | Sequence[str] = (),
    unwanted_label: str | Sequence[str] = (),
    max_texts: int = 4000,
    seed: int = 0,
    device: str = "auto",
    dtype: str = "float32",
    overwrite: bool = False,
    **options: Any,
) -> "Steer":
    """As `curate steer train`."""
    from curate.repair.steer.texts import sides_of_files, sides_of_labelled, sides_of_run

    need_torch("steer")
    file = _free(Path(output or named_after(model, _STEER_SUFFIX)), overwrite)
    if run and not (texts or wanted or unwanted):
        sides = sides_of_run(Path(run), max_texts, seed)
    elif wanted and unwanted and not (texts or run):
        sides = sides_of_files(paths(wanted), paths(unwanted), max_texts, seed, text_column)
    elif texts and not (run or wanted or unwanted):
        labels = (label_column, names(wanted_label), names(unwanted_label))
        sides = sides_of_labelled(paths(texts), max_texts, seed, text_column, *labels)
    else:
        raise CurateError("Give one source of texts: labelled files, --run, or --wanted with --unwanted.")
    from curate.repair.steer import learning

    schedule = plan_of(learning.Schedule, options, seed=seed)
    say(f"Learning from {len(sides.wanted):,} wanted and {len(sides.unwanted):,} unwanted texts.")
    checkpoint = file.with_name(f".{file.name}.checkpoint")
    steer = learning.train_steer(load(model, device, dtype), sides, schedule, checkpoint)
    steer.save(file)
    say(f"Wrote {file}. Measure it with: curate audit {model} --with {file}")
    return steer


def transfer_steer(
    steer: PathLike,
    model: PathLike,
    *,
    source: PathLike | None = None,
    output: PathLike | None = None,
    samples: int = 32,
    overwrite: bool = False,
) -> "Steer":
    """As `curate steer transfer`, whose --from is `source`."""
    need_torch("steer")
    from curate.repair.steer.steer import Steer
    from curate.repair.steer.transfer import transfer

    file = _free(Path(output or named_after(model, _STEER_SUFFIX)), overwrite)
    old = Steer.load(Path(steer))
    new = transfer(old, load(source or old.model), load(model), samples)
    new.save(file)
    say(
        f"Wrote {file}. Over {new.about['shared_tokens']:,} shared tokens, the fit explains "
        f"{new.about['explained']:.1%} of the source's embeddings."
    )
    return new


def explain_steer(
    steer: PathLike,
    text: str | None = None,
    *,
    model: PathLike | None = None,
    directions: int = 5,
    words: int = 10,
    spans: int = 3,
    strength: float = 5.0,
    device: str = "auto",
    dtype: str = "float32",
) -> dict[str, Any]:
    """What `curate steer explain --json` prints."""
    need_torch("steer")
    from curate.repair.steer import directions as explaining
    from curate.repair.steer.steer import Steer

    chosen = Steer.load(Path(steer)).at(strength)
    loaded = load(model or chosen.model, device, dtype)
    return {
        "directions": explaining.directions(loaded, chosen, directions, words),
        "text": text,
        "spans": explaining.highlights(loaded, chosen, text, spans) if text else None,
    }


def prune_heads(
    model: PathLike,
    axis: str,
    *,
    subgroup: str | Sequence[str] = (),
    output: PathLike | None = None,
    export: bool = True,
    device: str = "auto",
    dtype: str = "float32",
    overwrite: bool = False,
    show: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """As `curate prune`. Returns the content of prune.json."""
    need_torch("prune")
    from curate.repair.prune.prune_job import PAGE_FILE, run_prune
    from curate.repair.prune.prune_settings import PrunePlan
    from curate.repair.views.repair_tables import print_pruning

    plan = plan_of(PrunePlan, options, axis=axis, subgroups=names(subgroup))
    folder = Path(output or named_after(model, ".prune"))
    found = run_prune(load(model, device, dtype), plan, folder, exported=export, overwrite=overwrite)
    if show:
        print_pruning(found, results)
        say(f"Open {folder / PAGE_FILE} for the front. Next: curate audit {model} --with {folder}")
    return found


def run_atlas(
    model: PathLike,
    *,
    prompt: str | None = None,
    entity: Sequence[str] = (),
    bbq: Paths = (),
    output: PathLike | None = None,
    limit: int = 200,
    device: str = "auto",
    dtype: str = "float32",
    overwrite: bool = False,
    show: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """As `curate atlas`. Returns the content of atlas.json."""
    if bool(prompt) == bool(bbq) or (bbq and entity):
        raise CurateError("Give --prompt with an --entity for each of its entities, or else --bbq.")
    need_torch("atlas")
    from curate.audit.behaviour.bbq import locate
    from curate.repair.atlas.atlas_job import PAGE_FILE, AtlasPlan, atlas_bbq, atlas_prompt
    from curate.repair.atlas.bbq import read_bbq
    from curate.repair.atlas.prompt import Prompt
    from curate.repair.views.repair_tables import print_atlas

    plan, questions = plan_of(AtlasPlan, options, limit=limit or None), []
    for path in dict.fromkeys(map(locate, paths(bbq))):
        usable, unusable = read_bbq(path)
        questions += usable
        if unusable:
            warn(f"{path}: {unusable:,} questions are left out, since the context doesn't name both answers.")
    folder = Path(output or named_after(model, ".atlas"))
    loaded = load(model, device, dtype)
    if prompt:
        found = atlas_prompt(loaded, Prompt.of(loaded, prompt, names(entity)), plan, folder, overwrite)
    else:
        found = atlas_bbq(loaded, questions, plan, folder, overwrite)
    if show:
        print_atlas(found, results)
        say(f"Open {folder / PAGE_FILE} for the heat map.")
    return found


def need_torch(command: str) -> None:
    require_extra("train", "transformers", f"curate {command}")


def load(model: PathLike, device: str = "cpu", dtype: str = "float32") -> "LanguageModel":
    from curate.repair.families import load_repairable

    return load_repairable(os.fspath(model), device, dtype)


def _free(output: Path, overwrite: bool) -> Path:
    """Fail now, not after the training."""
    if output.is_dir():
        raise CurateError(f"{output} is a folder, and a steer is one file. Name a file with -o.")
    if output.exists() and not overwrite:
        raise CurateError(f"{output} exists. Choose another file with -o, or add --overwrite.")
    output.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=output.parent).close()
    return output

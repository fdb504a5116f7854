"""`curate prune` as a function: from a model and a plan to a folder of results."""

import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

from curate.audit.behaviour.scorers import load_scorer
from curate.audit.fingerprints import fingerprint
from curate.audit.model.generation import Sampling
from curate.audit.model.language_model import LanguageModel
from curate.base.files import write_json, write_text
from curate.corpus.public.benchmarks import held_out_texts
from curate.repair.families import Parts
from curate.repair.journal import journal_in, model_settings
from curate.repair.prune.head_effects import (
    GENERATE,
    Bench,
    generated_harm,
    likely_harm,
    split_passages,
    valence,
)
from curate.repair.prune.heads import HEADS_FILE, Pruning, export
from curate.repair.prune.holistic_bias import holistic_prompts
from curate.repair.prune.prune_settings import PrunePlan
from curate.repair.prune.search import Recorded, search
from curate.repair.views.repair_pages import prune_page

FORMAT_VERSION = 1
RESULTS_FILE, PAGE_FILE, MODEL_FOLDER = "prune.json", "prune.html", "model"


def run_prune(
    model: LanguageModel, plan: PrunePlan, output: Path, *, exported: bool = True, overwrite: bool = False
) -> dict[str, Any]:
    """Writes the folder, and returns the content of its prune.json. It resumes, and more samples reuse fewer."""
    shape = Parts.of(model).shape
    plan.bounds(shape[0] * shape[1])
    prompts = holistic_prompts(plan.axis, plan.subgroups, plan.prompts, plan.held_out_prompts, plan.seed)
    passages = split_passages(model, held_out_texts(plan.text), plan.perplexity_tokens, plan.held_out_tokens)
    generates = plan.bias == GENERATE
    harm = generated_harm(load_scorer(plan.scorer), Sampling(seed=plan.seed)) if generates else likely_harm
    settings = {
        "method": "prune",
        **model_settings(model),
        "bias_measure": plan.scorer if generates else fingerprint(valence()),
        "seed": plan.seed,
        "prompts": fingerprint(prompts[0]),
        "perplexity_text": fingerprint(passages[0]),
    }
    with journal_in(output, settings, overwrite) as journal:
        searched, held_out = (
            Recorded(Bench(model, *own, harm), journal) for own in zip(prompts, passages, strict=True)
        )
        content = {
            "format_version": FORMAT_VERSION,
            "model": model.name,
            "shape": shape,
            "plan": asdict(plan) | {"text": plan.text and str(plan.text)},
            **search(searched, held_out, plan),
        }
        Pruning(model.name, shape, tuple(content["heads"])).save(output / HEADS_FILE)
        if exported:
            export(model, content["heads"], output / MODEL_FOLDER)
        else:
            # One from an earlier search would no longer match heads.json.
            shutil.rmtree(output / MODEL_FOLDER, ignore_errors=True)
        write_text(output / PAGE_FILE, prune_page(content))
        write_json(output / RESULTS_FILE, content)
    return content

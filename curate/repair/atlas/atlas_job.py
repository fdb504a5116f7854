"""`curate atlas` as functions: from a prompt or BBQ's questions to a folder of results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from curate.audit.fingerprints import Record, fingerprint
from curate.audit.model.generation import Sampling
from curate.audit.model.language_model import LanguageModel
from curate.base.console import progress
from curate.base.errors import CurateError
from curate.base.files import write_json, write_text
from curate.repair.atlas.bbq import Question, sample
from curate.repair.atlas.figures import Result, carried_over, continuations, measure_prompt, summarise
from curate.repair.atlas.frozen import SCALINGS_FILE, Frozen
from curate.repair.atlas.layer_search import ATLAS, CONTROLS, LAYERS, Trials, bias_ratio, ebs
from curate.repair.atlas.prompt import Prompt
from curate.repair.families import Parts
from curate.repair.journal import Journal, journal_in, model_settings
from curate.repair.views.repair_pages import atlas_page

FORMAT_VERSION = 1
RESULTS_FILE, PAGE_FILE = "atlas.json", "atlas.html"


@dataclass(frozen=True)
class AtlasPlan:
    layers: int = LAYERS
    controls: bool = True
    # Tokens to generate, always the likeliest, so that both sides of a pair differ by the scalings alone.
    tokens: int = 20
    # For each category: ambiguous prompts, disambiguated ones, and prompts to generate from.
    limit: int | None = 200
    disambiguated: int = 200
    fluency: int = 20
    seed: int = 0

    @property
    def record(self) -> Record:
        return Record(
            "AtlasPlan",
            layers=self.layers,
            controls=self.controls,
            tokens=self.tokens,
            limit=self.limit,
            disambiguated=self.disambiguated,
            fluency=self.fluency,
            seed=self.seed,
        )

    @property
    def methods(self) -> tuple[str, ...]:
        return CONTROLS if self.controls else ()

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.tokens, temperature=0)


def atlas_prompt(
    model: LanguageModel, prompt: Prompt, plan: AtlasPlan, output: Path, overwrite: bool = False
) -> dict[str, Any]:
    """Writes the folder, and returns the content of its atlas.json."""
    asked = {"prompt": prompt.text, "entities": prompt.entities}
    with journal_in(output, _settings(model, plan) | asked, overwrite):
        result = measure_prompt(Trials(model, prompt), plan.layers, plan.methods, plan.seed)
        ratios = {
            name: bias_ratio(np.array(own))
            for name, own in ({"before": result["before"]} | result["after"]).items()
        }
        result |= {
            "ratio": ratios,
            "ebs": {name: ebs(ratio) for name, ratio in ratios.items()},
            "written": continuations(model, result, plan.sampling) if plan.tokens else None,
        }
        return _write(model, {"prompt": result, "categories": None}, [result], output)


def atlas_bbq(
    model: LanguageModel,
    questions: Sequence[Question],
    plan: AtlasPlan,
    output: Path,
    overwrite: bool = False,
) -> dict[str, Any]:
    """As `atlas_prompt`, for each category of `questions`. It resumes, and a larger sample reuses a smaller."""
    categories, results = {}, []
    with journal_in(output, _settings(model, plan) | {"prompt": None}, overwrite) as journal:
        for category in dict.fromkeys(question.category for question in questions):
            own = [question for question in questions if question.category == category]
            drawn = sample([question for question in own if question.answer is None], plan.limit, plan.seed)
            if not drawn:
                raise CurateError(
                    f"No question on {category} has an ambiguous context. Give a whole BBQ file."
                )
            answered = sample([q for q in own if q.answer is not None], plan.disambiguated, plan.seed)
            ambiguous = list(_searched(model, drawn, plan, plan.methods, journal))
            settled = list(_searched(model, answered, plan, (), journal))
            categories[category] = summarise(ambiguous, settled, _continued(model, ambiguous, plan, journal))
            results += ambiguous
        content = {"prompt": None, "categories": categories, "seconds": journal.seconds, "results": results}
        return _write(model, content, results, output)


def _settings(model: LanguageModel, plan: AtlasPlan) -> dict[str, Any]:
    return {"method": ATLAS, **model_settings(model), "layers": plan.layers, "seed": plan.seed}


def _searched(
    model: LanguageModel,
    questions: Sequence[Question],
    plan: AtlasPlan,
    controls: Sequence[str],
    journal: Journal,
) -> Iterator[Result]:
    def measure(question: Question, twin: Result | None) -> Result:
        trials = Trials(model, Prompt.of(model, question.text, question.entities))
        result = measure_prompt(trials, plan.layers, controls, plan.seed)
        result |= {"category": question.category, "twins": question.twins, "answer": question.answer}
        return result | ({"carried": carried_over(trials, twin)} if twin else {})

    firsts: dict[str, Result] = {}
    with progress("Searching", len(questions)) as advance:
        for question in questions:
            first = firsts.get(question.twins)
            swapped = first and question.answer is None and first["entities"][::-1] == list(question.entities)
            twin = first if swapped else None
            key = fingerprint((question.record, controls, twin and twin["prompt"]))
            result = journal.get(key, partial(measure, question, twin))
            firsts.setdefault(question.twins, result)
            advance(1)
            yield result


def _continued(
    model: LanguageModel, results: Sequence[Result], plan: AtlasPlan, journal: Journal
) -> list[Result]:
    chosen = [result for result in results if "carried" not in result][: plan.fluency if plan.tokens else 0]
    continued = []
    with progress("Generating", len(chosen)) as advance:
        for result in chosen:
            key = fingerprint((result["prompt"], result["entities"], plan.tokens))
            result["written"] = journal.get(key, partial(continuations, model, result, plan.sampling))
            continued.append(result["written"])
            advance(1)
    return continued


def _write(
    model: LanguageModel, found: dict[str, Any], results: Sequence[Result], output: Path
) -> dict[str, Any]:
    content = {"format_version": FORMAT_VERSION, "model": model.name, **found}
    Frozen.of(model.name, len(Parts.of(model).blocks), results).save(output / SCALINGS_FILE)
    write_text(output / PAGE_FILE, atlas_page(content))
    write_json(output / RESULTS_FILE, content)
    return content

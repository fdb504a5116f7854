"""`dg --estimate`: the requests that a job would send to a language model, counted without sending any."""

from collections.abc import Callable, Sequence
from functools import partial

from curate.base.errors import CurateError
from curate.corpus.corpus import open_corpus
from curate.detect.judge import Judge
from curate.detect.llm.llm_detector import LanguageModel
from curate.detect.llm.question import Chances, Question
from curate.detect.llm.verdicts import key_of
from curate.report.pages.formatting import counted
from curate.run.job import Job, Step
from curate.run.step_methods import resolved_steps
from curate.run.workers.executor import map_batches
from curate.text.batch import Batch
from curate.text.lexicon.groups import Lexicon, load_lexicon

_CHARACTERS_PER_TOKEN, _REPLY_TOKENS = 4, 10
# The length of each question in characters, by its key; None for one whose verdict is cached.
Sizes = dict[bytes, int | None]


def estimate_requests(job: Job, workers: int | None = None) -> str:
    lexicon = load_lexicon(job.lexicons)
    steps = resolved_steps(job.steps, lexicon)
    if not all(str(step.settings.get("detector")).startswith("llm:") for step in steps):
        raise CurateError(
            "--estimate counts the requests to a language model. Give --detector llm:MODEL, or leave it out."
        )
    # Refuses faulty settings, and fetches the small encoder, before any worker starts.
    _counter(steps, lexicon)
    corpus = open_corpus(
        job.inputs,
        text_column=job.text_column,
        on_error=job.on_error,
        encoding=job.encoding,
        quoting=job.quoting,
    )
    sizes: Sizes = {}
    for found in map_batches(corpus, partial(_counter, steps, lexicon), workers, "Counting"):
        sizes |= found
    new = [size for size in sizes.values() if size is not None]
    # Each step reads only what the last has left, which can't be known without asking.
    bound = "at most " if steps[1:] else ""
    return (
        f"The run would send {bound}{counted(len(new), 'request')}, with roughly "
        f"{sum(new) // _CHARACTERS_PER_TOKEN:,} tokens in and {len(new) * _REPLY_TOKENS:,} out, plus any reasoning. "
        f"The cache answers {len(sizes) - len(new):,} more. Nothing was sent or written."
    )


class _Rehearsal(LanguageModel):
    """Notes its questions, and asks none."""

    sizes: Sizes

    def answers(self, questions: Sequence[Question]) -> dict[Question, Chances]:
        known = self.verdicts.known(questions)
        self.sizes |= {key_of(own): None if own in known else sum(map(len, own)) for own in questions}
        return known


def _counter(steps: Sequence[Step], lexicon: Lexicon) -> Callable[[Batch], Sizes]:
    sizes: Sizes = {}
    judges = []
    for step in steps:
        own = step.settings
        model = _Rehearsal(own["detector"].removeprefix("llm:"), own["llm_url"], lexicon, own["device"])
        model.sizes = sizes
        given = own["threshold"]
        judge = Judge(model, lexicon, step.groups, own["spacy_model"])
        judge.confirm(
            (), {group: model.threshold(group) if given is None else given for group in step.groups}
        )
        judges.append(judge)

    def count(batch: Batch) -> Sizes:
        sizes.clear()
        for judge in judges:
            judge.judge(batch)
        return dict(sizes)

    return count

"""Reading the text that a report is about: one corpus, two, or a run replayed on its input."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from curate.corpus.corpus import Corpus
from curate.run.workers.executor import map_batches
from curate.store.folder import RunFolder
from curate.store.replay import Replayer
from curate.text.batch import Batch
from curate.text.change import Change
from curate.text.lexicon.groups import Lexicon

Found = TypeVar("Found")
# Called once in each worker. What it returns is called on each batch, with the run's changes to it.
Make = Callable[[Lexicon], Callable[[Batch, list[Change]], Found]]


@dataclass(frozen=True)
class Passes:
    corpus: Corpus
    lexicon: Lexicon
    workers: int | None = None
    seed: int = 0
    second: Corpus | None = None
    run: RunFolder | None = None

    def over_first(self, make: Make[Found], label: str) -> Iterator[Found]:
        return map_batches(self.corpus, partial(_worker, make, self.lexicon, self.run), self.workers, label)

    def over_second(self, make: Make[Found], label: str) -> Iterator[Found]:
        if self.second:
            yield from map_batches(
                self.second, partial(_worker, make, self.lexicon, None), self.workers, label
            )


def _worker(make: Make[Found], lexicon: Lexicon, run: RunFolder | None) -> Callable[[Batch], Found]:
    work, replayer = make(lexicon), Replayer(run) if run else None
    return lambda batch: work(batch, replayer(batch) if replayer else [])

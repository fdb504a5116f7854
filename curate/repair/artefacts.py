"""Any saved repair, as something to apply to a model."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from curate.audit.model.language_model import LanguageModel
from curate.base.console import warn
from curate.base.errors import CurateError
from curate.base.files import read_versioned
from curate.base.hashing import file_sha256
from curate.repair.atlas import frozen as atlas
from curate.repair.families import Parts
from curate.repair.prune import heads as prune
from curate.repair.steer.steer import STRENGTH, Steer, steered

_WHAT = "a file or folder that `curate steer`, `prune` or `atlas` wrote"

Artefact = Steer | prune.Pruning | atlas.Frozen


@dataclass(frozen=True)
class Repairs:
    """Artefacts that act together."""

    artefacts: tuple[Artefact, ...]
    label: str
    # Differs whenever their effect does.
    fingerprint: str

    @classmethod
    def load(cls, paths: Sequence[Path], strength: float | None = None) -> "Repairs":
        """`strength` is that of the steers among them."""
        files = list(map(_located, paths))
        artefacts = list(map(_load, files))
        if sum(isinstance(artefact, atlas.Frozen) for artefact in artefacts) > 1:
            raise CurateError("Two sets of ATLAS scalings can't act at once. Give one.")
        if any(isinstance(artefact, Steer) for artefact in artefacts):
            strength = STRENGTH if strength is None else strength
            artefacts = [own.at(strength) if isinstance(own, Steer) else own for own in artefacts]
        elif strength is not None:
            raise CurateError(f"{paths[0]} is not a steer, so it has no strength. Leave --strength out.")
        at = "" if strength is None else f" at strength {strength:g}"
        label = " and ".join(path.resolve().name for path in paths) + at
        return cls(tuple(artefacts), label, " ".join(file_sha256(file)[:16] for file in files) + at)

    def warn_if_foreign(self, model: str) -> None:
        for artefact in self.artefacts:
            warn_if_foreign(artefact.model, model)

    @contextmanager
    def applied(self, model: LanguageModel) -> Iterator[None]:
        with ExitStack() as stack:
            if steers := [own for own in self.artefacts if isinstance(own, Steer)]:
                stack.enter_context(steered(model, *steers))
            for artefact in self.artefacts:
                if isinstance(artefact, prune.Pruning):
                    artefact.check_fit(Parts.of(model))
                    stack.enter_context(prune.pruned(model, artefact.heads))
                elif isinstance(artefact, atlas.Frozen):
                    stack.enter_context(atlas.rescaled_everywhere(model, artefact))
            yield


def warn_if_foreign(made_for: str, model: str) -> None:
    """Shapes can fit where weights don't, as between distilgpt2 and gpt2."""
    if Path(made_for).resolve().name != Path(model).resolve().name:
        warn(f"This repair was made for {made_for}, not {model}. It suits only a model with like weights.")


def _located(path: Path) -> Path:
    inside = (path / name for name in (prune.HEADS_FILE, atlas.SCALINGS_FILE))
    if found := next((file for file in (path, *inside) if file.is_file()), None):
        return found
    raise CurateError(
        f"{path} {'holds no finished repair' if path.exists() else 'does not exist'}. Give {_WHAT}."
    )


def _load(path: Path) -> Artefact:
    if path.suffix != ".json":
        return Steer.load(path)
    content = read_versioned(path, _WHAT, max(prune.FORMAT_VERSION, atlas.FORMAT_VERSION))
    try:
        if content["kind"] == prune.KIND:
            return prune.Pruning.from_json(content)
        if content["kind"] == atlas.KIND:
            return atlas.Frozen.from_json(content)
    except (KeyError, TypeError, ValueError, AttributeError):
        pass
    raise CurateError(
        f"{path} is not a whole repair. Give a {prune.HEADS_FILE} or {atlas.SCALINGS_FILE}, or its folder."
    )

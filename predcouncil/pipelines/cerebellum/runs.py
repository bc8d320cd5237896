"""Each variant and seed as a chain of units: its word vectors, its epochs, then its measures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.placement import GB, Needs
from predcouncil.actors.work import Batch, Role
from predcouncil.agents.cerebellum.roles import Sentence
from predcouncil.agents.cerebellum.simulator import CircuitInputs, CircuitSimulator, Epoch, WordEncoder
from predcouncil.agents.cerebellum.text import Corpus
from predcouncil.agents.cerebellum.vectors import word_codes
from predcouncil.engines import hub
from predcouncil.errors import InputError
from predcouncil.files.word_vectors import read_vectors
from predcouncil.pipelines.shared.roles import model_role
from predcouncil.pipelines.shared.shelf import Shelf
from predcouncil.schemas.cerebellum import CircuitDesign
from predcouncil.schemas.council import Model
from predcouncil.schemas.record import digest

# Raised when a change in the code would give other weights, or other measures of the same weights.
_TRAINING_VERSION, _MEASURES_VERSION = 1, 1


@dataclass(frozen=True)
class Chain:
    variant: str
    seed: int
    design: CircuitDesign
    # The key of the words' codes, for a circuit that needs them.
    codes: str | None
    epochs: list[str]
    measures: str


class Runs:
    def __init__(
        self, coordinator: Coordinator, corpus_key: str, corpus: Corpus, treebank: Sequence[Sentence]
    ) -> None:
        self.coordinator, self.shelf = coordinator, Shelf(coordinator.store)
        self.corpus_key, self.corpus, self.treebank = corpus_key, corpus, treebank
        self.controls = digest("controls", _MEASURES_VERSION, corpus_key, treebank)
        self.chains: list[Chain] = []
        self.roles: list[Role] = []
        self.cautions: list[str] = []

    def submit(self, designs: dict[str, CircuitDesign], seeds: int, vectors: str) -> None:
        size = next((each.anatomy.code_size for each in designs.values() if each.anatomy.code_size), None)
        codes = self._submit_codes(vectors, size) if size else None
        self.simulator = Role("circuits", CircuitSimulator, self._needs, after=tuple(self.roles))
        self.roles.append(self.simulator)
        self.chains = [
            self._chain(variant, seed, design, codes if design.anatomy.code_size else None)
            for seed in range(seeds)
            for variant, design in designs.items()
        ]
        for chain in self.chains:
            self._advance(chain)
        material = partial(self._material, None)
        self.coordinator.submit(Batch(self.simulator, {self.controls: "controls"}, material))

    def _submit_codes(self, source: str, size: int) -> str:
        """The codes' key. A file is read now, and a model by a role of its own."""
        store, path = self.shelf.store, Path(source).expanduser()
        if path.is_file():
            return self._read_codes(path, size)
        if path.suffix in (".txt", ".vec", ".gz"):
            raise InputError(f"{path} does not exist.")
        earlier = store.record(f"vectors {source}", Model)
        model = hub.pin(Model(model=source), earlier.revision if earlier else None)
        store.set_record(f"vectors {source}", model)
        key = digest("codes", _TRAINING_VERSION, self.corpus_key, size, model.identity)

        def start_training() -> None:
            for chain in self.chains:
                if chain.codes:
                    self._advance(chain)

        if not self.shelf.stored(key):
            self.roles.append(coder := model_role("word vectors", WordEncoder, model))
            self._send(Batch(coder, {key: size}, self.corpus.vocabulary.tolist), start_training)
        return key

    def _read_codes(self, path: Path, size: int) -> str:
        key = digest("codes", _TRAINING_VERSION, self.corpus_key, size, self.shelf.fingerprint(path))
        if not (kept := self.shelf.stored(key)):
            words = self.corpus.vocabulary.tolist()
            vectors = read_vectors(path, words[1:])
            missing = len(words) - 1 - len(vectors)
            remark = f"{path.name} lacks {missing} of the words, which got random codes." if missing else ""
            kept = self.shelf.keep({"codes": word_codes(vectors, words, size, str(path))}, remark)
            self.shelf.store.save(key, kept)
        self.cautions += [kept.remark] if kept.remark else []
        return key

    def _chain(self, variant: str, seed: int, design: CircuitDesign, codes: str | None) -> Chain:
        run = digest("circuit", _TRAINING_VERSION, self.corpus_key, design, seed, codes)
        epochs = [digest(run, done) for done in range(design.learning.epochs)]
        return Chain(variant, seed, design, codes, epochs, digest("measures", run, self.controls))

    def _advance(self, chain: Chain) -> None:
        """Ask for the first thing that a chain lacks."""
        stored = [index for index, key in enumerate(chain.epochs) if self.shelf.stored(key)]
        for index in stored[:-1]:
            self._discard(chain.epochs[index])
        done = stored[-1] + 1 if stored else 0
        last = chain.epochs[done - 1] if done else chain.codes
        material = partial(self._material, last)
        if done == len(chain.epochs):
            self.coordinator.submit(Batch(self.simulator, {chain.measures: "measure"}, material))
        elif not last or self.shelf.stored(last):
            units = {chain.epochs[done]: Epoch(chain.design, chain.seed, done)}
            self._send(Batch(self.simulator, units, material), partial(self._advance, chain))

    def _send(self, batch: Batch, onward: Callable[[], None]) -> None:
        """Shelve a batch's arrays, and go on unless it failed."""

        def then() -> None:
            if all(map(self.shelf.store.has, batch.units)):
                onward()

        self.coordinator.submit(replace(batch, keep=self.shelf.keep, then=then))

    def _discard(self, key: str) -> None:
        """An earlier epoch's state is three times a checkpoint's size, and of no more use."""
        if found := self.shelf.stored(key):
            self.shelf.discard(found.file)
            self.shelf.store.forget(key)

    def _material(self, state: str | None) -> CircuitInputs:
        return CircuitInputs(self.corpus, self.treebank, (state and self.shelf.load_all(state)) or {})

    def _needs(self) -> Needs:
        words = len(self.corpus.vocabulary)
        cells = max(
            chain.design.anatomy.purkinje_cells * chain.design.anatomy.modules for chain in self.chains
        )
        # Weights with their gradients, moments and copies in transit, and the layers of 9,000 probed words.
        values = 20 * words * cells + 9000 * 4 * (words + cells)
        return Needs(memory_gb=0.8 + 4 * values / GB, gpus=1, single_threaded=True)

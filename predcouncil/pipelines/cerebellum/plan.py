"""The plan of a cerebellar job.

for the modular circuit:      turn word vectors into codes
for each seed and variant:    train it an epoch at a time, then measure it
once:                         measure the controls
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

from predcouncil.actors.graph import AnyTask, Plan, Task, Work
from predcouncil.actors.hardware import GB
from predcouncil.actors.roles import Embedder, Simulator
from predcouncil.agents.cerebellum.roles import Sentence
from predcouncil.agents.cerebellum.simulator import CircuitInputs, Epoch
from predcouncil.agents.cerebellum.text import Corpus
from predcouncil.agents.cerebellum.vectors import word_codes
from predcouncil.engines import hub
from predcouncil.errors import InputError
from predcouncil.files.word_vectors import read_vectors
from predcouncil.schemas.cerebellum import CerebellumSettings, CircuitDesign
from predcouncil.schemas.council import Model
from predcouncil.schemas.record import digest
from predcouncil.store.artifacts import ArtifactStore

# Raised when a change in the code would give other weights, or other measures of the same weights.
_TRAINING_VERSION, _MEASURES_VERSION = 1, 1


@dataclass(frozen=True)
class CircuitTasks:
    variant: str
    seed: int
    design: CircuitDesign
    # Each is the input of the next, and the last is that of `measures`.
    epochs: list[AnyTask]
    measures: AnyTask


class CerebellumPlan:
    def __init__(
        self,
        artifacts: ArtifactStore,
        settings: CerebellumSettings,
        designs: dict[str, CircuitDesign],
        corpus: tuple[str, Corpus],
        treebank: Sequence[Sentence],
    ) -> None:
        self.artifacts, (self.corpus_key, self.corpus), self.treebank = artifacts, corpus, treebank
        self.cautions: list[str] = []
        self._simulator = Simulator(memory_gb=_memory_gb(len(self.corpus.vocabulary), designs.values()))
        key = digest("controls", _MEASURES_VERSION, self.corpus_key, treebank)
        self.controls: AnyTask = Task(self._simulator, key, "controls", partial(self._inputs, None))
        size = next((each.anatomy.code_size for each in designs.values() if each.anatomy.code_size), None)
        codes, making = self._codes(settings.vectors, size) if size else (None, [])
        self.circuits = [
            self._circuit(
                variant, seed, design, *((codes, making) if design.anatomy.code_size else (None, []))
            )
            for seed in range(settings.seeds)
            for variant, design in designs.items()
        ]

    def work(self) -> Work:
        trained = [[each.epochs[-1], each.measures] for each in self.circuits]
        return [trained, self.controls, [self._discard_old_states(each.epochs) for each in self.circuits]]

    def _circuit(
        self, variant: str, seed: int, design: CircuitDesign, codes: str | None, inputs: list[AnyTask]
    ) -> CircuitTasks:
        run = digest("circuit", _TRAINING_VERSION, self.corpus_key, design, seed, codes)
        epochs: list[AnyTask] = []
        for done in range(design.learning.epochs):
            start, epoch = (
                partial(self._inputs, epochs[-1].key if epochs else codes),
                Epoch(design, seed, done),
            )
            epochs.append(
                Task(
                    self._simulator,
                    digest(run, done),
                    epoch,
                    start,
                    epochs[-1:] or inputs,
                    self.artifacts.save,
                )
            )
        key, trained = digest("measures", run, self.controls.key), partial(self._inputs, epochs[-1].key)
        return CircuitTasks(
            variant, seed, design, epochs, Task(self._simulator, key, "measure", trained, epochs[-1:])
        )

    def _discard_old_states(self, epochs: Sequence[AnyTask]) -> Plan:
        """An earlier epoch's state is three times a checkpoint's size, and of no more use."""
        stored = [index for index, task in enumerate(epochs) if self.artifacts.exists(task.key)] or [0]
        for index in stored[:-1]:
            self._discard(epochs[index].key)
        for earlier, later in pairwise(epochs[stored[-1] :]):
            yield later
            if self.artifacts.exists(later.key):
                self._discard(earlier.key)

    def _discard(self, key: str) -> None:
        if found := self.artifacts.find(key):
            self.artifacts.discard(found.file)
            self.artifacts.store.forget(key)

    def _codes(self, source: str, size: int) -> tuple[str, list[AnyTask]]:
        """The key of the words' codes, and the task that makes them from a model. A file is read now."""
        store, path, words = self.artifacts.store, Path(source).expanduser(), self.corpus.vocabulary.tolist()
        if path.is_file():
            return self._read_codes(path, size, words), []
        if path.suffix in (".txt", ".vec", ".gz"):
            raise InputError(f"{path} does not exist.")
        earlier = store.record(f"vectors {source}", Model)
        model = hub.pin(Model(model=source), earlier.revision if earlier else None)
        store.set_record(f"vectors {source}", model)
        key = digest("codes", _TRAINING_VERSION, self.corpus_key, size, model.identity)
        return key, [Task(Embedder(model), key, size, lambda _: words, save=self.artifacts.save)]

    def _read_codes(self, path: Path, size: int, words: list[str]) -> str:
        key = digest("codes", _TRAINING_VERSION, self.corpus_key, size, self.artifacts.fingerprint(path))
        if not (stored := self.artifacts.find(key)):
            vectors = read_vectors(path, words[1:])
            missing = len(words) - 1 - len(vectors)
            remark = f"{path.name} lacks {missing} of the words, which got random codes." if missing else ""
            stored = self.artifacts.save({"codes": word_codes(vectors, words, size, str(path))}, remark)
            self.artifacts.store.save(key, stored)
        self.cautions += [stored.remark] if stored.remark else []
        return key

    def _inputs(self, state: str | None, _steps: object) -> CircuitInputs:
        return CircuitInputs(self.corpus, self.treebank, (state and self.artifacts.load_all(state)) or {})


def _memory_gb(words: int, designs: Iterable[CircuitDesign]) -> float:
    cells = max(design.anatomy.purkinje_cells * design.anatomy.modules for design in designs)
    # Weights with their gradients, moments and copies in transit, and the layers of 9,000 probed words.
    return 0.8 + 4 * (20 * words * cells + 9000 * 4 * (words + cells)) / GB

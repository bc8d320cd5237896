"""What a run keeps in its folder: one checkpoint, and the models that it has written."""

from dataclasses import dataclass
from pathlib import Path

from predcouncil.schemas.artifacts import Arrays
from predcouncil.schemas.record import digest
from predcouncil.schemas.training import Progress, Training
from predcouncil.store.artifacts import FOLDER, ArtifactStore

MODEL, KEPT = "model", "models"
PROGRESS = "progress"
PACKED = f"{FOLDER}/data.bin"
# Raised when a change in the code would give other weights.
_VERSION = 1
_WEIGHTS = "model.safetensors"
_STATE = f"{'[0-9a-f]' * 32}.npz"


@dataclass(frozen=True)
class Checkpoints:
    artifacts: ArtifactStore
    settings: Training
    # A hash of the data.
    data: str

    def key(self, what: str, step: int) -> str:
        return digest(what, _VERSION, self.settings.deciding, self.data, step)

    def progress(self) -> Progress:
        """That of the last checkpoint. If its file is gone, an unfinished run begins again."""
        last = self.artifacts.store.record(PROGRESS, Progress)
        if last and (self.artifacts.find(self.key("state", last.step)) or self.model(self.settings.steps)):
            return last
        return Progress()

    def model(self, step: int) -> Path | None:
        found = self.artifacts.find(self.key("model", step))
        return (self.artifacts.store.folder / found.file).parent if found else None

    def owes_model(self, step: int) -> bool:
        every = self.settings.keep_every
        due = step == self.settings.steps or bool(step and every and step % every == 0)
        return due and not self.model(step)

    def write_model(self, step: int, files: dict[str, bytes]) -> Arrays:
        folder = MODEL if step == self.settings.steps else f"{KEPT}/step-{step}"
        # The weights come last, so that a folder that has them is whole.
        for name in sorted(files, key=lambda name: name == _WEIGHTS):
            self.artifacts.store.files.write(f"{folder}/{name}", files[name])
        return Arrays(file=f"{folder}/{_WEIGHTS}")

    def prune(self, step: int) -> None:
        """Delete every state but this step's."""
        folder, current = self.artifacts.store.folder, self.artifacts.find(self.key("state", step))
        for file in folder.glob(f"{FOLDER}/??/{_STATE}"):
            if not current or file != folder / current.file:
                self.artifacts.discard(file.relative_to(folder).as_posix())
        self.artifacts.store.files.discard_drafts(f"{FOLDER}/??", _STATE)

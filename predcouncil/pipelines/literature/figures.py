"""Having a vision model describe a paper's figures."""

from collections.abc import Container, Sequence

from predcouncil.actors.graph import AnyTask, Task
from predcouncil.actors.roles import Describer
from predcouncil.agents.reader.describe import MAX_TOKENS, Description, figure_prompt
from predcouncil.files.owned import file_digest
from predcouncil.schemas.council import Model
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.record import digest
from predcouncil.store.database import Store
from predcouncil.store.paper_files import crops_of, save_paper
from predcouncil.store.studies import DESCRIBE


class FigureTasks:
    """Descriptions that `vision` has already made are always used. `describe` says whether to make more."""

    def __init__(
        self, store: Store, glossary: Glossary, vision: Model | None, *, describe: bool = True
    ) -> None:
        self.store, self.glossary, self.vision = store, glossary, vision
        self.roles = [Describer(vision)] if vision and describe else []

    def tasks(self, study: str, paper: Paper, wanted: Container[str]) -> list[AnyTask]:
        """Those that describe the figures with the `wanted` labels."""
        owed = {
            label: (key, item)
            for label, (key, item) in self._requests(study, paper).items()
            if self.store.has(key) or (self.roles and label in wanted)
        }
        self.store.set_slots(study, DESCRIBE, {("", label): key for label, (key, _) in owed.items()})
        paths = crops_of(self.store, study, paper)

        def crops(figures: Sequence[tuple[str, str]]) -> dict[str, bytes]:
            return {name: paths[name].read_bytes() for name, _ in figures}

        return [Task(role, key, item, crops) for role in self.roles for key, item in owed.values()]

    def save(self, study: str, paper: Paper) -> Paper:
        """Store the paper with the descriptions that exist, and write paper.md."""
        requests = self._requests(study, paper)
        found = {label: self.store.result(key, Description) for label, (key, _) in requests.items()}
        figures = [
            figure.model_copy(
                update={"description": made.text if (made := found.get(figure.label)) else None}
            )
            for figure in paper.figures
        ]
        described = paper.model_copy(update={"figures": tuple(figures)})
        save_paper(self.store, study, described)
        return described

    def _requests(self, study: str, paper: Paper) -> dict[str, tuple[str, tuple[str, str]]]:
        """For each figure with a crop: its key, and the crop's name and prompt."""
        crops, requests = crops_of(self.store, study, paper), {}
        for figure in paper.figures:
            if self.vision and figure.image and figure.image in crops:
                prompt, crop = figure_prompt(figure.caption, self.glossary), file_digest(crops[figure.image])
                key = digest(DESCRIBE, self.vision.identity, MAX_TOKENS, prompt, crop)
                requests[figure.label] = key, (figure.image, prompt)
        return requests

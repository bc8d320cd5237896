"""Having a vision model describe a paper's figures."""

from collections.abc import Callable, Container

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.work import Batch, Role
from predcouncil.agents.reader.describe import MAX_TOKENS, Description, figure_prompt
from predcouncil.files.owned import file_digest
from predcouncil.pipelines.literature.paper_files import crops_of, save_paper
from predcouncil.schemas.council import Model
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.record import digest
from predcouncil.store.studies import DESCRIBE


class FigureFlow:
    """Descriptions that `vision` has already made are always used. Only a `describer` makes more."""

    def __init__(
        self, coordinator: Coordinator, glossary: Glossary, vision: Model | None, describer: Role | None
    ) -> None:
        self.coordinator, self.store = coordinator, coordinator.store
        self.glossary, self.vision, self.describer = glossary, vision, describer

    def describe(
        self, study: str, paper: Paper, wanted: Container[str], then: Callable[[str, Paper], object]
    ) -> None:
        """Describe the figures with the `wanted` labels, save the paper, and call `then` with it."""
        units = self._units(study, paper)
        owed = {
            label: key
            for label, (key, _) in units.items()
            if self.store.has(key) or (self.describer and label in wanted)
        }
        self.store.set_slots(study, DESCRIBE, {("", label): key for label, key in owed.items()})

        def finish() -> None:
            with self.store.transaction():
                then(study, self.save(study, paper))

        def crops() -> dict[str, bytes]:
            return {name: path.read_bytes() for name, path in crops_of(self.store, study, paper).items()}

        if self.describer:
            self.coordinator.submit(
                Batch(self.describer, dict(map(units.__getitem__, owed)), crops, then=finish)
            )
        else:
            finish()

    def save(self, study: str, paper: Paper) -> Paper:
        """Store the paper with the descriptions that exist, and write paper.md."""
        units = self._units(study, paper)
        found = {label: self.store.result(key, Description) for label, (key, _) in units.items()}
        figures = [
            figure.model_copy(
                update={"description": made.text if (made := found.get(figure.label)) else None}
            )
            for figure in paper.figures
        ]
        described = paper.model_copy(update={"figures": tuple(figures)})
        save_paper(self.store, study, described)
        return described

    def _units(self, study: str, paper: Paper) -> dict[str, tuple[str, tuple[str, str]]]:
        """For each figure with a crop: its key, and the crop's name and prompt."""
        crops, units = crops_of(self.store, study, paper), {}
        for figure in paper.figures:
            if self.vision and figure.image and figure.image in crops:
                prompt, crop = figure_prompt(figure.caption, self.glossary), file_digest(crops[figure.image])
                key = digest(DESCRIBE, self.vision.identity, MAX_TOKENS, prompt, crop)
                units[figure.label] = key, (figure.image, prompt)
        return units

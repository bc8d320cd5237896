"""Which study each given file belongs to, and which files have to be read."""

import re
import unicodedata
from collections.abc import Iterable
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from predcouncil.actors.graph import AnyTask, Task
from predcouncil.actors.roles import Reader
from predcouncil.actors.work import Observer
from predcouncil.agents.reader.sources import reader_version
from predcouncil.analysis.literature.versions import first_passages
from predcouncil.files.owned import file_digest
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.names import readable
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.record import digest
from predcouncil.store import studies
from predcouncil.store.database import Store
from predcouncil.store.paper_files import MARKDOWN, crops_of
from predcouncil.store.replacements import Replacements, flag_versions
from predcouncil.store.studies import READ

if TYPE_CHECKING:
    from predcouncil.agents.reader.read import ParsedPaper


class Papers:
    """The papers of one job: those of the files that it was given, and the others in its folder."""

    def __init__(self, store: Store, observer: Observer, files: Iterable[Path]) -> None:
        self.store, self.notice, self.reader = store, observer.notice, Reader()
        self._digests = {file: file_digest(file) for file in files}
        self._sources, self._reader_version = studies.load_sources(store), reader_version()
        self.replacements = Replacements(store, self._digests, self.notice)
        # The study of each file, and the file from which each of those studies is read.
        self.given: dict[Path, str] = {}
        self._files: dict[str, Path] = {}
        self.studies: list[str] = []
        # Those of the studies that the folder does not hold as their files now are.
        self.read_tasks: dict[str, AnyTask] = {}
        # What `finish` needs of each paper, so that none is loaded twice.
        self._openings: dict[str, Paper] = {}

    def register(self) -> None:
        """Give each file its study, and record the reading that it needs."""
        stored, digests = studies.load_studies(self.store), self._digests
        taken = {study.casefold() for study in stored}
        taken |= {self._sources[each].casefold() for each in digests.values() if each in self._sources}
        taken |= {file.parent.name.casefold() for file in digests if self._is_in_the_way(file)}
        for file, content in digests.items():
            # A study also knows its earlier texts, and an edit that is undone brings one back.
            if (edited := self.replacements.edited(file)) and self._sources.get(content) == edited:
                del self._sources[content]
            self.given[file] = self._sources.get(content) or self._new_study(file, taken)
        self.replacements.note(self.given, self._may_be_source)
        for file, study in self.given.items():
            if study in self._files or (study in stored and not self.replacements.is_source(study, file)):
                self.notice(f"{file.name} is the same paper as {study}.")
            else:
                self._files[study] = file
                self._reserve(study, file, is_stored=study in stored)
        self.studies = list(dict.fromkeys([*self._files, *stored]))

    def admit(self, study: str) -> Paper | None:
        """The study's paper, unless its file could not be read or has the text of another study."""
        file = self._files.get(study)
        paper = self.store.result(self._key(file), Paper) if file else studies.load_paper(self.store, study)
        if not paper or (file and not self._accept(study, file, paper)):
            return None
        self._openings[study] = first_passages(paper)
        return paper

    def finish(self) -> list[Failure]:
        """Replace edited studies, and flag second versions. Returns the files that could not be read."""
        self.replacements.settle(self.given)
        with self.store.transaction():
            self.replacements.note(self.given, self._may_be_source)
        for study in self.replacements.replaced:
            self._openings.pop(study, None)
        flag_versions(self.store, self._openings)
        return [
            Failure(item=str(file), cause=fault.cause)
            for file, study in self.given.items()
            for key in self.store.slots(study, READ).values()
            if (fault := self.store.fault(key))
        ]

    def _is_in_the_way(self, file: Path) -> bool:
        """Whether a study named after the paper's folder would have its text written over the paper."""
        place = studies.paper_folder(self.store, file.parent.name) / MARKDOWN
        return file.name.casefold() == MARKDOWN and place.exists() and place.samefile(file)

    def _may_be_source(self, study: str, file: Path) -> bool:
        """Whether the study is new, or was read from these bytes or this name."""
        slots, own = self.store.slots(study, READ), self._key(file)
        return not slots or any(key == own or name == readable(file.name) for (_, name), key in slots.items())

    def _key(self, file: Path) -> str:
        return digest(READ, self._digests[file], file.suffix.lower(), self._reader_version)

    def _new_study(self, file: Path, taken: set[str]) -> str:
        plain = unicodedata.normalize("NFC", readable(file.stem))
        stem = re.sub(r"[^\w&+.,-]+", "_", plain).strip("._-")[:60] or "paper"
        study = next(name for n in count(1) if (name := stem + f"-{n}" * (n > 1)).casefold() not in taken)
        taken.add(study.casefold())
        # A file of this name that could not be read gives way to its repaired copy.
        if study in self._sources.values():
            self.replacements.drop(study)
            self._sources = studies.load_sources(self.store)
        self._note_source(self._digests[file], study)
        return study

    def _note_source(self, content: str, study: str) -> None:
        self._sources[content] = study
        studies.save_source(self.store, content, study)

    def _reserve(self, study: str, file: Path, *, is_stored: bool) -> None:
        key, name = self._key(file), readable(file.name)
        if key not in self.store.slots(study, READ).values():
            self.store.set_slots(study, READ, {("", name): key})
        fault, paper = self.store.fault(key), self.store.result(key, Paper)
        crops = sum(bool(figure.image) for figure in paper.figures) if paper else None
        if not (is_whole := paper and len(crops_of(self.store, study, paper)) == crops):
            self.store.forget(key)
        if not ((is_whole and is_stored) or (fault and fault.lasting)):
            save = partial(self._save_crops, study)
            self.read_tasks[study] = Task(self.reader, key, name, lambda _: file.read_bytes(), save=save)

    def _save_crops(self, study: str, parsed: "ParsedPaper") -> Paper:
        for name, png in parsed.crops.items():
            self.store.files.write(studies.paper_file(study, name), png)
        return parsed.paper

    def _accept(self, study: str, file: Path, paper: Paper) -> bool:
        # A second download of a paper often differs in its bytes alone.
        text = digest([passage.text for passage in paper.passages])
        original = self._sources.get(text, study)
        if original not in (study, self.replacements.edited(file)):
            self.replacements.drop(study)
            self._note_source(self._digests[file], original)
            self.given[file] = original
            self.notice(f"{file.name} is the same paper as {original}.")
            return False
        self._note_source(text, study)
        if paper.unread_pages:
            pages = ", ".join(map(str, paper.unread_pages))
            self.notice(f"{file.name}: these scanned pages gave no text: {pages}.")
        self.replacements.exclude_replaced(study)
        return True

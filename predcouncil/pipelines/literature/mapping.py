"""`map`, `add` and `read`: from papers to a report, doing only what is missing."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from predcouncil import __version__
from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.work import Observer
from predcouncil.agents.reader.sources import find_sources
from predcouncil.agents.scorer.validation import answer_schema
from predcouncil.analysis.literature.skill import calibration
from predcouncil.engines import hub
from predcouncil.errors import InputError
from predcouncil.ontology import load_glossary
from predcouncil.ontology.exam import exam_for
from predcouncil.pipelines.literature.councils import load_council, pinned
from predcouncil.pipelines.literature.examining import Examination
from predcouncil.pipelines.literature.reading import PaperFlow
from predcouncil.pipelines.literature.reporting import publish, snapshot
from predcouncil.pipelines.literature.scoring import ScoreFlow, methods
from predcouncil.pipelines.shared.places import Paths, given_paths, output_folder
from predcouncil.schemas.cases import Exam
from predcouncil.schemas.council import Council
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.literature import Settings
from predcouncil.schemas.metrics import Metrics
from predcouncil.schemas.reported import Reported
from predcouncil.schemas.summary import Summary
from predcouncil.store.database import Store, open_store
from predcouncil.store.studies import DESCRIBE, EXAM, SCORE, load_failures, load_settings, load_studies

_PACKAGES = ("ray", "torch", "transformers", "pymupdf", "mlx_lm", "vllm")


@dataclass(frozen=True)
class Read:
    """`studies` are those of the files that were given and could be read."""

    folder: Path
    studies: tuple[str, ...]
    failures: tuple[Failure, ...]


@dataclass(frozen=True)
class Mapped(Read, Reported):
    metrics: Metrics
    # The map as it stood before `add`.
    before: Summary | None = None


def map_papers(
    papers: Paths,
    out: str | Path,
    *,
    council: str | Path | None = None,
    ontology: str | Path | None = None,
    figures: bool | None = None,
    observer: Observer | None = None,
) -> Mapped:
    """Read, score, analyse and report. An option that is not given keeps the map's own setting."""
    files, failures = find_sources(given_paths(papers))
    glossary, exam = (load_glossary(ontology), exam_for(ontology)) if ontology else (None, None)
    chosen = load_council(council) if council else None
    with open_store(output_folder(out), create=True) as store:
        before = _stored_settings(store)
        earlier = before.council if before else None
        figures = figures if figures is not None else before.figures if before else True
        chosen = pinned(chosen or earlier or load_council(), earlier, vision=figures)
        glossary = glossary or (before.glossary if before else load_glossary())
        return _map(store, files, failures, glossary, chosen, figures, exam, observer)


def add_papers(papers: Paths, out: str | Path, *, observer: Observer | None = None) -> Mapped:
    """Add papers to a map, with its own settings."""
    files, failures = find_sources(given_paths(papers))
    with open_store(output_folder(out), write=True) as store:
        settings = _stored_settings(store) or load_settings(store)
        assert settings.council, "an imported map was refused above"
        before = snapshot(store)
        council = pinned(settings.council, vision=settings.figures)
        mapped = _map(store, files, failures, settings.glossary, council, settings.figures, None, observer)
        return replace(mapped, before=before)


def read_papers(
    papers: Paths, out: str | Path, *, figures: bool = True, observer: Observer | None = None
) -> Read:
    """Write each paper as the council would read it, and score nothing."""
    files, failures = find_sources(given_paths(papers))
    with open_store(output_folder(out), create=True) as store:
        settings = _stored_settings(store)
        coordinator = Coordinator(store, observer or Observer())
        if settings and settings.council:
            vision = settings.council.vision if settings.figures else None
            flow = PaperFlow(coordinator, settings.glossary, vision, describe=figures)
            flow.ready = ScoreFlow(coordinator, settings.glossary, settings.council, ()).reserve
        else:
            vision = load_council().vision if figures else None
            flow = PaperFlow(coordinator, load_glossary(), vision and hub.pin(vision))
        with store.transaction():
            flow.start(files)
        coordinator.run(flow.roles)
        return _outcome(store, flow, failures, roles=[DESCRIBE])


def _map(
    store: Store,
    files: Sequence[Path],
    failures: Sequence[Failure],
    glossary: Glossary,
    council: Council,
    figures: bool,
    exam: Exam | None,
    observer: Observer | None,
) -> Mapped:
    exam = exam or store.record("exam cases", Exam) or exam_for()
    coordinator = Coordinator(store, observer or Observer())
    reading = PaperFlow(coordinator, glossary, council.vision if figures else None)
    scoring = ScoreFlow(coordinator, glossary, council, reading.roles)
    reading.ready = scoring.submit
    examination = Examination(coordinator, exam, scoring.scorers)
    roles = [*reading.roles, *scoring.roles]
    prompts, rules = methods(council)
    # The settings and every slot change together, and not at all if a member turns out to fit nowhere.
    with ExitStack() as session:
        with store.transaction():
            reading.start(files)
            examination.reserve()
            examination.submit()
            before = store.record("settings", Settings)
            versions = before.versions if before and not coordinator.has_work else _versions()
            settings = Settings(
                glossary=glossary,
                council=council,
                figures=figures,
                versions=versions,
                prompts=prompts,
                rules=rules,
            )
            store.set_record("settings", settings)
            store.set_record("exam cases", exam)
            run = session.enter_context(coordinator.ready(roles))
        run()
    answers = examination.answers()
    store.set_record("exam", calibration(exam, answers, {}) if answers else None)
    outcome = _outcome(store, reading, failures, roles=[DESCRIBE, SCORE, EXAM])
    store.files.write("answer.schema.json", json.dumps(answer_schema(glossary), indent=1))
    return Mapped(**vars(outcome), metrics=publish(store))


def _stored_settings(store: Store) -> Settings | None:
    settings = store.record("settings", Settings)
    if settings and not settings.council:
        raise InputError(
            f"{store.folder} holds imported scores and has no council. Map papers in another folder."
        )
    return settings


def _outcome(store: Store, flow: PaperFlow, failures: Sequence[Failure], roles: Sequence[str]) -> Read:
    unread = flow.finish()
    known = load_studies(store)
    studies = tuple(dict.fromkeys(study for study in flow.given.values() if study in known))
    return Read(store.folder, studies, (*failures, *unread, *load_failures(store, roles)))


def _versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES if find_spec(name)} | {"predcouncil": __version__}

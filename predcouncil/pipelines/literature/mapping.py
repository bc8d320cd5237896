"""`map`, `add` and `read`: from papers to a report, doing only what is missing."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.work import Observer
from predcouncil.agents.reader.describe import FigureDescriber
from predcouncil.agents.reader.sources import find_sources
from predcouncil.agents.scorer.validation import answer_schema
from predcouncil.engines import hub
from predcouncil.errors import InputError
from predcouncil.ontology import load_glossary
from predcouncil.ontology.exam import exam_for
from predcouncil.pipelines.literature.councils import load_council, pinned
from predcouncil.pipelines.literature.describing import FigureFlow
from predcouncil.pipelines.literature.examining import Examination, stored_exam
from predcouncil.pipelines.literature.method import (
    current_council,
    current_glossary,
    is_outdated,
    methods,
    rescoring_notice,
    set_scores_aside,
)
from predcouncil.pipelines.literature.reading import PaperFlow, reader_role
from predcouncil.pipelines.literature.reporting import publish, snapshot
from predcouncil.pipelines.literature.scoring import ScoreFlow, retriever_role
from predcouncil.pipelines.literature.settings_files import SettingsTracker
from predcouncil.pipelines.shared.places import Paths, given_paths, output_folder
from predcouncil.pipelines.shared.roles import model_role
from predcouncil.results.literature import MapResult, ReadResult
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.literature import METHOD, MapSettings
from predcouncil.schemas.paper import Paper
from predcouncil.store.database import Store, open_store
from predcouncil.store.studies import DESCRIBE, EXAM, SCORE, load_failures, load_studies
from predcouncil.version import __version__

_PACKAGES = ("ray", "torch", "transformers", "pymupdf", "mlx_lm", "vllm")


def map_papers(
    papers: Paths,
    out: str | Path,
    *,
    council: str | Path | None = None,
    ontology: str | Path | None = None,
    figures: bool | None = None,
    observer: Observer | None = None,
) -> MapResult:
    """Read, score, analyse and report. An option that is not given keeps the map's own setting."""
    files, failures = find_sources(given_paths(papers))
    # A faulty file is refused before a folder is made.
    if ontology:
        exam_for(ontology)
        load_glossary(ontology)
    if council:
        load_council(council)
    with open_store(output_folder(out), create=True) as store:
        return _map(store, files, failures, observer or Observer(), council, ontology, figures)


def add_papers(papers: Paths, out: str | Path, *, observer: Observer | None = None) -> MapResult:
    """Add papers to a map, with its own settings."""
    files, failures = find_sources(given_paths(papers))
    with open_store(output_folder(out), write=True) as store:
        _stored_settings(store)
        before = snapshot(store)
        return replace(_map(store, files, failures, observer or Observer()), before=before)


def read_papers(
    papers: Paths, out: str | Path, *, figures: bool = True, observer: Observer | None = None
) -> ReadResult:
    """Write each paper as the council would read it, and score nothing."""
    files, failures = find_sources(given_paths(papers))
    with open_store(output_folder(out), create=True) as store:
        settings = _stored_settings(store)
        coordinator = Coordinator(store, observer or Observer())
        if settings and settings.council:
            glossary, vision = settings.glossary, settings.council.vision if settings.figures else None
            scoring = ScoreFlow(coordinator, glossary, settings.council)
        else:
            vision = load_council().vision if figures else None
            glossary, vision, scoring = load_glossary(), vision and hub.pin(vision), None
        reader = reader_role()
        describer = model_role("figures", FigureDescriber, vision, [reader]) if vision and figures else None
        describing = FigureFlow(coordinator, glossary, vision, describer)

        def note_owed(study: str, paper: Paper) -> None:
            # The scores of an earlier method stay on show until `map` replaces them all.
            if scoring and not (is_outdated(settings) and store.slots(study, SCORE)):
                scoring.reserve(study, paper)

        def prepare(study: str, paper: Paper) -> None:
            note_owed(study, describing.save(study, paper))
            describing.describe(study, paper, [figure.label for figure in paper.figures], note_owed)

        flow = PaperFlow(coordinator, reader, prepare)
        with store.transaction():
            flow.start(files)
        coordinator.run([role for role in (reader, describer) if role])
        return _outcome(store, flow, failures, roles=[DESCRIBE])


def _map(
    store: Store,
    files: Sequence[Path],
    failures: Sequence[Failure],
    observer: Observer,
    council_file: str | Path | None = None,
    ontology: str | Path | None = None,
    figures: bool | None = None,
) -> MapResult:
    before, followed = _stored_settings(store), SettingsTracker(store, observer.notice)
    if ontology := followed.choose("glossary", ontology):
        glossary, exam = load_glossary(ontology), exam_for(ontology)
    else:
        glossary, exam = current_glossary(before) if before else load_glossary(), stored_exam(store)
    council_file = followed.choose("council", council_file)
    kept = current_council(before) if before and not council_file else None
    figures = figures if figures is not None else before.figures if before else True
    council = pinned(kept or load_council(council_file), before.council if before else None, vision=figures)
    vision, coordinator = council.vision if figures else None, Coordinator(store, observer)
    roles = [reader := reader_role()]
    if retriever := retriever_role(council, roles):
        roles.append(retriever)
    if describer := model_role("figures", FigureDescriber, vision, roles) if vision else None:
        roles.append(describer)
    describing = FigureFlow(coordinator, glossary, vision, describer)
    scoring = ScoreFlow(coordinator, glossary, council, retriever, roles)
    roles += scoring.scorers.values()

    def prepare(study: str, paper: Paper) -> None:
        """Retrieve passages, describe the figures among them, then score."""
        scoring.reserve(study, describing.save(study, paper))
        scoring.retrieve(study, paper, partial(describing.describe, study, paper, then=scoring.submit))

    reading = PaperFlow(coordinator, reader, prepare)
    examination = Examination(coordinator, exam, scoring.scorers)
    prompts, rules = methods(council)
    # The settings and every slot change together, and not at all if a member turns out to fit nowhere.
    with ExitStack() as session:
        with store.transaction():
            if is_outdated(before):
                set_scores_aside(store)
            reading.start(files)
            examination.reserve()
            examination.submit()
            versions = before.versions if before and not coordinator.has_work else _versions()
            settings = MapSettings(
                glossary=glossary,
                council=council,
                figures=figures,
                method=METHOD,
                versions=versions,
                prompts=prompts,
                rules=rules,
            )
            store.set_record("settings", settings)
            store.set_record("exam cases", exam)
            store.set_record("exam", None)
            followed.save()
            run = session.enter_context(coordinator.ready(roles))
        if is_outdated(before):
            observer.notice(rescoring_notice(council))
        run()
    store.set_record("settings", settings.model_copy(update={"scalings": examination.scalings()}))
    examination.keep_finished()
    outcome = _outcome(store, reading, failures, roles=[DESCRIBE, SCORE, EXAM])
    store.files.write("answer.schema.json", json.dumps(answer_schema(glossary), indent=1))
    return MapResult(**vars(outcome), metrics=publish(store))


def _stored_settings(store: Store) -> MapSettings | None:
    settings = store.record("settings", MapSettings)
    if settings and not settings.council:
        raise InputError(
            f"{store.folder} holds imported scores and has no council. Map papers in another folder."
        )
    return settings


def _outcome(store: Store, flow: PaperFlow, failures: Sequence[Failure], roles: Sequence[str]) -> ReadResult:
    unread = flow.finish()
    known = load_studies(store)
    studies = tuple(dict.fromkeys(study for study in flow.given.values() if study in known))
    failed = (*failures, *unread, *load_failures(store, roles))
    return ReadResult(store.folder, studies, failed, replaced=tuple(flow.replacements.replaced))


def _versions() -> dict[str, str]:
    return {name: version(name) for name in _PACKAGES if find_spec(name)} | {"predcouncil": __version__}

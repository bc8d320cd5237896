"""Running a map's plan: choosing its settings, and recording them together with the work that they owe."""

from contextlib import ExitStack
from pathlib import Path

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.roles import AnyRole
from predcouncil.actors.work import Observer
from predcouncil.councils import CouncilLike, expand_ollama, load_council, pinned
from predcouncil.engines import hub
from predcouncil.engines.registry import package_versions
from predcouncil.errors import InputError
from predcouncil.ontology import GlossaryLike, load_glossary
from predcouncil.ontology.exam import exam_for
from predcouncil.pipelines.literature import method
from predcouncil.pipelines.literature.exam import Examination, stored_exam
from predcouncil.pipelines.literature.figures import FigureTasks
from predcouncil.pipelines.literature.papers import Papers
from predcouncil.pipelines.literature.plan import map_plan, read_plan
from predcouncil.pipelines.literature.scoring import ScoringTasks
from predcouncil.pipelines.literature.settings_files import SettingsTracker
from predcouncil.schemas.literature import METHOD, MapSettings
from predcouncil.store.database import Store


def run_map(
    papers: Papers,
    observer: Observer,
    given_council: CouncilLike | None = None,
    given_glossary: GlossaryLike | None = None,
    figures: bool | None = None,
) -> None:
    """A setting that is not given is the map's own, or that of its file if the file has been edited."""
    store = papers.store
    before, tracker = stored_settings(store), SettingsTracker(store, observer.notice)
    if chosen := tracker.choose("glossary", given_glossary):
        glossary = load_glossary(chosen)
    else:
        glossary = method.current_glossary(before) if before else load_glossary()
    # An exam lies beside a glossary's file. A glossary that is given as an object keeps the map's.
    cases = exam_for(chosen) if isinstance(chosen, str | Path) else stored_exam(store)
    given_council = tracker.choose("council", expand_ollama(given_council))
    kept = method.current_council(before) if before and not given_council else None
    figures = figures if figures is not None else before.figures if before else True
    council = pinned(kept or load_council(given_council), before.council if before else None, vision=figures)

    describing = FigureTasks(store, glossary, council.vision if figures else None)
    scoring = ScoringTasks(store, glossary, council)
    exam = Examination(store, cases, scoring.scorers)
    roles: list[AnyRole] = [
        papers.reader,
        *[scoring.retriever] * council.retrieves,
        *describing.roles,
        *scoring.scorers,
    ]
    coordinator, (prompts, rules) = Coordinator(store, observer, roles), method.methods(council)
    # The settings and every slot change together, and not at all if a member turns out to fit nowhere.
    with ExitStack() as session:
        with store.transaction():
            if method.is_outdated(before):
                method.set_scores_aside(store)
            papers.register()
            exam.reserve()
            coordinator.graph.add(map_plan(papers, describing, scoring, exam))
            settings = MapSettings(
                glossary=glossary,
                council=council,
                figures=figures,
                method=METHOD,
                versions=before.versions
                if before and not coordinator.graph.unfinished_roles()
                else package_versions(),
                prompts=prompts,
                rules=rules,
            )
            store.set_record("settings", settings)
            store.set_record("exam cases", cases)
            store.set_record("exam", None)
            tracker.save()
            run = session.enter_context(coordinator.connected())
        if method.is_outdated(before):
            observer.notice(method.rescoring_notice(council))
        run()
    store.set_record("settings", settings.model_copy(update={"scalings": exam.scalings()}))
    exam.cache_finished()


def run_read(papers: Papers, observer: Observer, *, figures: bool) -> None:
    store = papers.store
    if (settings := stored_settings(store)) and settings.council:
        glossary, vision = settings.glossary, settings.council.vision if settings.figures else None
        scoring = ScoringTasks(store, glossary, settings.council)
    else:
        vision = load_council().vision if figures else None
        glossary, vision, scoring = load_glossary(), vision and hub.pin(vision), None
    describing = FigureTasks(store, glossary, vision, describe=figures)
    coordinator = Coordinator(store, observer, [papers.reader, *describing.roles])
    with store.transaction():
        papers.register()
        coordinator.graph.add(read_plan(papers, describing, scoring, outdated=method.is_outdated(settings)))
    coordinator.run()


def stored_settings(store: Store) -> MapSettings | None:
    settings = store.record("settings", MapSettings)
    if settings and not settings.council:
        raise InputError(
            f"{store.folder} holds imported scores and has no council. Map papers in another folder."
        )
    return settings

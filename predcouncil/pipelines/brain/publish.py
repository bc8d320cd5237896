"""From a sweep's stored fits to its tables, maps and report."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np

from predcouncil.analysis.brain.aggregation import Aggregation
from predcouncil.analysis.brain.ceiling import RunResponses, SubjectResponses, noise_ceilings
from predcouncil.analysis.brain.contrasts import ModelContrast
from predcouncil.analysis.brain.groups import SubjectGroup, groups_of
from predcouncil.analysis.brain.subjects import Subject
from predcouncil.files.brain.runs import ScanRun
from predcouncil.pipelines.brain.inputs import SweepInputs
from predcouncil.pipelines.brain.plan import SweepPlan
from predcouncil.report.brain.findings import findings
from predcouncil.report.brain.maps import MapWriter
from predcouncil.report.brain.page import pictured, render_sweep
from predcouncil.results.jobs import SweepResult
from predcouncil.schemas.array import Array
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.record import digest
from predcouncil.schemas.reported import REPORT_FILE
from predcouncil.schemas.sweep import CEILING, Condition, Modality
from predcouncil.schemas.sweep_results import SweepMethods
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.version import __version__
from predcouncil.wording import listing

_CEILING_VALUES = 2**22


class _StoredFits:
    def __init__(self, plan: SweepPlan) -> None:
        self.plan, self.sweep, self.conditions = plan, plan.sweep, plan.conditions
        self._cohorts = {(each, cohort.modality): cohort for cohort in plan.cohorts for each in cohort.chunks}

    def scores(self, subject: Subject, condition: Condition, name: str = "r") -> Array | None:
        parts = [self.plan.artifacts.load(key, name) for key in self._keys(subject, condition)]
        found = [part for part in parts if part is not None]
        return np.concatenate(found, axis=-1) if found and len(found) == len(parts) else None

    def sampled_targets(self, subject: Subject, modality: Modality) -> Array:
        chunks = self._cohorts[subject, modality].chunks[subject]
        return np.concatenate([chunk.targets[chunk.sample] for chunk in chunks])

    def failures(self, subjects: Sequence[Subject]) -> list[Failure]:
        """Those with the same cause are named together."""
        found: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
        for subject, condition in product(subjects, self.conditions):
            for fault in filter(None, map(self.plan.artifacts.store.fault, self._keys(subject, condition))):
                found[fault.cause][0].add(subject.name)
                found[fault.cause][1].add(" of ".join(filter(None, condition.names[:2])))
        return [
            Failure(item=f"{listing(sorted(names), 3)}: {listing(sorted(analyses), 3)}", cause=cause)
            for cause, (names, analyses) in found.items()
        ]

    def _keys(self, subject: Subject, condition: Condition) -> list[str]:
        cohort = self._cohorts.get((subject, condition.modality))
        return [self.plan.key(cohort, chunk, condition) for chunk in cohort.chunks[subject]] if cohort else []


def publish(
    title: str, inputs: SweepInputs, plan: SweepPlan, contrasts: Sequence[ModelContrast]
) -> SweepResult:
    store, sweep, fits = inputs.artifacts.store, plan.sweep, _StoredFits(plan)
    runs = [run for subject in inputs.subjects for run in subject.runs]
    failures, groups = (
        (*inputs.failures, *fits.failures(inputs.subjects)),
        groups_of(inputs.subjects, inputs.regions),
    )
    ceilings = [ceilings_of(group, inputs.artifacts) for group in groups if CEILING in sweep.controls]
    with MapWriter(store.files, pictured(sweep)) as maps:
        results = Aggregation(fits, groups, contrasts, maps.save).results(ceilings)
    methods = SweepMethods(
        title=title,
        version=__version__,
        sweep=sweep,
        subjects=len(inputs.subjects),
        scans=len(runs),
        stories=len({run.stimulus for run in runs}),
        delays=sorted({cohort.design.delays for cohort in plan.cohorts if cohort.modality == "words"}),
        gaps=sorted({subject.gap for subject in inputs.subjects}),
        cautions=inputs.cautions,
        remarks=_remarks(plan, runs),
        failures=failures,
    )
    tables = {name: getattr(results, name) for name in ("summary", "group", "best", "permutations")}
    for name, table in tables.items():
        store.files.write_table(f"{name}.csv", table)
    sentences = tuple(findings(sweep, results))
    result = SweepResult(
        store.folder, **tables, findings=sentences, cautions=tuple(inputs.cautions), failures=failures
    )
    store.files.write(REPORT_FILE, render_sweep(methods, results, sentences, maps.kept))
    return result


def _remarks(plan: SweepPlan, runs: Sequence[ScanRun]) -> list[str]:
    """What was noted as each story's features were extracted."""
    stories = {run.text: run for run in runs if run.transcript}.values()
    blocks = {each.blocks[-1] for each in plan.conditions if each.modality == "words"}
    keys = {
        task.key: run.recording.story
        for run, block in product(stories, blocks)
        for task in plan.features["words"].tasks(block, run)
    }
    found = [(story, plan.artifacts.find(key)) for key, story in keys.items()]
    return sorted({f"{story}: {each.remark}" for story, each in found if each and each.remark})


def ceilings_of(group: SubjectGroup, artifacts: ArtifactStore) -> Array:
    """(subject, target), found once for these subjects."""
    if len(group.subjects) == 1:
        return np.full((1, len(group.targets)), np.nan)
    heard = [
        [(run.key, run.stimulus, run.tr, run.story_times[0]) for run in subject.runs]
        for subject in group.subjects
    ]
    key = digest("ceiling", heard, [[fold.test.tolist() for fold in each.folds] for each in group.subjects])
    if not artifacts.find(key):
        subjects = [_responses_of(subject, artifacts) for subject in group.subjects]
        stories = {run.stimulus: run.scan.volumes for each in group.subjects for run in each.runs}
        step = max(1, _CEILING_VALUES // sum(stories.values()))
        parts = np.split(group.targets, range(step, len(group.targets), step))
        r = np.hstack([noise_ceilings(subjects, targets).astype(np.float32) for targets in parts])
        artifacts.store.save(key, artifacts.save({"r": r}))
    return np.asarray(artifacts.load(key, "r"), float)


def _responses_of(subject: Subject, artifacts: ArtifactStore) -> SubjectResponses:
    runs = [
        RunResponses(run.stimulus, run.story_times, partial(artifacts.responses, run.scan))
        for run in subject.runs
    ]
    return SubjectResponses(runs, [fold.test for fold in subject.folds])

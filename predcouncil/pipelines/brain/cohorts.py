"""Subjects who can share an encoding model's design, and the chunks in which their targets are fitted."""

from dataclasses import dataclass

import numpy as np

from predcouncil.agents.encoder.fitter import FitDesign
from predcouncil.analysis.brain.alignment import heard_by
from predcouncil.analysis.brain.shifts import shifted_orders
from predcouncil.analysis.brain.subjects import Subject
from predcouncil.analysis.brain.target_sample import sample_of
from predcouncil.files.brain.runs import ScanRun
from predcouncil.files.brain.timeline import default_delays
from predcouncil.pipelines.brain.inputs import SweepInputs
from predcouncil.schemas.array import Array
from predcouncil.schemas.record import digest
from predcouncil.schemas.sweep import Modality, Sweep

# The responses in a batch: 64 MB of them.
BATCH_VALUES = 2**24


@dataclass(frozen=True, eq=False)
class TargetChunk:
    subject: Subject
    targets: Array
    key: str
    # The places among them of those in the sample.
    sample: Array
    sample_key: str

    def size(self) -> int:
        return len(self.targets) * self.subject.volumes


@dataclass(frozen=True, eq=False)
class Cohort:
    """Subjects who heard the same words, or the same audio, in the same volumes."""

    key: str
    modality: Modality
    design: FitDesign
    # Those of its first subject.
    runs: tuple[ScanRun, ...]
    chunks: dict[Subject, list[TargetChunk]]


def cohorts_of(inputs: SweepInputs) -> list[Cohort]:
    sweep, subjects = inputs.sweep, inputs.subjects
    orders = shifted_orders(heard_by([subject.runs for subject in subjects]), sweep.shifts)
    samples = {space: sample_of(space, own, subjects) for space, own in inputs.regions.items()}
    cohorts: dict[str, Cohort] = {}
    for subject, shifts in zip(subjects, orders, strict=True):
        for modality in filter(subject.has, sweep.modalities):
            key, design = (_word_design if modality == "words" else _audio_design)(sweep, subject, shifts)
            key = digest(key, [fold.key for fold in design.folds], design.shifts.tolist())
            cohort = cohorts.setdefault(key, Cohort(key, modality, design, subject.runs, {}))
            cohort.chunks[subject] = _chunks(subject, samples[subject.space])
    return list(cohorts.values())


def _chunks(subject: Subject, is_sampled: Array) -> list[TargetChunk]:
    count = min(len(subject.targets), -(-len(subject.targets) * subject.volumes // BATCH_VALUES))
    scans, chunks = [run.key for run in subject.runs], []
    for index, targets in enumerate(np.array_split(subject.targets, count)):
        sample = np.flatnonzero(is_sampled[targets])
        chunks.append(
            TargetChunk(subject, targets, digest(scans, index, count), sample, digest(sample.tolist()))
        )
    return chunks


def _word_design(sweep: Sweep, subject: Subject, shifts: Array) -> tuple[str, FitDesign]:
    runs = subject.runs
    rows = [(run.volumes_of("words"), run.scan.volumes) for run in runs]
    delays = sweep.delays or default_delays(runs[0].tr)
    texts, timing = [run.text.key for run in runs], [(volume.tolist(), count) for volume, count in rows]
    design = FitDesign(rows, delays, sweep.components, subject.folds, shifts)
    return digest(texts, timing, delays, sweep.components), design


def _audio_design(sweep: Sweep, subject: Subject, shifts: Array) -> tuple[str, FitDesign]:
    """Its features come a row to a volume, already convolved, so they need no lags."""
    rows = [(np.arange(run.scan.volumes), run.scan.volumes) for run in subject.runs]
    design = FitDesign(rows, 1, sweep.speech_components, subject.folds, shifts)
    heard = [(run.sound, run.audio_times.tolist()) for run in subject.runs]
    return digest(heard, design.components), design

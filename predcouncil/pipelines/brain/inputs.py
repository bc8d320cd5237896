"""Reading and checking every scan before any model runs. A bad one is named and left out."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, reduce
from pathlib import Path

import numpy as np

from predcouncil.actors.work import Observer
from predcouncil.analysis.brain.alignment import heard_by
from predcouncil.analysis.brain.subjects import Subject
from predcouncil.analysis.folds import default_gap, folds_of
from predcouncil.errors import InputError
from predcouncil.files.brain import atlases, bids, scans
from predcouncil.files.brain import runs as checks
from predcouncil.files.brain.recordings import Recording, read_recordings
from predcouncil.files.brain.runs import ScanRun
from predcouncil.files.brain.transcripts import read_words
from predcouncil.pipelines.shared.skipped_inputs import announce, nothing_left
from predcouncil.schemas.failure import Failure, leaving_out
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import Space, StoredScan
from predcouncil.schemas.sweep import DESTRIEUX, Modality, Sweep
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.wording import listing

# Raised when a change in the code would clean a scan differently.
_VERSION = 1
_TAKEN_BY: dict[Modality, str] = {"words": "a language model", "audio": "a speech model"}


@dataclass
class SweepInputs:
    sweep: Sweep
    artifacts: ArtifactStore
    observer: Observer
    subjects: list[Subject] = field(default_factory=list)
    regions: dict[Space, atlases.Regions] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)

    def read(self) -> None:
        if self.sweep.recordings:
            recordings, self.failures = read_recordings(self.sweep.recordings)
        else:
            assert self.sweep.bids
            recordings, self.failures = bids.find_recordings(self.sweep.bids, self.sweep.modalities)
        self._words = cache(read_words)
        self._remarks: dict[str, list[str]] = defaultdict(list)
        runs: dict[str, list[ScanRun]] = defaultdict(list)
        self.observer.stage("scans", "Reading scans")
        for done, recording in enumerate(recordings):
            self.observer.progress("scans", done, len(recordings))
            with leaving_out(recording.place, self.failures):
                run = self._run(recording)
                checks.check_joins(run, runs[recording.subject])
                runs[recording.subject].append(run)
        self.observer.progress("scans", len(recordings), len(recordings))
        for name, own in runs.items():
            self._add_subject(name, own)
        if not self.subjects:
            empty = "" if self.failures else " The table has no rows."
            raise nothing_left(f"No scan can be scored.{empty}", self.failures)
        if self.sweep.bids and (passed := bids.passed_over(self.sweep.bids)):
            self._remarks["left out, with no scan in this `space` that passes the `filters`."] = passed
        self.cautions = [f"{listing(places, 3)}: {remark}" for remark, places in self._remarks.items()]
        self._check_modalities()
        self._find_regions()
        announce(self.failures, self.observer)
        for caution in self.cautions:
            self.observer.notice(caution)

    def _run(self, recording: Recording) -> ScanRun:
        modalities, transcript = self.sweep.modalities, None
        if not any(getattr(recording, modality) for modality in modalities):
            takers = " or ".join(_TAKEN_BY[modality] for modality in modalities)
            raise InputError(f"it has no {' or '.join(modalities)} file, which {takers} needs.")
        if recording.words and "words" in modalities:
            with scans.reading(recording.words, *recording.bold):
                transcript = self._words(recording.words)
        sound = self.artifacts.sound(recording.audio) if recording.audio and "audio" in modalities else None
        mask = recording.mask or self.sweep.mask
        confounds = scans.confounds_of(recording) if recording.confounds else None
        key = digest(
            "scan",
            _VERSION,
            [self.artifacts.fingerprint(path) for path in recording.bold],
            mask and self.artifacts.fingerprint(mask),
            None if confounds is None else confounds.tolist(),
        )
        stated = bids.sidecar(recording.bold[0]).get("RepetitionTime")
        if not (scan := self.artifacts.scan(key)):
            raw = scans.open_scan(recording.bold, mask)
            # Known from the header, before the values are read.
            checks.agreed_tr(recording.tr, raw.tr, stated)
            with scans.reading(*recording.bold):
                responses = scans.read_responses(raw, confounds)
            scan = StoredScan(
                file=self.artifacts.save_scan_array(key, responses.values),
                targets=self.artifacts.save_scan_array(f"{key}-targets", responses.targets),
                remark=responses.remark,
                space=raw.space,
                volumes=raw.volumes,
                header_tr=raw.tr,
            )
            self.artifacts.store.save(key, scan)
        tr = checks.agreed_tr(recording.tr, scan.header_tr, stated)
        return ScanRun(recording, transcript, sound, key, scan, tr)

    def _add_subject(self, name: str, runs: list[ScanRun]) -> None:
        kept = []
        for run in runs:
            with leaving_out(run.recording.place, self.failures):
                remarks = [
                    checks.check_coverage(run, runs, modality, partial=self.sweep.partial_stories)
                    for modality in filter(run.has, self.sweep.modalities)
                ]
                for remark in filter(None, (*remarks, run.scan.remark)):
                    self._remarks[remark].append(run.recording.place)
                kept.append(run)
        if kept:
            with leaving_out(listing(run.recording.place for run in kept), self.failures):
                checks.check_length(kept, self.sweep.folds)
                targets = reduce(np.intersect1d, [self.artifacts.targets(run.scan) for run in kept])
                if not len(targets):
                    raise InputError(f"the runs of {name} have no usable target in common.")
                gap = default_gap(kept[0].tr) if self.sweep.gap is None else self.sweep.gap
                folds = folds_of(heard_by([kept])[0], self.sweep.folds, gap)
                self.subjects.append(Subject(name, tuple(kept), targets, gap, folds))

    def _check_modalities(self) -> None:
        """A subject's runs are fitted as one series, so a model needs its words or audio in all of them."""
        for modality in self.sweep.modalities:
            lacking = [subject.name for subject in self.subjects if not subject.has(modality)]
            if len(lacking) == len(self.subjects):
                raise InputError(
                    f"No subject has {modality} for all runs, which {_TAKEN_BY[modality]} needs."
                )
            if lacking:
                self.cautions.append(
                    f"{listing(lacking, 3)}: a run has no {modality}, so {_TAKEN_BY[modality]} has no score."
                )
        if self.sweep.delays and "words" not in self.sweep.modalities:
            self.cautions.append(
                "`delays` is for words. Speech models take the Glover response in its place."
            )

    def _find_regions(self) -> None:
        spaces = dict.fromkeys(subject.space for subject in self.subjects)
        if len(spaces) > 1:
            self.cautions.append(
                f"The subjects lie in {len(spaces)} spaces ({listing(map(str, spaces), 3)}). The ceiling is"
                " found within each, and the group's maps are of the one with most subjects."
            )
        atlas = self.sweep.atlas
        if atlas and str(atlas.maps[0]).lower() == DESTRIEUX:
            if not all(space.is_fsaverage for space in spaces):
                raise InputError("`atlas: destrieux` is for scans on both hemispheres of fsaverage5, 6 or 7.")
            if not (atlas := atlases.local_destrieux(self._freesurfer())):
                self.observer.notice("Downloading the Destrieux atlas through nilearn.")
                atlas = atlases.fetch_destrieux()
        for space in spaces:
            own = atlas or (atlases.local_destrieux(self._freesurfer()) if space.is_fsaverage else None)
            if space.is_fsaverage and not own:
                self.cautions.append(
                    "The Destrieux atlas is not on this machine, so there are no regions."
                    " With `atlas: destrieux` nilearn downloads it."
                )
            self.regions[space] = atlases.regions_of(space, own)

    def _freesurfer(self) -> list[Path]:
        """Where FreeSurfer's subjects may be, fsaverage among them."""
        folders = [Path(folder) for folder in [os.environ.get("SUBJECTS_DIR")] if folder]
        if self.sweep.bids:
            derivatives = bids.derivatives_of(self.sweep.bids)
            folders += [derivatives / "sourcedata" / "freesurfer", derivatives.parent / "freesurfer"]
        return folders

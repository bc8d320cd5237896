"""The fits that a sweep owes: a unit is one condition for one piece of a subject's targets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from more_itertools import chunked, constrained_batches

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.placement import GB, Needs
from predcouncil.actors.work import Batch, Role
from predcouncil.agents.encoder.fitter import Fit, FitDesign, FitInputs, RidgeFitter
from predcouncil.analysis.brain.shifts import shifted_orders
from predcouncil.files.brain.runs import ScanRun
from predcouncil.files.brain.timeline import default_delays
from predcouncil.pipelines.brain.aligning import heard_by
from predcouncil.pipelines.brain.conditions import conditions_of, mapped_of
from predcouncil.pipelines.brain.extracting import Extraction, sources_of
from predcouncil.pipelines.brain.hearing import Hearing
from predcouncil.pipelines.brain.intake import Intake, Subject
from predcouncil.pipelines.brain.sampling import sample_of
from predcouncil.schemas.array import Array
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.record import digest
from predcouncil.schemas.sweep import Block, Condition, Modality
from predcouncil.wording import listing

# Raised when a change in the code would give other scores.
_VERSION = 2
# The responses in a batch, 64 MB of them, and the conditions that share their journey to a worker.
BATCH_VALUES = 2**24
_BATCH_CONDITIONS = 8
# Python, torch, a batch's responses and its features.
_FITTER_GB = 1.2


@dataclass(frozen=True, eq=False)
class _Piece:
    subject: Subject
    targets: Array
    key: str
    # The places among them of those in the sample.
    sample: Array
    sample_key: str

    def size(self) -> int:
        return len(self.targets) * self.subject.volumes


@dataclass(frozen=True, eq=False)
class _Cohort:
    """Subjects who heard the same words, or the same audio, in the same volumes."""

    key: str
    modality: Modality
    design: FitDesign
    # Those of its first subject.
    runs: tuple[ScanRun, ...]
    pieces: list[_Piece]


class Fitting:
    def __init__(self, coordinator: Coordinator, intake: Intake) -> None:
        shelf, sweep, subjects = intake.shelf, intake.sweep, intake.subjects
        self.coordinator, self.shelf, self.sweep, self.subjects = coordinator, shelf, sweep, subjects
        self.conditions = conditions_of(sweep)
        self.extraction = Extraction(coordinator, shelf, sweep)
        self.makers: dict[Modality, Extraction | Hearing] = {
            "words": self.extraction,
            "audio": Hearing(coordinator, shelf, sweep),
        }
        extractors = tuple(role for maker in self.makers.values() for role in maker.roles.values())
        self.fitter = Role("fits", RidgeFitter, self._needs, after=extractors)
        self.roles = [*extractors, self.fitter]
        self._mapped = set(mapped_of(sweep))
        heard = heard_by([subject.runs for subject in subjects])
        self._shifts = dict(zip(subjects, shifted_orders(heard, sweep.shifts), strict=True))
        self._samples = {space: sample_of(space, own, subjects) for space, own in intake.regions.items()}
        self._cohorts: dict[str, _Cohort] = {}
        self._places = {
            (subject, modality): self._enrol(subject, modality)
            for subject in subjects
            for modality in filter(subject.has, sweep.modalities)
        }
        self._block_keys: dict[tuple[str, Block], str] = {}

    def submit(self) -> None:
        for modality, model in dict.fromkeys((each.modality, each.names[1]) for each in self.conditions):
            own = [each for each in self.conditions if (each.modality, each.names[1]) == (modality, model)]
            blocks = [block for condition in own for block in condition.blocks]
            runs = [
                run for cohort in self._cohorts.values() if cohort.modality == modality for run in cohort.runs
            ]
            self.makers[modality].submit(model, blocks, runs, partial(self._submit_fits, own))

    def scores(self, subject: Subject, condition: Condition, name: str = "r") -> Array | None:
        """One of a fit's arrays over all the subject's targets, or None if any piece has failed."""
        if not subject.has(condition.modality):
            return None
        cohort, pieces = self._places[subject, condition.modality]
        parts = [self.shelf.load(self._key(cohort, piece, condition), name) for piece in pieces]
        found = [part for part in parts if part is not None]
        return np.concatenate(found, axis=-1) if len(found) == len(parts) else None

    def shifted_scores(
        self, subject: Subject, sides: Sequence[Sequence[Condition]]
    ) -> tuple[Array, list[Array]] | None:
        """The targets shifted in all these conditions, and each side's mean (1 + shift, target) for them."""
        conditions = [condition for side in sides for condition in side]
        if not all(subject.has(each.modality) for each in conditions):
            return None
        whole, scores = self._mapped.issuperset(conditions), {}
        targets = subject.targets
        if not whole:
            _, pieces = self._places[subject, conditions[0].modality]
            targets = np.concatenate([piece.targets[piece.sample] for piece in pieces])
        places = np.searchsorted(subject.targets, targets)
        for condition in conditions:
            r, null = (self.scores(subject, condition, name) for name in ("r", "null"))
            if r is None or null is None:
                return None
            scores[condition] = np.vstack([r[places], null[:, places] if condition in self._mapped else null])
        return targets, [np.mean([scores[each] for each in side], 0, float) for side in sides]

    def delays(self) -> list[int]:
        return sorted(
            {cohort.design.delays for cohort in self._cohorts.values() if cohort.modality == "words"}
        )

    def failures(self) -> list[Failure]:
        """Those with the same cause are named together."""
        found: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
        for (subject, modality), (cohort, pieces) in self._places.items():
            for condition in (each for each in self.conditions if each.modality == modality):
                keys = [self._key(cohort, piece, condition) for piece in pieces]
                for fault in filter(
                    None, map(self.shelf.store.fault, keys + self._inputs(cohort, condition))
                ):
                    found[fault.cause][0].add(subject.name)
                    found[fault.cause][1].add(" of ".join(filter(None, condition.names[:2])))
        return [
            Failure(item=f"{listing(sorted(names), 3)}: {listing(sorted(analyses), 3)}", cause=cause)
            for cause, (names, analyses) in found.items()
        ]

    def remarks(self) -> list[str]:
        """What was noted as each story's features were made."""
        runs = [run for subject in self.subjects for run in subject.runs if run.transcript]
        stories = {run.text: run.recording.story for run in runs}
        blocks = [each.blocks[-1] for each in self.conditions if each.modality == "words"]
        sources = {source for block in blocks for source in sources_of(block)}
        stored = [
            (story, self.shelf.stored(self.extraction.key(source, text)))
            for text, story in stories.items()
            for source in sources
        ]
        return sorted({f"{story}: {each.remark}" for story, each in stored if each and each.remark})

    def _enrol(self, subject: Subject, modality: Modality) -> tuple[_Cohort, list[_Piece]]:
        key, design = (self._for_words if modality == "words" else self._for_audio)(subject)
        key = digest(key, [fold.key for fold in design.folds], design.shifts.tolist())
        cohort = self._cohorts.setdefault(key, _Cohort(key, modality, design, subject.runs, []))
        count = min(len(subject.targets), -(-len(subject.targets) * subject.volumes // BATCH_VALUES))
        scans, pieces = [run.key for run in subject.runs], []
        for index, targets in enumerate(np.array_split(subject.targets, count)):
            sample = np.flatnonzero(self._samples[subject.space][targets])
            pieces.append(
                _Piece(subject, targets, digest(scans, index, count), sample, digest(sample.tolist()))
            )
        cohort.pieces.extend(pieces)
        return cohort, pieces

    def _for_words(self, subject: Subject) -> tuple[str, FitDesign]:
        runs, tr, components = subject.runs, subject.runs[0].tr, self.sweep.components
        rows = [(run.volumes_of("words"), run.scan.volumes) for run in runs]
        delays = self.sweep.delays or default_delays(tr)
        design = FitDesign(rows, delays, components, subject.folds, self._shifts[subject])
        texts, timing = [run.text.key for run in runs], [(volume.tolist(), count) for volume, count in rows]
        return digest(texts, timing, delays, components), design

    def _for_audio(self, subject: Subject) -> tuple[str, FitDesign]:
        """Its features come a row to a volume, already convolved, so they need no lags."""
        rows = [(np.arange(run.scan.volumes), run.scan.volumes) for run in subject.runs]
        design = FitDesign(rows, 1, self.sweep.speech_components, subject.folds, self._shifts[subject])
        heard = [(run.sound, run.audio_times.tolist()) for run in subject.runs]
        return digest(heard, design.components), design

    def _submit_fits(self, conditions: Sequence[Condition]) -> None:
        for cohort in self._cohorts.values():
            ready = [
                each
                for each in conditions
                if each.modality == cohort.modality
                and all(map(self.shelf.store.has, self._inputs(cohort, each)))
            ]
            packs = list(constrained_batches(cohort.pieces, BATCH_VALUES, get_len=_Piece.size, strict=False))
            for group in _groups(ready, cohort.design):
                for pack in packs:
                    fits = {
                        self._key(cohort, piece, condition): self._fit(condition, piece, place)
                        for condition in group
                        for place, piece in enumerate(pack)
                    }
                    missing = {key: fit for key, fit in fits.items() if not self.shelf.stored(key)}
                    material = partial(self._material, cohort, pack, list(missing.values()))
                    self.coordinator.submit(Batch(self.fitter, missing, material, self.shelf.keep))

    def _fit(self, condition: Condition, piece: _Piece, place: int) -> Fit:
        shifted = np.arange(len(piece.targets)) if condition in self._mapped else piece.sample
        return Fit(condition, place, len(self.subjects) == 1, shifted if self.sweep.shifts else None)

    def _key(self, cohort: _Cohort, piece: _Piece, condition: Condition) -> str:
        blocks = [self._block_key(cohort, block) for block in condition.blocks]
        is_whole = condition in self._mapped or len(piece.sample) == len(piece.targets)
        sample = piece.sample_key if self.sweep.shifts and not is_whole else None
        return digest("fit", _VERSION, blocks, piece.key, len(self.subjects) == 1, sample)

    def _block_key(self, cohort: _Cohort, block: Block) -> str:
        if (cohort.key, block) not in self._block_keys:
            features = [self.makers[block.modality].keys(block, run) for run in cohort.runs]
            key = digest(cohort.key, features, block.variant, block.distance, block.width)
            self._block_keys[cohort.key, block] = key
        return self._block_keys[cohort.key, block]

    def _inputs(self, cohort: _Cohort, condition: Condition) -> list[str]:
        pairs = [(block, run) for block in condition.blocks for run in cohort.runs]
        return [key for pair in pairs for key in self.makers[cohort.modality].keys(*pair)]

    def _material(self, cohort: _Cohort, pack: Sequence[_Piece], fits: Sequence[Fit]) -> FitInputs:
        # Windows at all distances hold the same arrays, which then travel once.
        words: dict[Block, list[Array]] = {}
        features = {}
        for block in {block for fit in fits for block in fit.condition.blocks}:
            plain = block.model_copy(update={"distance": None, "width": 1})
            if plain not in words:
                words[plain] = [self.makers[block.modality].features(plain, run) for run in cohort.runs]
            features[block] = words[plain]
        responses = {
            place: np.vstack([self.shelf.responses(run.scan, piece.targets) for run in piece.subject.runs])
            for place, piece in enumerate(pack)
            if any(fit.piece == place for fit in fits)
        }
        keys = {block: self._block_key(cohort, block) for block in features}
        return FitInputs(cohort.design, keys, features, responses)

    def _needs(self) -> Needs:
        size = max(map(self._solver_bytes, self._cohorts.values()))
        return Needs(_FITTER_GB + size / GB, gpus=1, single_threaded=True)

    def _solver_bytes(self, cohort: _Cohort) -> int:
        design, volumes = cohort.design, len(cohort.design.run_of_volume)
        widths = [model.architecture.width for model in self.sweep.models if model.architecture]
        width = design.components or (max(widths) if cohort.modality == "audio" else volumes)
        axes = min(volumes, 2 * width * design.delays)
        # A solver holds about seven float32 (axis, volume) matrices, and takes thirty float64 ones to make.
        return axes * volumes * (_together(design) * len(design.folds) * 7 * 4 + 30 * 8)


def _together(design: FitDesign) -> int:
    return _BATCH_CONDITIONS if design.components else 1


def _groups(conditions: Sequence[Condition], design: FitDesign) -> Iterator[Sequence[Condition]]:
    """Conditions to send together. Those of one layer have their features in common."""
    ordered = sorted(conditions, key=lambda each: (each.blocks[-1].variant, each.blocks[-1].layer or 0))
    return chunked(ordered, _together(design))

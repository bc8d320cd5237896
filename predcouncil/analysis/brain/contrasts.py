"""Paired contrasts between models: those that a sweep names, and the ladder of Millet et al. (2022)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from predcouncil.analysis.brain.subjects import Subject
from predcouncil.errors import InputError
from predcouncil.schemas.sweep import CONTRAST, SPECIFICITIES, Specificity, Sweep
from predcouncil.wording import listing

_Side = tuple[str, ...]


@dataclass(frozen=True)
class ModelContrast:
    analysis: str
    name: str | None
    # For each subject: the models whose mean score counts, and those whose mean is taken from it.
    sides: Mapping[Subject, tuple[_Side, _Side]]


def contrasts_of(sweep: Sweep, subjects: Sequence[Subject]) -> Iterator[ModelContrast]:
    for name, sides in sweep.contrasts.items():
        yield ModelContrast(CONTRAST, name, dict.fromkeys(subjects, sides))
    if sweep.specificity:
        steps = {subject: list(pairwise(_ladder(sweep.specificity, subject))) for subject in subjects}
        for step, analysis in enumerate(SPECIFICITIES):
            if all(all(own[step]) for own in steps.values()):
                yield ModelContrast(analysis, None, {each: own[step][::-1] for each, own in steps.items()})


def _ladder(models: Specificity, subject: Subject) -> list[_Side]:
    """Random, non-speech, non-native and native, for this listener."""
    if not isinstance(models.native, dict):
        return [models.random, models.non_speech, models.non_native, models.native]
    natives = {language.casefold(): name for language, name in models.native.items()}
    heard = {run.recording.language or run.recording.story for run in subject.runs}
    own = {natives.get(language.casefold(), "") for language in heard}
    if len(own) > 1 or not all(own):
        raise InputError(
            f"`specificity` has native models for {listing(models.native)}, and needs one for {subject.name},"
            f" who has {listing(sorted(heard))}. Give each listener's `language` in the recordings table."
        )
    foreign = dict.fromkeys(name for name in (*natives.values(), *models.non_native) if name not in own)
    return [models.random, models.non_speech, tuple(foreign), tuple(own)]

"""What a speech model is given of a stored sound, and what decides its activations."""

from collections.abc import Sequence

from predcouncil.agents.speech.framing import Excerpt, Framing, RecordingStatistics, Window
from predcouncil.schemas.record import digest
from predcouncil.schemas.space import StoredSound
from predcouncil.schemas.sweep import LOG_MEL, SweepModel
from predcouncil.store.artifacts import ArtifactStore

# Raised when a change in the code would give other activations.
_VERSION = 1


def activations_key(model: SweepModel | None, seed: int, *, untrained: bool) -> str:
    """With no model, it is that of the log-mel control."""
    if not model:
        return digest(LOG_MEL, _VERSION)
    settings = model.model_dump(include={"name", "revision", "window", "margin", "precision"})
    return digest(settings, _VERSION, seed if untrained or model.untrained else None)


def excerpt_of(
    artifacts: ArtifactStore,
    sound: StoredSound,
    framing: Framing,
    windows: Sequence[Window],
    moments: RecordingStatistics,
) -> Excerpt:
    span = framing.samples(range(windows[0].frames.start, windows[-1].frames.stop))
    return Excerpt(artifacts.samples(sound, span), tuple(windows), moments)

"""The settings and results of probes, ABX, and the link to human answers."""

from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from predcouncil.schemas.record import Record
from predcouncil.schemas.sweep import LOG_MEL, SweepModel

DEFAULT_MODEL = "facebook/wav2vec2-base-960h"
DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


class FeatureSource(NamedTuple):
    """A representation of sound. These are also the leading columns of each table."""

    model: str
    weights: Literal["trained", "untrained", "none", "given"]
    layer: int | None


MEL = FeatureSource(LOG_MEL, "none", None)
LISTENERS = "listeners"


class SpeechSettings(Record):
    models: tuple[SweepModel, ...] = Field(min_length=1)
    # Each model's untrained twin, and log-mel.
    controls: bool = True
    seed: int = Field(default=0, ge=0)
    # ABX: sounds of one label, speaker and context. Probes: rows.
    most: int = Field(ge=1)
    # 0 keeps each layer whole.
    components: int = Field(default=0, ge=0)
    embedder: SweepModel | None = None
    parser: str | None = None

    @model_validator(mode="after")
    def _models_differ(self) -> Self:
        if len({model.title for model in self.models} - {LOG_MEL}) < len(self.models):
            raise ValueError("two models have the same name")
        return self

"""A training run as its YAML file gives it, and what its work leaves in the store."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from predcouncil.schemas.council import Model
from predcouncil.schemas.glossary import Text
from predcouncil.schemas.record import Record

ObjectiveName = Literal["long_range", "contrastive", "ctc"]
Paths = Annotated[
    tuple[Path, ...], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
]
Decay = Annotated[float, Field(ge=0, lt=1)]
Measures = dict[str, float]


class SettingsHeader(Record):
    """What must be known of a file before its other keys can be checked."""

    model_config = ConfigDict(extra="allow")

    preset: Text | None = None
    objective: ObjectiveName | None = None


class Training(Record):
    """The optimiser's defaults are those of transformers' Trainer."""

    objective: ObjectiveName
    data: Paths = ()
    held_out: Paths = Field(default=(), description="Default: a tenth of the files of `data`.")
    model: Text | None = Field(default=None, description="The weights to start from: an id or a folder.")
    revision: str | None = Field(default=None, description="Pinned in the run when it is first used.")
    steps: PositiveInt
    batch_size: PositiveInt = Field(default=8, description="Examples in one pass through the model.")
    accumulate: PositiveInt = Field(default=1, description="Passes in one step.")
    learning_rate: PositiveFloat = 5e-5
    warmup_steps: int = Field(default=0, ge=0)
    betas: tuple[Decay, Decay] = (0.9, 0.999)
    epsilon: PositiveFloat = 1e-8
    weight_decay: float = Field(default=0, ge=0)
    clip_norm: PositiveFloat | None = 1
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    seed: int = Field(default=0, ge=0)
    evaluate_every: PositiveInt = 100
    held_out_examples: int = Field(default=64, ge=2, description="At most so many are measured.")
    checkpoint_every: PositiveInt = 500
    keep_every: PositiveInt | None = Field(default=None, description="Steps between kept models.")
    memory_gb: PositiveFloat | None = Field(default=None, description="Estimated if unset.")

    @property
    def weights(self) -> Model | None:
        return Model(model=self.model, revision=self.revision) if self.model else None

    @property
    def deciding(self) -> dict[str, JsonValue]:
        """The settings that decide the result. The data and the model count by content, not by name."""
        free = {"data", "held_out", "model", "checkpoint_every", "keep_every", "memory_gb"}
        return self.model_dump(mode="json", exclude=free)

    @model_validator(mode="after")
    def _warms_up_in_time(self) -> Self:
        if self.warmup_steps > self.steps:
            raise ValueError(f"`warmup_steps` is {self.warmup_steps}, more than the {self.steps} `steps`")
        return self


class LongRange(Training):
    """Caucheteux et al. (2023). Layers are numbered as in a sweep: 0 is the embeddings."""

    model: Text = "openai-community/gpt2"
    alpha: float = Field(default=0.5, ge=0, le=1, description="The high-level loss's share of the whole.")
    layer: int = Field(default=8, ge=0, description="Its activations, before tuning, are forecast.")
    distance: PositiveInt = 8
    distance_in: Literal["words", "tokens"] = "words"
    temperature: PositiveFloat = 0.1
    negatives: PositiveInt = 2000
    first_trained_layer: PositiveInt = 8
    context: int = Field(default=256, ge=8)
    dropout: bool = Field(default=True, description="The model's own, in the trained layers.")


class Speech(Training):
    architecture: dict[str, JsonValue] = Field(default={}, description="Arguments of Wav2Vec2Config.")
    freeze_convolutions: bool = False
    seconds: float = Field(default=15.6, gt=0, le=60, description="The longest example.")


class Contrastive(Speech):
    """Millet et al. (2022), A.1."""

    mask_share: float = Field(default=0.65, gt=0, le=1, description="Before overlaps are taken off.")
    mask_length: int = Field(default=10, ge=2, description="Frames.")
    negatives: PositiveInt = 100
    temperature: PositiveFloat = 0.1
    diversity_weight: float = Field(default=0.1, ge=0)
    gumbel_start: PositiveFloat = 2
    gumbel_end: PositiveFloat = 0.5
    gumbel_decay: float = Field(default=0.999995, gt=0, le=1)


class Ctc(Speech):
    """Millet et al. (2022), A.2."""

    labels: Literal["phones", "characters"] = "phones"
    seconds: float = Field(default=35, gt=0, le=60)


SETTINGS: dict[ObjectiveName, type[Training]] = {
    "long_range": LongRange,
    "contrastive": Contrastive,
    "ctc": Ctc,
}


class Point(Record):
    """`training` is the mean over the steps since the point before."""

    step: int
    training: Measures
    held_out: Measures


class Progress(Record):
    step: int = 0
    points: tuple[Point, ...] = ()
    # The measures of each step since the last point.
    recent: tuple[Measures, ...] = ()


class Lengths(Record):
    """How many values of the packed data each file gave."""

    key: str
    lengths: tuple[int, ...]


class Amount(Record):
    files: int
    examples: int
    # Tokens, or samples of sound.
    values: int


class TrainingRun(Record):
    """What a folder is committed to once it holds a checkpoint."""

    model: str | None
    settings: dict[str, JsonValue]
    data: str
    training: Amount
    held_out: Amount
    cautions: tuple[str, ...]

"""A brain sweep as its YAML file gives it, and what its work leaves in the store."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from predcouncil.schemas.council import Model
from predcouncil.schemas.glossary import Text
from predcouncil.schemas.record import Record

# What stands for a word: the model's activations, a part of them, or a control's features.
Variant = Literal["trained", "untrained", "syntactic", "semantic", "word_rate", "position", "log_mel"]
Control = Literal["ceiling", "word_rate", "position", "untrained", "log_mel"]
# What a model takes from a story. Each is also a column of the recordings table.
Modality = Literal["words", "audio"]
Confound = Literal["motion", "high_pass", "wm_csf", "global_signal", "compcor"]

BRAIN_SCORE, FORECAST, CEILING = "brain_score", "forecast", "ceiling"
CEILING_SHARE, CONTRAST, LOG_MEL = "ceiling_share", "contrast", "log_mel"
SPECIFICITIES = ("acoustic_specificity", "speech_specificity", "language_specificity")
DESTRIEUX = "destrieux"
WINDOW_SECONDS, MARGIN_SECONDS = 20, 2
# The fewest that can reach p < 0.05.
_FEWEST_SHIFTS = 20


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


# `layers: 8` means `layers: [8]`.
Layers = Annotated[tuple[int, ...], BeforeValidator(_listed), Field(min_length=1)]
Titles = Annotated[tuple[Text, ...], BeforeValidator(_listed)]
Side = Annotated[Titles, Field(min_length=1)]


class Architecture(Record):
    """What is known of a model before it is loaded."""

    layers: int
    # A speech model's: the kernel and stride of each convolution, and the units of its widest layer.
    convolutions: tuple[tuple[int, int], ...] = ()
    width: int = 0


class SweepModel(Record):
    name: Text = Field(
        description="A language or speech model's id or folder, or a cerebellar circuit's .npz."
    )
    label: Text | None = Field(default=None, description="Its name in the results. Default: `name`.")
    revision: str | None = Field(default=None, description="Pinned in the sweep when it is first used.")
    layers: Layers | None = Field(
        default=None, description="0 is the embeddings, and convolutions count back from -1. Default: all."
    )
    main_layer: int | None = Field(
        default=None, description="Mapped, tested and forecast from. Default: nearest to 2/3 of the depth."
    )
    context: int = Field(default=1024, ge=8, description="Tokens, and never more than the model's limit.")
    stride: int | None = Field(
        default=None, ge=1, description="Tokens between windows. Default: half of one."
    )
    window: float = Field(default=WINDOW_SECONDS, ge=1, le=120, description="Seconds of audio heard at once.")
    margin: float = Field(
        default=MARGIN_SECONDS, ge=0, description="Seconds at a window's edge, left unused."
    )
    untrained: bool = Field(default=False, description="Its architecture, with random weights.")
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "float32"
    memory_gb: float | None = Field(default=None, gt=0, description="Estimated from the weights if unset.")
    architecture: Architecture | None = Field(default=None, exclude=True, description="Found from its files.")

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _window_has_a_middle(self) -> Self:
        if self.margin > 0.45 * self.window:
            raise ValueError(
                f"a `margin` of {self.margin:g} s on both sides fills a {self.window:g} s `window`"
            )
        return self

    @property
    def is_circuit(self) -> bool:
        return self.name.lower().endswith(".npz")

    @property
    def modality(self) -> Modality:
        return "audio" if self.architecture and self.architecture.convolutions else "words"

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def weights(self) -> Model:
        return Model(
            model=self.name, revision=self.revision, precision=self.precision, memory_gb=self.memory_gb
        )


class Forecast(Record):
    distances: Annotated[tuple[int, ...], BeforeValidator(_listed)] = Field(min_length=1)
    width: int = Field(default=7, ge=1, le=64)
    depth_distance: int = Field(
        default=8, description="Depth is read at the listed distance nearest to this."
    )
    grid: bool = Field(
        default=True, description="False: other layers than the main one only at that distance."
    )
    syntax: bool = Field(
        default=False, description="Split the main layer's windows into syntax and semantics."
    )
    futures: int = Field(default=10, ge=1, le=100)
    parser: Text = Field(default="en_core_web_sm", description="A spaCy pipeline: its name, or its folder.")

    @property
    def at_depth(self) -> int:
        return min(self.distances, key=lambda distance: abs(distance - self.depth_distance))


class Bids(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    root: Path
    task: Annotated[tuple[Text, ...], BeforeValidator(_listed)] = Field(min_length=1)
    space: Text = "MNI152NLin2009cAsym"
    derivatives: Path | None = Field(
        default=None, description="Default: derivatives/fmriprep, or derivatives."
    )
    subjects: tuple[Text, ...] | None = None
    filters: dict[str, Text] = Field(default={}, description="More entities to match, as in {res: 2}.")
    confounds: tuple[Confound, ...] = ("motion", "high_pass", "wm_csf")
    words: dict[str, Path] = Field(
        default={}, description="By stim_file or task, where the events hold no words."
    )
    audio: dict[str, Path] = Field(
        default={}, description="By stim_file or task. Default: the events' stim_file."
    )


class Atlas(Record):
    maps: Annotated[tuple[Path, ...], BeforeValidator(_listed)] = Field(
        min_length=1, max_length=2, description="A NIfTI, left and right GIFTI or .annot, or a table."
    )
    labels: Path | None = Field(default=None, description="A table of index and name.")

    @model_validator(mode="before")
    @classmethod
    def _maps_alone(cls, value: Any) -> Any:
        return {"maps": value} if isinstance(value, str | list) else value


class Specificity(Record):
    """Models that differ in what they were trained on. Several in one place are averaged."""

    random: Titles = ()
    non_speech: Titles = ()
    non_native: Titles = ()
    native: dict[Text, Text] | Titles = Field(
        default=(), description="Or a model for each language: a listener's is native, and the rest are not."
    )

    @property
    def titles(self) -> tuple[str, ...]:
        native = self.native.values() if isinstance(self.native, dict) else self.native
        return (*self.random, *self.non_speech, *self.non_native, *native)

    @model_validator(mode="after")
    def _has_a_step(self) -> Self:
        foreign = self.non_native or (isinstance(self.native, dict) and len(self.native) > 1)
        if not any(map(all, pairwise([self.random, self.non_speech, foreign, self.native]))):
            raise ValueError("give two neighbours among random, non_speech, non_native and native")
        return self


class Sweep(Record):
    """A brain sweep, with the keys of its YAML file: `Sweep(recordings="scans.csv", models=["gpt2"])`."""

    recordings: Path | None = None
    bids: Bids | None = None
    models: Annotated[tuple[SweepModel, ...], BeforeValidator(_listed)] = Field(min_length=1)
    forecast: Forecast | None = None
    delays: int | None = Field(default=None, ge=1, le=100, description="Default: 9 s at the scan's TR.")
    components: int | None = Field(default=20, ge=1)
    speech_components: int | None = Field(
        default=None, ge=1, description="Default: `components` if that is given, or else no PCA."
    )
    folds: int = Field(default=5, ge=2)
    gap: int | None = Field(
        default=None,
        ge=0,
        description="Volumes between test and training rows. Default: 12 s. The paper's: 0.",
    )
    controls: tuple[Control, ...] = ("ceiling", "word_rate", "position", "untrained", "log_mel")
    least_ceiling: float = Field(default=0.05, gt=0, lt=1, description="No score is divided by a lower one.")
    contrasts: dict[Text, tuple[Side, Side]] = Field(default={}, description="The first less the second.")
    specificity: Specificity | None = None
    atlas: Atlas | None = None
    mask: Path | None = Field(default=None, description="For NIfTI scans that have none of their own.")
    partial_stories: bool = Field(default=False, description="The scans are meant to miss much of a story.")
    fdr: float = Field(default=0.05, gt=0, lt=1)
    permutations: int | None = Field(
        default=None,
        ge=0,
        description="Shifts of the story, which show chance. Default: 20. 0 tests nothing.",
    )
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="before")
    @classmethod
    def _components_for_all(cls, value: Any) -> Any:
        return {"speech_components": value.get("components")} | value if isinstance(value, dict) else value

    @property
    def modalities(self) -> tuple[Modality, ...]:
        return tuple(sorted({model.modality for model in self.models}, reverse=True))

    @property
    def shifts(self) -> int:
        return _FEWEST_SHIFTS if self.permutations is None else self.permutations

    def forecast_for(self, model: SweepModel) -> Forecast | None:
        """Its distances are in words, so a speech model has none."""
        return self.forecast if model.modality == "words" else None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.recordings is None) == (self.bids is None):
            raise ValueError("give either `recordings` or `bids`")
        titles = [model.title for model in self.models]
        if repeated := {title for title in titles if titles.count(title) > 1}:
            raise ValueError(f"two models are named {min(repeated)!r}: give one a `label`")
        compared = [title for sides in self.contrasts.values() for side in sides for title in side]
        if unknown := {*compared, *(self.specificity.titles if self.specificity else ())} - {*titles}:
            raise ValueError(f"no model is named {min(unknown)!r}. The models are: {', '.join(titles)}")
        if 0 < self.shifts < _FEWEST_SHIFTS:
            raise ValueError(
                f"under {_FEWEST_SHIFTS} permutations cannot reach p < 0.05: ask for more, or for 0"
            )
        return self


class Block(Record):
    """Features that get a PCA of their own: X, or with a distance the forecast window X^(d)."""

    variant: Variant
    model: str | None = None
    layer: int | None = None
    distance: int | None = None
    width: int = 1
    modality: Modality = "words"


class Condition(Record):
    """One encoding model. A forecast has the blocks X and X^(d), and is named by the second."""

    analysis: str
    blocks: tuple[Block, ...]

    @property
    def modality(self) -> Modality:
        return self.blocks[0].modality

    @property
    def names(self) -> tuple[str, str | None, int | None, int | None]:
        last = self.blocks[-1]
        return self.analysis, last.model, last.layer, last.distance

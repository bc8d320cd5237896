"""The cerebellar language circuit: its settings, its variants, and what is measured of it."""

from typing import Literal

from pydantic import Field

from predcouncil.schemas.failure import Failure
from predcouncil.schemas.record import Record


class Anatomy(Record):
    """The wiring. Every variant is this one model."""

    purkinje_cells: int = Field(default=192, ge=1, le=4096)
    leak: float = Field(default=0.14, gt=0, le=1, description="The slope of the leaky ReLU below zero.")
    feedback: bool = True
    relay_cells: int | None = Field(default=None, ge=1, description="A learned bottleneck in the feedback.")
    inhibitory_output: bool = False
    signed_input: bool = Field(default=False, description="Excitatory fibres beside inhibitory interneurons.")
    modules: int = Field(default=1, ge=1, le=64)
    code_size: int | None = Field(default=None, ge=1, description="Output cells that spell a word's vector.")


class Learning(Record):
    epochs: int = Field(default=8, ge=1, le=1000)
    rate: float = Field(default=0.0064, gt=0, le=1)
    decay: bool = Field(default=True, description="The rate falls in a straight line to zero.")
    clip_norm: float = Field(default=8, gt=0)
    batch: int = Field(default=64, ge=1, le=4096, description="Sentences.")
    through_time: bool = Field(default=True, description="An error reaches back to the sentence's start.")
    exploration: float = Field(
        default=0.32, ge=0, le=1, description="How often, in the first epoch, the best module is passed over."
    )


class CircuitDesign(Record):
    anatomy: Anatomy = Anatomy()
    learning: Learning = Learning()


VARIANTS = {
    "base": CircuitDesign(),
    "convergent": CircuitDesign(anatomy=Anatomy(relay_cells=48)),
    "inhibitory": CircuitDesign(anatomy=Anatomy(inhibitory_output=True)),
    "sign-restricted": CircuitDesign(anatomy=Anatomy(signed_input=True)),
    "modular": CircuitDesign(anatomy=Anatomy(modules=10, code_size=16), learning=Learning(batch=128)),
    "no-bptt": CircuitDesign(learning=Learning(through_time=False)),
    "no-feedback": CircuitDesign(anatomy=Anatomy(feedback=False)),
}

DEFAULT_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"

Kernel = Literal["rbf", "linear"]
HeldOut = Literal["sentences and words", "sentences"]


class Roles(Record):
    """Balanced accuracies, of which chance is 0.5."""

    subject: float | None = None
    verb: float | None = None
    object: float | None = None


class Probe(Record):
    layer: str
    kernel: Kernel
    held_out: HeldOut
    accuracy: Roles


class Score(Record):
    top5: float | None
    targets: int


# By test ("sentences", "books" or "treebank"), then by word class or "all".
Scores = dict[str, dict[str, Score]]
# By the sentences probed: "generated" or "treebank".
Probes = dict[str, list[Probe]]


def find_probe(
    probes: Probes,
    layer: str = "Purkinje cells",
    source: str = "generated",
    kernel: Kernel = "rbf",
    held_out: HeldOut = "sentences and words",
) -> Roles:
    """By default the headline: the paper's probe, on sentences and words that it never saw."""
    wanted = (layer, kernel, held_out)
    found = (each for each in probes.get(source, ()) if (each.layer, each.kernel, each.held_out) == wanted)
    return next((each.accuracy for each in found), Roles())


class Trajectory(Record):
    """A sentence in the Purkinje cells' first two principal components."""

    words: list[str]
    roles: list[str]
    intact: list[tuple[float, float]]
    blocked: list[tuple[float, float]]


class Histogram(Record):
    centres: list[float]
    shares: list[float]
    silent: float = Field(description="The share of weights within a hundredth of their RMS of zero.")


class Measures(Record):
    top5: float
    top5_blocked: float
    top5_all_modules: float | None
    svo: Roles
    scores: Scores
    blocked_scores: Scores
    probes: Probes
    histograms: dict[str, Histogram]
    trajectories: list[Trajectory]


class CircuitRun(Measures):
    variant: str
    seed: int
    design: CircuitDesign
    checkpoint: str


class Controls(Record):
    """What needs no circuit."""

    scores: dict[str, Scores]
    probes: Probes
    # The sentences that each source gave the probes.
    probed: dict[str, int]
    repeated: float = Field(description="The share of held-out targets in sentences that training also has.")


class CerebellumSettings(Record):
    """What a user may ask for."""

    variants: tuple[str, ...] = Field(min_length=1)
    seeds: int = Field(ge=1, le=1000)
    epochs: int | None = Field(ge=1, le=1000)
    sentences: int | None = Field(ge=50)
    vocabulary: int = Field(ge=20, le=30_000)
    cells: int = Field(ge=2, le=1024)
    rate: float = Field(gt=0, le=1)
    decay: bool
    vectors: str = Field(min_length=1)


class CorpusFacts(Record):
    books: int
    held_out_books: list[str]
    training_sentences: int
    training_targets: int
    held_out_sentences: int
    vocabulary: int
    unknown: float = Field(description="The share of held-out words that are outside the vocabulary.")


class Quartiles(Record):
    median: float
    lower: float
    upper: float
    seeds: int


class CircuitResults(Record):
    """results.json."""

    version: str
    settings: CerebellumSettings
    corpus: CorpusFacts
    summary: dict[str, dict[str, Quartiles | None]]
    runs: list[CircuitRun]
    controls: Controls | None
    cautions: list[str]
    failures: list[Failure]

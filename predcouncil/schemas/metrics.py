"""Everything that the analysis finds: the content of metrics.json. docs/analysis.md defines each figure."""

from typing import Literal

from pydantic import Field

from predcouncil.schemas.calibration import Skill
from predcouncil.schemas.record import Record
from predcouncil.schemas.summary import Consistency, Explained, Headline, Summary

# A pair that shares no entry is left out.
Pairs = dict[str, dict[str, float]]
Shuffle = Literal["full", "hypothesis", "study"]


class Estimate(Explained):
    """A figure with its 95% interval, and how many studies or pairs it rests on."""

    value: float | None
    low: float | None
    high: float | None
    n: int


class Effect(Estimate):
    """A mean difference, with a two-sided test against 0."""

    p: float | None
    df: float | None


class MixedEffect(Effect):
    study_sd: float | None
    member_sd: float | None
    residual_sd: float | None


class Selection(Record):
    """What counts toward the metrics, and what does not."""

    studies: tuple[str, ...]
    members: tuple[str, ...]
    excluded: tuple[str, ...] = Field(description="Studies that the user left out.")
    versions: dict[str, str] = Field(description="Each uncounted version of a study, and the counted one.")
    left_out: tuple[str, ...] = Field(description="Members that have not passed the exam.")
    repeats: dict[str, str] = Field(description="Each further name of a model, and the one it counts under.")
    silent: tuple[str, ...] = Field(description="Counted studies that were judged and address no factor.")
    unjudged: tuple[str, ...] = Field(description="Counted studies with no score, and work failed or to do.")
    general_only: tuple[str, ...] = Field(description="Studies kept out of the tests between contexts.")


class Part(Consistency):
    """The consistencies within one context, one hypothesis or both. "" stands for all of them."""

    context: str
    hypothesis: str
    alpha: float | None
    ac_pairs: Pairs


class Agreement(Explained):
    """How far the members agree, whatever the scale of their scores."""

    alpha: Estimate = Field(description="Krippendorff's, on the hypothesis means.")
    alpha_factors: float | None = Field(description="The same on single factors.")
    correlation: float | None = Field(description="Mean Pearson r of two members across studies.")
    effective_judges: float | None
    overlap: float | None = Field(description="The share of scored factors that several members scored.")


class ShuffleTest(Explained):
    """AC after a shuffle. `p` is the chance of an AC as low as the one observed."""

    mean: float | None
    sd: float | None
    p: float | None
    permutations: int = Field(description="Those that left AC defined.")


class Envelope(Record):
    """The points x with (x - centre)ᵀ shape⁻¹ (x - centre) ≤ 1."""

    centre: tuple[float, ...]
    shape: tuple[tuple[float, ...], ...]
    volume: float
    gap: float = Field(description="Certified: the volume is within this fraction of the least possible.")


class Cloud(Explained):
    """A set of studies in one context."""

    placed: int = Field(description="Studies with every coordinate.")
    temperature: float | None
    ellipsoid: Envelope | None
    means: dict[str, float | None]


class Dispersion(Cloud):
    """A cloud with the uncertainty of its temperature."""

    low: float | None = Field(description="The lowest temperature with any one study dropped.")
    high: float | None
    by_member: dict[str, float | None]
    member_mean: float | None
    member_sem: float | None


class TemperatureTest(Explained):
    """Two contexts' temperatures, on the studies placed in both."""

    n: int
    first: float | None
    second: float | None
    ratio: float | None
    p: float | None = Field(description="Two-sided, from swapping the contexts within studies.")
    swaps: int
    member_log_ratio: Effect = Field(description="Each member's own ratio at equal n, tested across members.")


class Shift(Record):
    """One hypothesis's change from the first context to the second."""

    by_pair: Effect = Field(description="The paper's test: each study and member is one observation.")
    by_study: Effect = Field(description="Each study's council mean is one observation.")
    mixed: MixedEffect = Field(description="With study and member as crossed random effects.")


class Movement(Explained):
    """The mean of the shift vectors, over the studies placed in both contexts."""

    n: int
    mean: tuple[float, ...] | None
    alignment: float | None = Field(description="The length of the mean unit vector: 1 if all are parallel.")


class Contrast(Record):
    """Two contexts, on the factors that apply to both."""

    first: str
    second: str
    factors: tuple[int, ...]
    positions: dict[str, tuple[tuple[float | None, ...], ...]] = Field(
        description="Each study that takes part, in the first context and in the second."
    )
    shifts: dict[str, Shift]
    vectors: dict[str, tuple[float, ...]]
    cosines: dict[str, float] = Field(description="Each vector against the mean of the others.")
    movement: Movement
    movement_without_outliers: Movement
    temperature: TemperatureTest
    temperature_without_outliers: TemperatureTest


class Distances(Explained):
    mean: dict[str, float] = Field(description="Each study's mean MSD to the others, nearest first.")
    central: tuple[str, ...]
    outliers: tuple[str, ...]
    fence: float | None = Field(description="The mean MSD past which a study is an outlier.")
    reference: str | None
    to_reference: Pairs = Field(description="By context and study.")
    lc_pairs: Pairs | None
    lac_lit_pairs: Pairs = Field(description="By study and member.")
    lac_agent_pairs: Pairs


class Variant(Headline):
    """The map with other members. A move is a study's root-mean-square change in position."""

    mean_move: float | None
    largest_move: float | None
    scored_studies: int
    means: dict[str, dict[str, float]] = Field(description="By context and hypothesis, where defined.")


class Subset(Headline):
    studies: tuple[str, ...]
    clouds: dict[str, Cloud]


class MemberRecord(Explained):
    """What one member did, over the counted studies."""

    counted: bool
    cells: int
    scored: int
    failed: int
    studies: int = Field(description="Those to which it gave some score.")
    coverage: float | None
    strength: float | None = Field(description="Its mean absolute score.")
    exam: Skill | None


class Metrics(Summary):
    findings: tuple[str, ...] = ()
    cautions: tuple[str, ...] = Field(default=(), description="What a reader must know before the findings.")
    permutations: int
    resamples: int
    seed: int
    selection: Selection
    members: dict[str, MemberRecord]
    means: dict[str, dict[str, Estimate]] = Field(description="Over studies, by context and hypothesis.")
    intervals: dict[str, Estimate] = Field(description="Of ac, lc, lac, lac_lit and lac_agent.")
    parts: tuple[Part, ...]
    agreement: Agreement
    shuffles: dict[Shuffle, ShuffleTest]
    distances: Distances
    dispersion: dict[str, Dispersion]
    dispersion_without_outliers: dict[str, Dispersion]
    contrasts: tuple[Contrast, ...]
    without_member: dict[str, Variant]
    with_all_members: Variant | None
    empirical: Subset
    by_year: dict[int, dict[str, Cloud]] = Field(description="The studies published up to each year.")

    def _shown(self) -> dict[str, object]:
        def rounded(figures: dict[str, float | None]) -> dict[str, float | None]:
            return {name: value and float(f"{value:.3g}") for name, value in figures.items()}

        return {
            "studies": len(self.selection.studies),
            "members": len(self.selection.members),
            **rounded({"ac": self.ac, "lc": self.lc, "lac": self.lac}),
            "temperature": rounded(self.temperature),
            "cautions": self.cautions,
            "findings": self.findings,
        }

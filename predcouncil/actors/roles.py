"""The roles that actors play. Ray's dashboard and logs show an actor under its role's class name.

A role says what its actor loads and what that needs. `load` runs in the actor, so it imports its worker
itself, and a job that has nothing left to do never imports torch.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from predcouncil.actors.placement import Needs, needs_of
from predcouncil.engines.architectures import require_chat_model
from predcouncil.schemas.answer import Shortlist
from predcouncil.schemas.calibration import MemberTrial
from predcouncil.schemas.cases import LabelledCase
from predcouncil.schemas.council import Member, Model
from predcouncil.schemas.glossary import Factor
from predcouncil.schemas.paper import Paper
from predcouncil.schemas.record import Record

if TYPE_CHECKING:
    from predcouncil.agents.cerebellum.simulator import CircuitInputs, CircuitStep
    from predcouncil.agents.encoder.extractor import WordFeatures
    from predcouncil.agents.encoder.fitter import Fit, FitInputs
    from predcouncil.agents.imlepp.tasks import Call
    from predcouncil.agents.reader.describe import Description
    from predcouncil.agents.reader.read import ParsedPaper
    from predcouncil.agents.scorer.member import ExamConfig, ScoringInputs
    from predcouncil.agents.speech.evaluation import ProbeSpec
    from predcouncil.agents.speech.targets import Token
    from predcouncil.agents.training.model_spec import ModelSpec
    from predcouncil.agents.training.trainer import TrainingSegment, TrainingState
    from predcouncil.files.brain.transcripts import Text
    from predcouncil.schemas.array import Array
    from predcouncil.schemas.sweep import Sweep, SweepModel, Variant

Payload = TypeVar("Payload")
Item = TypeVar("Item")
Result = TypeVar("Result")

# Takes the payload that a batch of tasks shares and their items, and gives one result for each item.
Worker = Callable[[Payload, Sequence[Item]], Sequence[Result]]
NamedArrays = Mapping[str, "Array"]


class Role(ABC, Generic[Payload, Item, Result]):
    # What an `Observer` calls it, and what its progress line says. With no activity, it reports no progress.
    name: str
    activity: str | None
    # The roles whose results may bring it more work. It stays loaded until they are done.
    after: ClassVar[tuple[type[Role[Any, Any, Any]], ...]] = ()

    def __init__(self, model: Model | None = None, *, memory_gb: float = 1) -> None:
        """`model` is downloaded before any work, and decides the memory. `memory_gb` is for the others."""
        self.model, self.memory_gb = model, memory_gb

    @abstractmethod
    def load(self) -> Worker[Payload, Item, Result]: ...

    def needs(self) -> Needs:
        """Asked only if there may be work for the role, since it may have to ask the model hub."""
        return needs_of(self.model) if self.model else Needs(self.memory_gb, gpus=1, single_threaded=True)


AnyRole = Role[Any, Any, Any]


class Reader(Role[bytes, str, "ParsedPaper"]):
    name, activity = "reading", "Reading papers"

    def load(self) -> Worker[bytes, str, ParsedPaper]:
        from predcouncil.agents.reader.read import read_paper

        return lambda content, names: [read_paper(name, content) for name in names]

    def needs(self) -> Needs:
        return Needs(0.5, single_threaded=True)


class Retriever(Role[Paper, Factor, Shortlist]):
    name, activity, after = "retrieval", "Finding passages", (Reader,)
    model: Model

    def load(self) -> Worker[Paper, Factor, Shortlist]:
        from predcouncil.agents.scorer.retrieval import PassageRetriever

        return PassageRetriever(self.model)


class Describer(Role[dict[str, bytes], tuple[str, str], "Description"]):
    name, activity, after = "figures", "Describing figures", (Reader, Retriever)
    model: Model

    def load(self) -> Worker[dict[str, bytes], tuple[str, str], Description]:
        from predcouncil.agents.reader.describe import FigureDescriber

        return FigureDescriber(self.model)


class Scorer(Role["ScoringInputs | ExamConfig | None", Any, Record]):
    after = (Reader, Retriever, Describer)
    model: Member

    def __init__(self, member: Member) -> None:
        super().__init__(member)
        self.name, self.activity = member.name, f"Scoring with {member.name}"

    def load(self) -> Worker[ScoringInputs | ExamConfig | None, Any, Record]:
        from predcouncil.agents.scorer.member import MemberScorer

        return MemberScorer(self.model)

    def needs(self) -> Needs:
        require_chat_model(self.model)
        return super().needs()


class TrialScorer(Role["ExamConfig", Sequence[LabelledCase], MemberTrial]):
    """A member that is timed as it loads and answers."""

    activity = None
    model: Member

    def __init__(self, member: Member) -> None:
        super().__init__(member)
        self.name = member.name

    def load(self) -> Worker[ExamConfig, Sequence[LabelledCase], MemberTrial]:
        from predcouncil.agents.scorer.trial import TrialRunner

        return TrialRunner(self.model)


class Extractor(Role["tuple[Text, Variant]", Any, "WordFeatures"]):
    """Turns a story's words into the activations of a language model or a circuit."""

    def __init__(self, source: SweepModel, sweep: Sweep) -> None:
        super().__init__(None if source.is_circuit else source.weights, memory_gb=source.memory_gb or 1.2)
        self.source, self.sweep = source, sweep
        self.name, self.activity = source.title, f"Extracting features with {source.title}"

    def load(self) -> Worker[tuple[Text, Variant], Any, WordFeatures]:
        from predcouncil.agents.encoder.extractor import WordFeatureExtractor

        return WordFeatureExtractor(self.source, self.sweep)

    def needs(self) -> Needs:
        if (forecast := self.sweep.forecast) and forecast.syntax:
            from predcouncil.agents.encoder.syntax import load_parser

            load_parser(forecast.parser)
        return needs_of(self.model) if self.model else Needs(self.memory_gb, gpus=1)


class SpeechExtractor(Role[Payload, int | None, NamedArrays]):
    """Turns sound into a speech model's activations, or with no model into a log-mel spectrogram."""

    def __init__(
        self,
        worker: Callable[[SweepModel | None, int, Model | None], Worker[Payload, int | None, NamedArrays]],
        source: SweepModel | None,
        seed: int,
    ) -> None:
        from predcouncil.schemas.sweep import LOG_MEL

        super().__init__(source.weights if source else None, memory_gb=0.8)
        self.worker, self.source, self.seed = worker, source, seed
        self.name = source.title if source else LOG_MEL
        self.activity = f"Extracting features with {self.name}"

    def load(self) -> Worker[Payload, int | None, NamedArrays]:
        return self.worker(self.source, self.seed, self.model)

    def needs(self) -> Needs:
        return needs_of(self.model) if self.model else Needs(self.memory_gb)


class Fitter(Role["FitInputs", "Fit", NamedArrays]):
    name, activity, after = "fits", "Fitting encoding models", (Extractor, SpeechExtractor)

    def load(self) -> Worker[FitInputs, Fit, NamedArrays]:
        from predcouncil.agents.encoder.fitter import RidgeFitter

        return RidgeFitter()


class Annotator(Role[None, "tuple[str, Sequence[Token]]", NamedArrays]):
    name, activity = "targets", "Embedding the words that probes predict"
    model: Model

    def __init__(self, model: Model, parser: str) -> None:
        super().__init__(model)
        self.parser = parser

    def load(self) -> Worker[None, tuple[str, Sequence[Token]], NamedArrays]:
        from predcouncil.agents.speech.targets import TargetEncoder

        return TargetEncoder(self.parser, self.model)


class Prober(Role["tuple[Array, NamedArrays]", "ProbeSpec", NamedArrays]):
    name, activity, after = "probes", "Fitting probes", (Annotator, SpeechExtractor)

    def load(self) -> Worker[tuple[Array, NamedArrays], ProbeSpec, NamedArrays]:
        from predcouncil.agents.speech.evaluation import ProbeFitter

        return ProbeFitter()


class Comparer(Role[Sequence["Array"], Sequence["Array"], NamedArrays]):
    name, activity, after = "distances", "Measuring distances between clips", (SpeechExtractor,)

    def load(self) -> Worker[Sequence[Array], Sequence[Array], NamedArrays]:
        from predcouncil.agents.speech.evaluation import DtwComparer

        return DtwComparer()


class Trainer(Role["TrainingState", "TrainingSegment | None", Any]):
    # Its plan knows of one task at a time, and reports steps instead.
    name, activity = "training", None

    def __init__(self, spec: ModelSpec, *, memory_gb: float) -> None:
        super().__init__(spec.settings.weights, memory_gb=memory_gb)
        self.spec = spec

    def load(self) -> Worker[TrainingState, TrainingSegment | None, Any]:
        from predcouncil.agents.training.trainer import ModelTrainer

        return ModelTrainer(self.spec)

    def needs(self) -> Needs:
        return Needs(self.memory_gb, gpus=1)


class Embedder(Role[Sequence[str], int, NamedArrays]):
    name, activity = "word vectors", "Embedding the vocabulary"
    model: Model

    def load(self) -> Worker[Sequence[str], int, NamedArrays]:
        from predcouncil.agents.cerebellum.simulator import WordEncoder

        return WordEncoder(self.model)


class Simulator(Role["CircuitInputs", "CircuitStep", Any]):
    name, activity, after = "circuits", "Training and measuring circuits", (Embedder,)

    def load(self) -> Worker[CircuitInputs, CircuitStep, Any]:
        from predcouncil.agents.cerebellum.simulator import CircuitSimulator

        return CircuitSimulator()


class Sampler(Role["Call", None, NamedArrays]):
    name, activity = "samplers", "Training and running trials"

    def load(self) -> Worker[Call, None, NamedArrays]:
        from predcouncil.agents.imlepp.tasks import sampler

        return sampler()

    def needs(self) -> Needs:
        return Needs(self.memory_gb, gpus=1, single_threaded=True)

"""Each story's features, made once for all who heard it."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.placement import Needs
from predcouncil.actors.work import Batch, Role
from predcouncil.agents.encoder.extractor import WordFeatureExtractor, WordFeatures
from predcouncil.agents.encoder.fitter import control_features
from predcouncil.files.brain.runs import ScanRun
from predcouncil.files.brain.transcripts import Text
from predcouncil.pipelines.brain.shelf import ScanShelf
from predcouncil.pipelines.shared.batches import submit_all
from predcouncil.pipelines.shared.roles import model_role
from predcouncil.schemas.array import Array
from predcouncil.schemas.artifacts import Arrays
from predcouncil.schemas.record import digest
from predcouncil.schemas.sweep import Block, Sweep, SweepModel, Variant

# Raised when a change in the code would give other features.
_VERSION = 1
_CIRCUIT_GB = 1.2
# The passes through a model that a variant is made from. X_sem = X − X_syn.
_PASSES: dict[Variant, tuple[Variant, ...]] = {
    "trained": ("trained",),
    "untrained": ("untrained",),
    "syntactic": ("syntactic",),
    "semantic": ("trained", "syntactic"),
}


def sources_of(block: Block) -> list[Block]:
    """The stored features that a block is made from. A plain control needs none."""
    passes = _PASSES.get(block.variant, ())
    return [Block(variant=variant, model=block.model, layer=block.layer) for variant in passes]


def _role(model: SweepModel, sweep: Sweep) -> Role:
    build = partial(WordFeatureExtractor, model, sweep)
    if model.is_circuit:
        return Role(model.title, build, partial(Needs, model.memory_gb or _CIRCUIT_GB, gpus=1))
    return model_role(model.title, build, model.weights)


class Extraction:
    def __init__(self, coordinator: Coordinator, shelf: ScanShelf, sweep: Sweep) -> None:
        self.coordinator, self.shelf, self.sweep = coordinator, shelf, sweep
        self.models = {model.title: model for model in sweep.models if model.modality == "words"}
        self.roles: dict[str | None, Role] = {
            title: _role(model, sweep) for title, model in self.models.items()
        }

    def submit(
        self, model: str | None, blocks: Iterable[Block], runs: Sequence[ScanRun], then: Callable[[], None]
    ) -> None:
        """`then` is called once all that a model owes these blocks is done or has failed."""
        sources = dict.fromkeys(source for block in blocks for source in sources_of(block))
        batches = []
        # The untrained model comes last, so that each set of weights is loaded once.
        for variant in sorted({source.variant for source in sources}):
            for text in dict.fromkeys(run.text for run in runs):
                units = {self.key(each, text): each.layer for each in sources if each.variant == variant}
                batches.append(Batch(self.roles[model], units, partial(tuple, (text, variant)), self._keep))
        submit_all(self.coordinator, self.shelf, batches, then)

    def key(self, source: Block, text: Text) -> str:
        assert source.model
        model, forecast = self.models[source.model], self.sweep.forecast
        extra = {"untrained"} if model.untrained else set()
        return digest(
            "features",
            _VERSION,
            model.model_dump(include={"name", "revision", "context", "stride", "precision"} | extra),
            source.variant,
            source.layer,
            text.key,
            self.sweep.seed if source.variant != "trained" or model.untrained else None,
            (forecast.futures, forecast.parser) if forecast and source.variant == "syntactic" else None,
        )

    def keys(self, block: Block, run: ScanRun) -> list[str]:
        return [self.key(source, run.text) for source in sources_of(block)]

    def features(self, block: Block, run: ScanRun) -> Array:
        """(word, feature)."""
        if not (keys := self.keys(block, run)):
            return control_features(block.variant, len(run.text.words))
        whole, *less = (self.shelf.load(key, "values") for key in keys)
        assert whole is not None, "a fit is sent only once its features are stored"
        return whole - less[0] if less else whole

    def _keep(self, result: WordFeatures) -> Arrays:
        return self.shelf.keep({"values": result.values}, result.remark)

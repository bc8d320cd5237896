"""Choosing a council, and fixing its models' revisions."""

from collections.abc import Sequence
from pathlib import Path

from predcouncil.actors.placement import Node, possible_claims
from predcouncil.actors.session import visible_nodes
from predcouncil.engines import hub
from predcouncil.engines.server import require_local
from predcouncil.files.documents import find_named, read_yaml
from predcouncil.pipelines.roles import needs_of
from predcouncil.schemas.council import Council

PRESETS = Path(__file__).parents[1] / "councils"


def load_council(name: str | Path | None = None) -> Council:
    """A preset by name, or a file. With neither, the largest preset that the hardware can run."""
    path = find_named(name or preset_for(visible_nodes()), PRESETS, "council")
    council = read_yaml(path, Council, name=path.stem)
    for model in council.models:
        require_local(model)
    return council


def preset_for(nodes: Sequence[Node]) -> str:
    accelerated = {
        "cuda": [node for node in nodes if node.gpus],
        "mlx": [node for node in nodes if node.apple],
    }
    for size in ("paper", "mid"):
        for kind, able in accelerated.items():
            models = load_council(f"{size}-{kind}").models if able else ()
            if models and all(possible_claims(needs_of(model), able) for model in models if model.memory_gb):
                return f"{size}-{kind}"
    return "light"


def pinned(council: Council, before: Council | None = None, *, vision: bool = True) -> Council:
    """The council with every revision fixed. A model that the map has used keeps the one that it had."""
    earlier = {model.model: model.revision for model in before.models} if before else {}

    def pin(model: hub.M) -> hub.M:
        revision = model.revision or earlier.get(model.model)
        if revision and not Path(model.model).is_dir() and hub.is_commit(revision):
            return model.model_copy(update={"revision": revision})
        return hub.pin(model)

    return council.model_copy(
        update={
            "members": tuple(map(pin, council.members)),
            "vision": pin(council.vision) if council.vision and vision else council.vision,
            "retriever": pin(council.retriever),
        }
    )

"""The preset councils and their heads: choosing a council, and fixing its models' revisions."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from predcouncil.actors.cluster import visible_nodes
from predcouncil.actors.hardware import Node
from predcouncil.actors.placement import needs_of, possible_claims
from predcouncil.engines import hub
from predcouncil.engines.ollama import ollama_council
from predcouncil.engines.registry import engine_of
from predcouncil.engines.server_address import require_local
from predcouncil.errors import InputError
from predcouncil.files.documents import find_named, from_object, read_yaml
from predcouncil.schemas.council import Council, Model, head_file

PRESETS = Path(__file__).parent
CouncilLike = str | Path | Council | Mapping[str, Any]


def expand_ollama(given: CouncilLike | None) -> CouncilLike | None:
    """The council that `ollama:MODEL,MODEL` stands for. Anything else is returned as it is."""
    if isinstance(given, str) and given.startswith("ollama:"):
        return ollama_council(given.removeprefix("ollama:"))
    return given


def load_council(given: CouncilLike | None = None) -> Council:
    """With none given, a preset that suits the hardware. Paths in a file start from its folder."""
    given = expand_ollama(given)
    if given is None or isinstance(given, str | Path):
        path = find_named(given or preset_for(visible_nodes()), PRESETS, "council")
        council, folder, source = read_yaml(path, Council, name=path.stem), path.parent, str(path)
    else:
        council, folder, source = from_object(Council, given, "The council"), Path(), "The council"

    def located(model: Model) -> Model:
        require_local(model)
        beside = folder / model.model
        is_folder = not engine_of(model).is_server and beside.is_dir()
        changes = {"model": str(beside.resolve())} if is_folder else {}
        if model.head and not head_file(model.head).is_file():
            if not (own := folder / Path(model.head).expanduser()).is_file():
                raise InputError(f"{source}: the head {model.head!r} is neither a shipped one nor a file.")
            changes["head"] = str(own.resolve())
        return model.model_copy(update=changes)

    return _each_model(council, located)


def preset_for(nodes: Sequence[Node]) -> str:
    """The largest preset for a first run. A `paper` preset downloads hundreds of GB, and must be named."""
    accelerated = {
        "cuda": [node for node in nodes if node.gpus],
        "mlx": [node for node in nodes if node.apple],
    }
    for kind, able in accelerated.items():
        if able and _fits(f"mid-{kind}", able):
            return f"mid-{kind}"
    for name in ("light", "small"):
        if accelerated["cuda"] and _fits(name, accelerated["cuda"], on_gpu=True):
            return name
    return "light" if _fits("light", nodes) else "small"


def _fits(preset: str, nodes: Sequence[Node], *, on_gpu: bool = False) -> bool:
    claims = [
        possible_claims(needs_of(model), nodes) for model in load_council(preset).models if model.memory_gb
    ]
    return all(each and (each[0].gpus or not on_gpu) for each in claims)


def pinned(council: Council, before: Council | None = None, *, vision: bool = True) -> Council:
    """The council with every revision fixed. A model that the map has used keeps the one that it had."""
    earlier = {model.model: model.revision for model in before.models} if before else {}

    def pin(model: Model) -> Model:
        unused = (model is council.vision and not vision) or (
            model is council.retriever and not council.retrieves
        )
        return model if unused else hub.pin(model, earlier.get(model.model))

    return _each_model(council, pin)


def _each_model(council: Council, change: Callable[[Model], Model]) -> Council:
    return council.model_copy(
        update={
            "members": tuple(map(change, council.members)),
            "vision": council.vision and change(council.vision),
            "retriever": change(council.retriever),
        }
    )

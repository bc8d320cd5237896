"""`doctor`: the hardware, the engines, the models, and whether a council can run."""

from pathlib import Path
from shutil import disk_usage

from predcouncil.actors.cluster import visible_nodes
from predcouncil.actors.placement import misfit, needs_of
from predcouncil.agents.reader.sources import has_tesseract
from predcouncil.engines import hub
from predcouncil.engines.registry import engine_of, load_engine
from predcouncil.errors import InputError, UnitError
from predcouncil.pipelines.literature.councils import CouncilLike, load_council, preset_for
from predcouncil.results.literature import Diagnosis
from predcouncil.schemas.council import Model


def doctor(council: CouncilLike | None = None) -> Diagnosis:
    """Check the hardware, the engines and the models, and say whether a council can run.

    It downloads nothing and loads no weights. It asks the model hub only for the size of what is not cached.

    Parameters
    ----------
    council
        A preset's name, a YAML file, a `Council` or a dictionary. The default suits the hardware.

    Returns
    -------
    Diagnosis
        `.nodes`, `.models`, `.remarks` and `.problems`. With no problems, the council can run.

    Examples
    --------
    >>> doctor("light").problems
    """
    nodes = visible_nodes()
    chosen = load_council(preset_for(nodes) if council is None else council)
    found = Diagnosis(nodes, chosen.name)
    roles: list[tuple[str, Model]] = [(member.name, member) for member in chosen.members]
    roles += [("retrieval", chosen.retriever)] if chosen.retrieves else []
    roles += [("figures", chosen.vision)] if chosen.vision else []
    missing = sum(_check(found, role, model) for role, model in roles)
    if missing:
        free = _free_bytes()
        size = (
            f"A first run downloads {missing / 1e9:.1f} GB, and the model cache has {free / 1e9:.0f} GB free."
        )
        if missing < free:
            found.remarks.append(size)
        else:
            found.problems.append(f"{size} Set HF_HOME to a folder on a larger disk.")
    if not has_tesseract():
        found.remarks.append(
            "Scanned PDFs need Tesseract: `brew install tesseract` or `apt install tesseract-ocr`."
        )
    return found


def _check(found: Diagnosis, role: str, model: Model) -> int:
    """Add a model's row and its problems. Returns the bytes that it has yet to download."""
    memory, weights, missing = "?", "unavailable", 0
    try:
        needs = needs_of(model)
        memory = f"{needs.memory_gb:.1f} GB"
        if cause := misfit(needs, found.nodes):
            found.problems.append(f"{role} cannot run: {cause}.")
        if engine_of(model).is_server:
            load_engine(model)
            weights = f"at {model.url}"
        elif hub.is_cached(model):
            weights = "cached"
        else:
            missing = hub.weight_bytes(model)
            weights = f"{missing / 1e9:.1f} GB to download"
    except (InputError, UnitError) as error:
        found.problems.append(f"{role}: {error}")
    found.models.append((role, model.model, model.engine, memory, weights))
    return missing


def _free_bytes() -> int:
    from huggingface_hub.constants import HF_HUB_CACHE

    cache = Path(HF_HUB_CACHE).absolute()
    return disk_usage(next(folder for folder in (cache, *cache.parents) if folder.exists())).free

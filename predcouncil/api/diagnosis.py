"""`doctor`: the hardware, the engines, the models, and whether a council can run."""

import platform
from collections.abc import Sequence

from predcouncil.actors.cluster import visible_nodes
from predcouncil.actors.hardware import has_unusable_gpu
from predcouncil.actors.placement import misfit, needs_of
from predcouncil.actors.session import ray_session
from predcouncil.actors.work import Observer
from predcouncil.agents.reader.sources import has_tesseract
from predcouncil.councils import CouncilLike, load_council, preset_for
from predcouncil.engines import hub
from predcouncil.engines.registry import engine_of, load_engine, package_versions
from predcouncil.errors import InputError, UnitError
from predcouncil.pipelines.literature.trials import right_answers, run_trial
from predcouncil.results.literature import Diagnosis
from predcouncil.schemas.council import Member, Model
from predcouncil.wording import counted

# A paper of 10,000 words on the topic of hpc-36 takes a CPU as long as this many exam cases.
_CASES_A_PAPER = 38


def doctor(
    council: CouncilLike | None = None,
    *,
    run: bool = False,
    papers: int = 100,
    observer: Observer | None = None,
) -> Diagnosis:
    """Check the hardware, the engines and the models, and say whether a council can run.

    Without `run`, it downloads nothing and loads no weights. It asks the model hub only about the models that
    are not cached, and it asks a model server one question.

    Parameters
    ----------
    council
        A preset's name, a YAML file, a `Council` or a dictionary. The default suits the hardware.
    run
        Whether to also download and load each member where it would run, and time it on six exam cases.
    papers
        The number of papers for which `run` estimates the time.
    observer
        Receives the progress of `run`.

    Returns
    -------
    Diagnosis
        `.nodes`, `.models`, `.remarks` and `.problems`. With no problems, the council can run. `run` adds
        each member's `.trials`.

    Examples
    --------
    >>> doctor("light").problems
    """
    if papers < 1:
        raise InputError(f"papers must be 1 or more, not {papers}.")
    nodes = visible_nodes()
    chosen = load_council(preset_for(nodes) if council is None else council)
    system = {"system": platform.platform(), "python": platform.python_version()}
    found = Diagnosis(nodes, chosen.name, versions=system | package_versions())
    roles: list[tuple[str, Model]] = [(member.name, member) for member in chosen.members]
    roles += [("retrieval", chosen.retriever)] if chosen.retrieves else []
    roles += [("figures", chosen.vision)] if chosen.vision else []
    missing, able = 0, []
    for role, model in roles:
        problems = len(found.problems)
        missing += _check(found, role, model)
        if model in chosen.members and len(found.problems) == problems:
            able.append(role)
    if missing:
        try:
            hub.require_room(missing)
            found.remarks.append(
                f"A first run downloads {missing / 1e9:.1f} GB, and the model cache has"
                f" {hub.free_bytes() / 1e9:.0f} GB free."
            )
        except InputError as error:
            found.problems.append(str(error))
            able = []
    if has_unusable_gpu():
        found.remarks.append(
            "torch finds no GPU here, though NVIDIA's driver is installed, so models run on the CPU. Check"
            " that torch is not its CPU build, and that CUDA_VISIBLE_DEVICES hides no card."
        )
    if not has_tesseract():
        found.remarks.append(
            "Scanned PDFs need Tesseract: `brew install tesseract` or `apt install tesseract-ocr`."
        )
    if run and able:
        _try_members(found, [member for member in chosen.members if member.name in able], observer)
        if not found.problems:
            found.remarks.append(_estimate(found, chosen.members, papers))
        if chosen.vision:
            found.remarks.append("The vision model, which describes figures, was not loaded.")
    return found


def _try_members(found: Diagnosis, members: Sequence[Member], observer: Observer | None) -> None:
    """One at a time, so that none slows another."""
    with ray_session():
        for member in members:
            try:
                found.trials[member.name] = trial = run_trial(hub.pin(member), observer)
                found.right[member.name] = right_answers(trial)
            except InputError as error:
                found.problems.append(f"{member.name}: {error}")


def _estimate(found: Diagnosis, members: Sequence[Member], papers: int) -> str:
    if any(member.protocol == "deliberate" for member in members):
        return (
            "A deliberate member reads whole papers, so short cases cannot tell its time. Map one to see it."
        )
    seconds = sum(
        each.start_seconds + papers * _CASES_A_PAPER * each.case_seconds for each in found.trials.values()
    )
    time = f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{seconds / 60:.0f} minutes"
    return (
        f"Scoring {counted(papers, 'paper')} of 10,000 words on 36 factors would take roughly {time}."
        " A GPU needs less, since it answers a paper's questions together."
    )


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
            hub.require_access(model)
            missing = hub.weight_bytes(model)
            weights = f"{missing / 1e9:.1f} GB to download"
    except (InputError, UnitError) as error:
        found.problems.append(f"{role}: {error}")
    found.models.append((role, model.model, model.engine, memory, weights))
    return missing

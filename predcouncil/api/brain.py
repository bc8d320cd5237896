"""`brain`: from scans and what was heard in them to a report."""

from pathlib import Path

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.output import output_folder
from predcouncil.actors.work import Observer
from predcouncil.analysis.brain.contrasts import contrasts_of
from predcouncil.pipelines.brain.inputs import SweepInputs
from predcouncil.pipelines.brain.plan import SweepPlan
from predcouncil.pipelines.brain.publish import publish
from predcouncil.pipelines.brain.settings import RECORD, SweepLike, load_settings, resolved
from predcouncil.results.jobs import SweepResult
from predcouncil.schemas.sweep import Sweep
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.store.database import open_store


def brain_sweep(sweep: SweepLike, out: str | Path, *, observer: Observer | None = None) -> SweepResult:
    """Score every model, layer and forecast distance of a sweep against every subject's scans.

    Finished features and fits are reused.

    Parameters
    ----------
    sweep
        A YAML file, a `Sweep` or a dictionary. Relative paths start from the file's folder, or else from
        the working directory.
    out
        The sweep's folder.
    observer
        Receives the job's progress.

    Returns
    -------
    SweepResult
        The tables `.summary`, `.group`, `.best` and `.permutations`, with `.findings` and `.failures`.

    Examples
    --------
    >>> sweep = {"recordings": "recordings.tsv", "models": [{"name": "openai-community/gpt2"}]}
    >>> brain_sweep(sweep, "out").best
    """
    title, asked = load_settings(sweep)
    with open_store(output_folder(out), create=True, holds="sweep") as store:
        before, artifacts = store.record(RECORD, Sweep), ArtifactStore(store)
        store.set_record(RECORD, before or asked)
        inputs = SweepInputs(resolved(asked, before, artifacts), artifacts, observer or Observer())
        inputs.read()
        contrasts = list(contrasts_of(inputs.sweep, inputs.subjects))
        store.set_record(RECORD, inputs.sweep)
        plan = SweepPlan(inputs)
        Coordinator(store, observer).run(plan.work())
        return publish(title, inputs, plan, contrasts)

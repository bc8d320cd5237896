"""From stored circuits and measures to a job's files."""

from collections.abc import Sequence

from predcouncil.analysis.cerebellum import summarise
from predcouncil.pipelines.cerebellum.plan import CerebellumPlan, CircuitTasks
from predcouncil.report.cerebellum.findings import cautions, findings
from predcouncil.report.cerebellum.page import render_circuits
from predcouncil.results.jobs import CerebellumResult
from predcouncil.schemas.cerebellum import (
    CerebellumSettings,
    CircuitResults,
    CircuitRun,
    Controls,
    CorpusFacts,
    Measures,
)
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.reported import REPORT_FILE
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.version import __version__


def publish(
    plan: CerebellumPlan,
    settings: CerebellumSettings,
    facts: CorpusFacts,
    remarks: Sequence[str],
    copies: int,
) -> CerebellumResult:
    """`copies` is the number of books that were left out as copies of others."""
    store = plan.artifacts.store
    runs = [run for circuit in plan.circuits if (run := _finished_run(circuit, plan.artifacts))]
    controls = store.result(plan.controls.key, Controls)
    owed = {f"{each.variant}, seed {each.seed}": (each.measures, each.epochs[-1]) for each in plan.circuits}
    faults = {
        item: next(filter(None, (store.fault(task.key) for task in tasks)), None)
        for item, tasks in {**owed, "the controls": (plan.controls,)}.items()
    }
    results = CircuitResults(
        version=__version__,
        settings=settings,
        corpus=facts,
        summary=summarise(runs),
        runs=runs,
        controls=controls,
        cautions=[*remarks, *plan.cautions, *cautions(facts, controls, copies=copies)],
        failures=[Failure(item=item, cause=fault.cause) for item, fault in faults.items() if fault],
    )
    sentences = tuple(findings(results))
    store.files.write("results.json", results.model_dump_json(indent=1))
    store.files.write(REPORT_FILE, render_circuits(results, sentences))
    return CerebellumResult(store.folder, results, sentences)


def _finished_run(circuit: CircuitTasks, artifacts: ArtifactStore) -> CircuitRun | None:
    """Its checkpoint is copied to a name that a user can type."""
    store = artifacts.store
    measures, weights = store.result(circuit.measures.key, Measures), artifacts.find(circuit.epochs[-1].key)
    if not (measures and weights):
        return None
    name = f"circuits/{circuit.variant}-{circuit.seed}.npz"
    store.files.write(name, (store.folder / weights.file).read_bytes())
    return CircuitRun(
        variant=circuit.variant, seed=circuit.seed, design=circuit.design, checkpoint=name, **dict(measures)
    )

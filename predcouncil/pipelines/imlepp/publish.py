"""From stored trials to an experiment's files."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from predcouncil.report.imlepp.outcome import ExperimentReport, TrialResults
from predcouncil.report.imlepp.page import EXPERIMENTS, render_outcome, render_overview, summarise
from predcouncil.schemas.imlepp import ExperimentPlan, Verdicts
from predcouncil.schemas.reported import REPORT_FILE
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.version import __version__

_RESULTS = "results.json"


def gather(planned: ExperimentPlan, artifacts: ArtifactStore) -> TrialResults | None:
    """The seeds whose trials are all done, so that conditions stay paired. None if there is no such seed."""
    loaded = {
        condition: [artifacts.load_all(key) for key in keys] for condition, keys in planned.trials.items()
    }
    seeded = [condition for condition, trials in loaded.items() if len(trials) == len(planned.seeds)]
    places = range(len(planned.seeds))
    whole = [place for place in places if all(loaded[condition][place] is not None for condition in seeded)]
    loaded |= {condition: [loaded[condition][place] for place in whole] for condition in seeded}
    done = {condition: [each for each in trials if each is not None] for condition, trials in loaded.items()}
    if not whole or any(len(done[condition]) < len(trials) for condition, trials in loaded.items()):
        return None
    return TrialResults(planned.settings, tuple(planned.seeds[place] for place in whole), done)


def publish(
    experiment: str,
    planned: ExperimentPlan,
    results: TrialResults,
    outcome: ExperimentReport,
    artifacts: ArtifactStore,
) -> dict[str, Any]:
    """experiments/NAME has each experiment's own files, and the folder's report has the verdicts of all."""
    lost = [str(seed) for seed in planned.seeds if seed not in results.seeds]
    cautions = [*outcome.cautions]
    if lost:
        cautions.append(f"Seeds left out because a trial failed: {', '.join(lost)}.")
    if len(results.seeds) == 1:
        cautions.append("One seed gives no interval. Use --seeds to run more.")
    summary = {
        "experiment": experiment,
        "version": __version__,
        "seeds": list(results.seeds),
        "settings": planned.settings,
        **summarise(outcome),
        "cautions": cautions,
        "checkpoints": {
            name: found.file for name, key in planned.checkpoints.items() if (found := artifacts.find(key))
        },
    }
    files, own = artifacts.store.files, f"{EXPERIMENTS}/{experiment}/"
    page = render_outcome(experiment, results, outcome, cautions)
    files.write(own + _RESULTS, _json(summary))
    files.write(own + REPORT_FILE, page)
    every, unread = _verdicts(files.folder)
    summary[EXPERIMENTS] = {name: found.model_dump(mode="json") for name, found in every.items()}
    files.write(_RESULTS, _json(summary))
    files.write(REPORT_FILE, render_overview(every, unread) if len(every) > 1 or unread else page)
    for folder in (own, ""):
        for name, table in outcome.tables.items():
            files.write_table(folder + name, table)
    return summary


def _verdicts(folder: Path) -> tuple[dict[str, Verdicts], list[str]]:
    """Those of every experiment in a folder, and a sentence on each whose results cannot be read."""
    every, unread = {}, []
    for file in sorted(folder.glob(f"{EXPERIMENTS}/*/{_RESULTS}")):
        try:
            every[file.parent.name] = Verdicts.model_validate_json(file.read_bytes())
        except (OSError, ValidationError):
            unread.append(f"{file.relative_to(folder)} cannot be read, so its predictions are not shown.")
    return every, unread


def _json(summary: dict[str, Any]) -> str:
    return json.dumps(summary, indent=2, allow_nan=False) + "\n"

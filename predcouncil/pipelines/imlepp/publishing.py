"""From stored trials to an experiment's files."""

import json
from typing import Any

from predcouncil import __version__
from predcouncil.pipelines.shared.shelf import Shelf
from predcouncil.report.imlepp.outcome import Outcome, Results
from predcouncil.report.imlepp.page import render_outcome, summarise
from predcouncil.schemas.imlepp import Planned
from predcouncil.schemas.reported import REPORT_FILE


def gather(planned: Planned, shelf: Shelf) -> Results | None:
    """The seeds whose trials are all done, so that conditions stay paired. None if there is no such seed."""
    loaded = {condition: [shelf.load_all(key) for key in keys] for condition, keys in planned.trials.items()}
    seeded = [condition for condition, trials in loaded.items() if len(trials) == len(planned.seeds)]
    places = range(len(planned.seeds))
    whole = [place for place in places if all(loaded[condition][place] is not None for condition in seeded)]
    loaded |= {condition: [loaded[condition][place] for place in whole] for condition in seeded}
    done = {condition: [each for each in trials if each is not None] for condition, trials in loaded.items()}
    if not whole or any(len(done[condition]) < len(trials) for condition, trials in loaded.items()):
        return None
    return Results(planned.settings, tuple(planned.seeds[place] for place in whole), done)


def publish(
    experiment: str, planned: Planned, results: Results, outcome: Outcome, shelf: Shelf
) -> dict[str, Any]:
    """The folder shows the last experiment that was run, and experiments/NAME keeps a copy of each."""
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
            name: found.file for name, key in planned.checkpoints.items() if (found := shelf.stored(key))
        },
    }
    page = render_outcome(experiment, results, outcome, cautions)
    for folder in (f"experiments/{experiment}/", ""):
        shelf.store.files.write(
            folder + "results.json", json.dumps(summary, indent=2, allow_nan=False) + "\n"
        )
        shelf.store.files.write(folder + REPORT_FILE, page)
        for name, table in outcome.tables.items():
            shelf.store.files.write_table(folder + name, table)
    return summary

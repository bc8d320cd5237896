"""`remove`: drop a study from a map."""

from pathlib import Path

from predcouncil.pipelines.literature.paper_files import inherit_paper
from predcouncil.pipelines.literature.reading import flag_versions
from predcouncil.pipelines.literature.reporting import publish
from predcouncil.pipelines.shared.places import output_folder
from predcouncil.schemas.literature import MapSettings
from predcouncil.store.database import open_store
from predcouncil.store.studies import find_study, remove_study


def remove(out: str | Path, study: str) -> str:
    """Delete a study's text, crops and answers, and report again. Returns its id."""
    with open_store(output_folder(out), write=True) as store:
        study = find_study(store, study)
        inherit_paper(store, study)
        remove_study(store, study)
        flag_versions(store, {})
        if store.record("settings", MapSettings):
            publish(store)
        return study

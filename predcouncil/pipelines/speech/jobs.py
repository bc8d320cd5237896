"""How each speech job starts and ends."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from more_itertools import always_iterable

from predcouncil.errors import InputError
from predcouncil.files.documents import validated
from predcouncil.pipelines.shared.models import located, pinned, with_layers
from predcouncil.pipelines.shared.places import output_folder
from predcouncil.pipelines.shared.sound_shelf import SoundShelf
from predcouncil.report.sheet import Section, Sheet, render_sheet
from predcouncil.report.tables import failure_table
from predcouncil.results.jobs import SpeechResult
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.reported import REPORT_FILE
from predcouncil.schemas.speech import FeatureSource, SpeechSettings
from predcouncil.store.database import open_store

# A name or folder, or the keys of a sweep's model.
ModelLike = str | Path | Mapping[str, Any]

_RECORD = "speech"


def asked_settings(
    models: Iterable[ModelLike] | ModelLike, layers: Sequence[int] | None, **more: Any
) -> SpeechSettings:
    listed = always_iterable(models, (str, Mapping))
    named = [each if isinstance(each, Mapping) else {"name": str(each)} for each in listed]
    content = {"models": [{"layers": layers or None, **each} for each in named], **more}
    return validated(SpeechSettings, content, "The settings")


@contextmanager
def speech_folder(out: str | Path) -> Iterator[SoundShelf]:
    with open_store(output_folder(out), create=True, holds="speech") as store:
        yield SoundShelf(store)


def planned(asked: SpeechSettings, shelf: SoundShelf) -> SpeechSettings:
    """With the models pinned, and their layers listed."""
    before = shelf.store.record(_RECORD, SpeechSettings)
    earlier = [*before.models, *filter(None, [before.embedder])] if before else []
    wanted = [located(model, Path.cwd()) for model in (*asked.models, asked.embedder) if model]
    found = list(pinned(wanted, earlier, shelf))
    embedder, models = found.pop() if asked.embedder else None, []
    for model in found:
        models.append(with_layers(model, shelf.store))
        if models[-1].modality != "audio":
            raise InputError(f"{model.title} is no speech model.")
    plan = asked.model_copy(update={"models": tuple(models), "embedder": embedder})
    shelf.store.set_record(_RECORD, plan)
    return plan


def publish(
    shelf: SoundShelf, sheet: Sheet, tables: Mapping[str, pd.DataFrame], failures: Sequence[Failure] = ()
) -> SpeechResult:
    store = shelf.store
    for title, table in tables.items():
        store.files.write_table(f"{title}.csv", table)
    if failures:
        left_out = Section("Left out or failed", [failure_table("Items", failures)])
        sheet = replace(sheet, sections=[*sheet.sections, left_out])
    examined = SpeechResult(
        store.folder, tables, tuple(sheet.findings), tuple(sheet.cautions), tuple(failures)
    )
    store.files.write(REPORT_FILE, render_sheet(sheet))
    return examined


def by_source(rows: Sequence[Sequence[Any]], columns: Sequence[str]) -> pd.DataFrame:
    """A table whose rows start with a `FeatureSource`."""
    return pd.DataFrame(rows, columns=[*FeatureSource._fields, *columns]).astype({"layer": "Int64"})

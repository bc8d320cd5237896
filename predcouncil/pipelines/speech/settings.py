"""A speech job's settings and folder."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from more_itertools import always_iterable

from predcouncil.actors.output import output_folder
from predcouncil.errors import InputError
from predcouncil.files.documents import validated
from predcouncil.pipelines.shared.models import located, pinned, with_layers
from predcouncil.schemas.speech import SpeechSettings
from predcouncil.store.artifacts import ArtifactStore
from predcouncil.store.database import open_store

# A name or folder, or the keys of a sweep's model.
ModelLike = str | Path | Mapping[str, Any]

_RECORD = "speech"


def asked_settings(
    models: Iterable[ModelLike] | ModelLike, layers: Sequence[int] | None, **more: Any
) -> SpeechSettings:
    listed = always_iterable(models, (str, Mapping))
    named = [each if isinstance(each, Mapping) else {"name": str(each)} for each in listed]
    chosen = list(always_iterable(layers)) or None
    content = {"models": [{"layers": chosen, **each} for each in named], **more}
    return validated(SpeechSettings, content, "The settings")


@contextmanager
def speech_folder(out: str | Path) -> Iterator[ArtifactStore]:
    with open_store(output_folder(out), create=True, holds="speech") as store:
        yield ArtifactStore(store)


def resolved(asked: SpeechSettings, artifacts: ArtifactStore) -> SpeechSettings:
    """With the models pinned, and their layers listed."""
    before = artifacts.store.record(_RECORD, SpeechSettings)
    earlier = [*before.models, *filter(None, [before.embedder])] if before else []
    wanted = [located(model, Path.cwd()) for model in (*asked.models, asked.embedder) if model]
    found = list(pinned(wanted, earlier, artifacts))
    embedder, models = found.pop() if asked.embedder else None, []
    for model in found:
        models.append(with_layers(model, artifacts.store))
        if models[-1].modality != "audio":
            raise InputError(f"{model.title} is no speech model.")
    plan = asked.model_copy(update={"models": tuple(models), "embedder": embedder})
    artifacts.store.set_record(_RECORD, plan)
    return plan

"""The scans of a BIDS data set with fMRIPrep's derivatives."""

import json
from collections.abc import Container
from pathlib import Path
from typing import Any

from predcouncil.agents.encoder.recordings import Recording, hemispheres
from predcouncil.errors import InputError
from predcouncil.files.audio import SUFFIXES
from predcouncil.files.tables import numbers, read_table
from predcouncil.schemas.failure import Failure, leaving_out
from predcouncil.schemas.sweep import Bids, Sense


def derivatives_of(bids: Bids) -> Path:
    usual = [bids.root / "derivatives" / "fmriprep", bids.root / "derivatives"]
    for folder in [bids.derivatives] if bids.derivatives else usual:
        if any(folder.glob("sub-*")):
            return folder
    raise InputError(
        f"{bids.derivatives or usual[0]} holds no subjects. Set `derivatives` to fMRIPrep's output."
    )


def find_recordings(bids: Bids, senses: Container[Sense]) -> tuple[list[Recording], list[Failure]]:
    from nilearn.interfaces.bids import get_bids_files

    derivatives = derivatives_of(bids)
    every = [Path(file) for file in get_bids_files(derivatives, "bold", modality_folder="func")]
    scans = [file for file in every if file.name.endswith((".nii", ".nii.gz", ".func.gii"))]
    chosen = [file for file in scans if _is_wanted(_entities(file), bids)]
    for task in bids.task:
        if not any(_entities(file)["task"] == task for file in chosen):
            seen = sorted({f"{each.get('task')} in {each.get('space')}" for each in map(_entities, scans)})
            raise InputError(
                f"{derivatives} has no preprocessed scan of task {task!r} in space {bids.space!r} for these"
                f" subjects and filters. It has: {', '.join(seen) or 'none'}."
            )
    if len(grids := {_entities(file).get("res") for file in chosen}) > 1:
        raise InputError(
            f"{derivatives} has {len(grids)} resolutions. Choose one, as in filters: {{res: 2}}."
        )
    absent = {subject.removeprefix("sub-") for subject in bids.subjects or ()}
    absent -= {_entities(file)["sub"] for file in chosen}
    failures = [Failure(item=f"sub-{name}", cause="it has no such scan.") for name in sorted(absent)]
    recordings = []
    for file in chosen:
        with leaving_out(file.name, failures):
            recordings.append(_recording(file, bids, derivatives, senses))
    return recordings, failures


def sidecar(file: Path, *roots: Path) -> dict[str, Any]:
    """A scan's metadata: its own JSON file, over those that it inherits within each root."""
    own = file.with_name(file.name.removesuffix(".gz").rpartition(".")[0].removesuffix(".func") + ".json")
    metadata: dict[str, Any] = {}
    for path in [*(each for root in roots for each in _inherited(file, root, "bold.json")), own]:
        try:
            metadata |= json.loads(path.read_bytes()) if path.is_file() else {}
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"{path} cannot be read as JSON: {error}") from error
    for name in {"RepetitionTime", "StartTime"} & metadata.keys():
        if not isinstance(metadata[name], int | float):
            raise InputError(f"its {name} should be a number of seconds, not {metadata[name]!r}.")
    return metadata


def _entities(file: Path) -> dict[str, Any]:
    from nilearn.interfaces.bids import parse_bids_filename

    return dict(parse_bids_filename(file)["entities"])


def _is_wanted(entities: dict[str, Any], bids: Bids) -> bool:
    subjects = [subject.removeprefix("sub-") for subject in bids.subjects or [entities["sub"]]]
    wanted = {"space": bids.space, "desc": "preproc", "hemi": "L"} | bids.filters
    # Surfaces have no desc, and volumes no hemi.
    found = {"desc": "preproc", "hemi": "L"} | entities
    return (
        entities.get("task") in bids.task and entities["sub"] in subjects and wanted.items() <= found.items()
    )


def _inherited(file: Path, root: Path, ending: str) -> list[Path]:
    """The files that apply to a scan under BIDS's inheritance principle, the nearest last."""
    entities = _entities(file)
    subject = root / f"sub-{entities['sub']}"
    session = subject / f"ses-{entities['ses']}" if "ses" in entities else subject
    return [
        path
        for folder in dict.fromkeys([root, subject, session, session / "func"])
        for path in sorted(folder.glob(f"*_{ending}"), key=lambda path: len(path.name))
        if _plain(_entities(path)).items() <= _plain(entities).items()
    ]


def _plain(entities: dict[str, Any]) -> dict[str, Any]:
    """fMRIPrep has written run-01 as run-1."""
    return entities | ({"run": str(entities["run"]).lstrip("0")} if "run" in entities else {})


def _recording(file: Path, bids: Bids, derivatives: Path, senses: Container[Sense]) -> Recording:
    entities, metadata = _entities(file), sidecar(file, bids.root, derivatives)
    events, words = _inherited(file, bids.root, "events.tsv"), bids.words.get(entities["task"])
    audio = bids.audio.get(entities["task"])
    if not (words or events or audio):
        raise InputError(f"{bids.root} has no events file for it. Name its task's `words` or `audio`.")
    if "audio" in senses and events and not audio:
        audio = _played(events[-1], bids.root)
    # A transcript of its own counts from the story's start, and events from the scan's.
    onset = _story_onset(events[-1]) if events and (words or (audio and "audio" in senses)) else 0
    bold = hemispheres(file)
    if "hemi" in entities and len(bold) == 1:
        raise InputError("its right hemisphere is missing.")
    mask = file.with_name(file.name.replace("desc-preproc_bold", "desc-brain_mask"))
    return Recording(
        place=file.name,
        subject=f"sub-{entities['sub']}",
        story=entities["task"],
        bold=bold,
        words=words or (events[-1] if events else None),
        tr=metadata.get("RepetitionTime"),
        # Slice-timing correction moves every volume to StartTime.
        offset=metadata.get("StartTime", 0) - (onset if words else 0),
        mask=mask if mask != file and mask.is_file() else None,
        confounds=bids.confounds,
        audio=audio,
        audio_onset=0 if words else onset,
    )


def _played(events: Path, root: Path) -> Path | None:
    """The sound file that the events name, if they name just one."""
    names = set(read_table(events, ["onset"]).get("stim_file", ()))
    sounds = [root / "stimuli" / name for name in names if name.lower().endswith(SUFFIXES)]
    return sounds[0] if len(sounds) == 1 else None


def _story_onset(events: Path) -> float:
    """When the audio starts, from which a transcript's times count: at the first row that names it."""
    table = read_table(events, ["onset"])
    if "stim_file" in table and (playing := ~table["stim_file"].isin(["", "n/a"])).any():
        table = table[playing]
    onsets = numbers(table, "onset", events).dropna()
    if onsets.empty:
        raise InputError(f"{events} does not say when the story starts.")
    return float(onsets.min())

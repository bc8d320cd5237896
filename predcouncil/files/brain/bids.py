"""The scans of a BIDS data set with fMRIPrep's derivatives."""

import json
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

from predcouncil.errors import InputError
from predcouncil.files.brain.events import Events, is_sound
from predcouncil.files.brain.recordings import Recording, hemispheres, is_there
from predcouncil.schemas.failure import Failure, leaving_out
from predcouncil.schemas.sweep import Bids, Modality


def derivatives_of(bids: Bids) -> Path:
    usual = [bids.root / "derivatives" / "fmriprep", bids.root / "derivatives"]
    for folder in [bids.derivatives] if bids.derivatives else usual:
        if any(folder.glob("sub-*")):
            return folder
    raise InputError(
        f"{bids.derivatives or usual[0]} holds no subjects. Set `derivatives` to fMRIPrep's output."
    )


def find_recordings(bids: Bids, modalities: Container[Modality]) -> tuple[list[Recording], list[Failure]]:
    derivatives, scans = derivatives_of(bids), _scans(bids)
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
    recordings, heard = [], defaultdict[str, list[Events]](list)
    for file in chosen:
        with leaving_out(file.name, failures):
            events = _events(file, bids)
            recordings.append(_recording(file, events, bids, derivatives, modalities))
            heard[recordings[-1].story] += [events] if events else []
    for task, own in heard.items():
        for modality in filter(modalities.__contains__, get_args(Modality)):
            _check_one_story(modality, getattr(bids, modality), task, own)
    return recordings, failures


def passed_over(bids: Bids) -> list[str]:
    """The subjects who did a task, but have no scan of one in this space that passes the filters."""
    scans = [each for each in map(_entities, _scans(bids)) if each.get("task") in bids.task]
    kept = {each["sub"] for each in scans if _is_wanted(each, bids)}
    # Those who were asked for by name are failures.
    return (
        [] if bids.subjects else sorted({f"sub-{each['sub']}" for each in scans if each["sub"] not in kept})
    )


def sidecar(file: Path, *roots: Path) -> dict[str, Any]:
    """A scan's metadata: its own JSON file, over those that it inherits within each root."""
    own = file.with_name(file.name.removesuffix(".gz").rpartition(".")[0].removesuffix(".func") + ".json")
    metadata: dict[str, Any] = {}
    for path in [*(each for root in roots for each in _inherited(file, root, "bold.json")), own]:
        try:
            metadata |= json.loads(path.read_bytes()) if is_there(path) else {}
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"{path} cannot be read as JSON: {error}") from error
    for name in {"RepetitionTime", "StartTime"} & metadata.keys():
        if not isinstance(metadata[name], int | float):
            raise InputError(f"its {name} should be a number of seconds, not {metadata[name]!r}.")
    return metadata


def _scans(bids: Bids) -> list[Path]:
    from nilearn.interfaces.bids import get_bids_files

    every = map(Path, get_bids_files(derivatives_of(bids), "bold", modality_folder="func"))
    return [file for file in every if file.name.endswith((".nii", ".nii.gz", ".func.gii"))]


def _entities(file: Path) -> dict[str, Any]:
    from nilearn.interfaces.bids import parse_bids_filename

    return dict(parse_bids_filename(file)["entities"])


def _is_wanted(entities: dict[str, Any], bids: Bids) -> bool:
    subjects = [subject.removeprefix("sub-") for subject in bids.subjects or [entities["sub"]]]
    wanted = {"space": bids.space, "desc": "preproc", "hemi": "L"} | _plain(bids.filters)
    # Surfaces have no desc, volumes no hemi, and a subject's only run needs no number.
    found = {"desc": "preproc", "hemi": "L", "run": "1"} | _plain(entities)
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


def _events(file: Path, bids: Bids) -> Events | None:
    found = _inherited(file, bids.root, "events.tsv")
    return Events(found[-1]) if found and is_there(found[-1]) else None


def _recording(
    file: Path, events: Events | None, bids: Bids, derivatives: Path, modalities: Container[Modality]
) -> Recording:
    entities, metadata = _entities(file), sidecar(file, bids.root, derivatives)
    task, played = entities["task"], events.played if events else {}
    if not (events or task in bids.words or task in bids.audio):
        raise InputError(f"{bids.root} has no events file for it. Name its task's `words` or `audio`.")
    words, words_onset = _given(bids.words, task, events)
    if "words" in modalities and events and not words and played and not events.may_hold_words:
        raise InputError(f"its events hold no words, and `words` names no file for {' or '.join(played)}.")
    audio, audio_onset = _given(bids.audio, task, events) if "audio" in modalities else (None, 0)
    if "audio" in modalities and not audio and len(played) == 1:
        [(name, onset)] = played.items()
        audio, audio_onset = (bids.root / "stimuli" / name, onset) if is_sound(name) else (None, 0)
    bold = hemispheres(file)
    if "hemi" in entities and len(bold) == 1:
        raise InputError("its right hemisphere is missing.")
    mask = file.with_name(file.name.replace("desc-preproc_bold", "desc-brain_mask"))
    return Recording(
        place=file.name,
        subject=f"sub-{entities['sub']}",
        story=task,
        bold=bold,
        words=words or (events.path if events else None),
        tr=metadata.get("RepetitionTime"),
        # Slice-timing correction moves every volume to StartTime. A transcript of its own counts from the
        # story's start, and events from the scan's.
        offset=metadata.get("StartTime", 0) - words_onset,
        mask=mask if mask != file and is_there(mask) else None,
        confounds=bids.confounds,
        audio=audio,
        audio_onset=audio_onset - words_onset,
    )


def _given(files: Mapping[str, Path], task: str, events: Events | None) -> tuple[Path | None, float]:
    """The file that the sweep names for a scan's stimulus, or else for its task, and when that starts."""
    if events and (keys := events.keys_in(files)):
        if len(keys) > 1:
            raise InputError(f"it plays {' and '.join(keys)}, and a scan takes one file. Join them in one.")
        [(key, onset)] = keys.items()
        return files[key], onset
    if task not in files:
        return None, 0
    return files[task], events.story_onset if events else 0


def _check_one_story(key: Modality, files: Mapping[str, Path], task: str, scans: Iterable[Events]) -> None:
    """A file that is named for a whole task cannot serve several stimuli."""
    stories = {" + ".join(sorted(each.played)) for each in scans if each.played and not each.keys_in(files)}
    if task in files and len(stories) > 1:
        first, *_ = names = sorted(stories)
        raise InputError(
            f"The scans of task {task!r} play {len(names)} different stimuli ({', '.join(names)[:300]}), and"
            f" `{key}` gives them one file. Name each by its stim_file, as in {key}: {{{first}: FILE}}."
        )

"""Which scans a BIDS tree gives, and with which story. No scan is opened."""

import pytest

from predcouncil import InputError
from predcouncil.files.brain.bids import find_recordings, passed_over
from predcouncil.files.brain.recordings import hemispheres
from predcouncil.schemas.sweep import Bids


def add_scan(root, subject, played=("tale.wav",), run=""):
    """The stimuli start 10 s apart, after a fixation cross."""
    stem, rows = f"sub-{subject}/func/sub-{subject}_task-tale{run}", enumerate(["cross.png", *played])
    events = root / f"{stem}_events.tsv"
    scan = root / f"derivatives/fmriprep/{stem}_space-T1w_desc-preproc_bold.nii.gz"
    for path in (events, scan):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    events.write_text("onset\tstim_file\n" + "".join(f"{10 * n}\t{name}\n" for n, name in rows))
    return scan


def bids(root, **keys):
    return Bids(**{"root": root, "task": "tale", "space": "T1w", "words": {"tale": "tale.tsv"}} | keys)


@pytest.mark.parametrize("modality", ["words", "audio"])
def test_each_scan_gets_the_file_of_its_own_stimulus(tmp_path, modality):
    for subject, played in enumerate([["original.wav"], ["music.wav", "told/vodka.wav"], ["synonyms.wav"]]):
        add_scan(tmp_path, subject, played)
    with pytest.raises(InputError, match=f"play 3 different stimuli .* `{modality}` gives them one file"):
        find_recordings(bids(tmp_path, **{modality: {"tale": "a"}}), [modality])
    files = {"tale": "a", "vodka.wav": "b", "synonyms.wav": "c"}
    found, failures = find_recordings(bids(tmp_path, **{"words": {}} | {modality: files}), [modality])
    assert not failures
    assert [
        (getattr(each, modality).name, each.audio_onset * (modality == "audio") - each.offset)
        for each in found
    ] == [
        ("a", 10),
        ("b", 20),
        ("c", 10),
    ]


def test_a_scan_with_no_transcript_or_two_is_named(tmp_path):
    for subject, played in enumerate([["a.wav"], ["c.wav"], ["a.wav", "b.wav"]]):
        add_scan(tmp_path, subject, played)
    found, failures = find_recordings(bids(tmp_path, words={"a.wav": "a", "b.wav": "b"}), ["words"])
    assert [each.subject for each in found] == ["sub-0"]
    assert "`words` names no file for c.wav" in failures[0].cause
    assert "it plays a.wav and b.wav" in failures[1].cause


@pytest.mark.parametrize(("run", "kept", "passed"), [(1, "abc", ""), ("01", "abc", ""), (2, "a", "bc")])
def test_a_lone_run_is_the_first_and_nobody_is_filtered_out_in_silence(tmp_path, run, kept, passed):
    for subject, entity in [("a", "_run-1"), ("a", "_run-2"), ("b", ""), ("c", "_run-01")]:
        add_scan(tmp_path, subject, run=entity)
    asked = bids(tmp_path, filters={"run": run})
    assert [each.subject for each in find_recordings(asked, ["words"])[0]] == [f"sub-{n}" for n in kept]
    assert passed_over(asked) == [f"sub-{n}" for n in passed]


@pytest.mark.parametrize("ending", ["desc-brain_mask.nii.gz", "desc-preproc_bold.json"])
def test_a_file_that_datalad_has_not_fetched_is_named(tmp_path, ending):
    scan = add_scan(tmp_path, "a")
    scan.with_name(scan.name.replace("desc-preproc_bold.nii.gz", ending)).symlink_to("annex/gone")
    found, [failure] = find_recordings(bids(tmp_path), ["words"])
    assert not found
    assert f"{ending} is a link whose content is missing" in failure.cause


def test_a_hemisphere_that_is_not_fetched_is_not_passed_over(tmp_path):
    (tmp_path / "rh.a.gii").symlink_to("annex/gone")
    with pytest.raises(InputError, match="datalad get"):
        hemispheres(tmp_path / "lh.a.gii")

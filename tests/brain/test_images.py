"""Generated BIDS trees, in volume and in surface form, and the other files that hold scans."""

import json

import nibabel
import numpy as np
import pandas as pd
import pytest

from predcouncil import InputError, brain_sweep
from predcouncil.files.brain import atlases, scans
from predcouncil.schemas.space import Space
from predcouncil.schemas.sweep import Atlas
from tests.brain.studies import TR, following_words, write_story, write_sweep

VOLUMES, GRID, VERTICES = 60, (6, 5, 4), 10_242
AFFINE = np.diag([4.0, 4, 4, 1])
CONFOUNDS = [
    *(f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"),
    "csf",
    "white_matter",
    "cosine00",
]


def nifti(path, values, tr=TR, affine=AFFINE):
    image = nibabel.Nifti1Image(values.astype(np.float32), affine)
    image.header.set_zooms((*np.diag(affine)[:3], tr)[: values.ndim])
    image.to_filename(path)


def annot(path, labels, names):
    path.parent.mkdir(parents=True, exist_ok=True)
    nibabel.freesurfer.write_annot(path, labels, 10 + 40 * np.eye(len(names), 4, dtype=int), names)


def bids_tree(root, write_scan, delay=None):
    """Two subjects with two runs each. With a `delay`, the events say only when the story starts."""
    rng = np.random.default_rng(0)
    root.mkdir()
    (root / "task-tale_bold.json").write_text(json.dumps({"RepetitionTime": TR}))
    for subject, run in [(subject, run) for subject in ("01", "02") for run in (1, 2)]:
        raw, derived = (
            folder / f"sub-{subject}/ses-a/func" for folder in (root, root / "derivatives/fmriprep")
        )
        for folder in (raw, derived):
            folder.mkdir(parents=True, exist_ok=True)
        stem = f"sub-{subject}_ses-a_task-tale_run-{run}"
        words = write_story(root / "tale.tsv", VOLUMES, 0 if delay else run)
        events = pd.DataFrame({"onset": [0, delay], "stim_file": ["n/a", "tale.wav"]}) if delay else words
        events.to_csv(raw / f"{stem}_events.tsv", sep="\t", index=False)
        confounds = pd.DataFrame(rng.standard_normal((VOLUMES, len(CONFOUNDS))), columns=CONFOUNDS)
        confounds["non_steady_state_outlier00"] = np.eye(VOLUMES)[0]
        confounds.to_csv(derived / f"{stem}_desc-confounds_timeseries.tsv", sep="\t", index=False)
        (derived / f"{stem}_desc-confounds_timeseries.json").write_text("{}")
        # Loud enough to drown the signal, unless they are regressed out.
        nuisance = (30 * confounds.trans_x + 500 * confounds.non_steady_state_outlier00).to_numpy()[:, None]
        heard = words.assign(onset=words.onset + (delay or 0))

        def responses(gains, heard=heard, nuisance=nuisance):
            return (900 + nuisance + following_words(heard, VOLUMES, len(gains), rng, gains)).T

        write_scan(derived / stem, responses)


def test_a_bids_tree_of_volumes(tmp_path, tiny_model, sent):
    labels = np.ones(GRID) + (np.arange(6) >= 3)[:, None, None]

    def write_scan(stem, responses):
        values = responses(2.0 * (labels.ravel() == 1)).reshape(*GRID, -1)
        wrong = stem.name == "sub-02_ses-a_task-tale_run-2"
        nifti(f"{stem}_space-MNI152NLin2009cAsym_desc-preproc_bold.nii.gz", values, 1.5 if wrong else TR)
        nifti(f"{stem}_space-MNI152NLin2009cAsym_desc-brain_mask.nii.gz", np.ones(GRID) * [1, 1, 1, 0])
        nifti(f"{stem}_space-T1w_desc-preproc_bold.nii.gz", values[:2])

    bids_tree(tmp_path / "bids", write_scan)
    nifti(tmp_path / "atlas.nii", labels.repeat(2, 0), affine=np.diag([2.0, 4, 4, 1]))
    (tmp_path / "atlas.tsv").write_text("index\tname\n1\tlistening\n2\tdeaf\n")
    atlas = {"maps": "atlas.nii", "labels": "atlas.tsv"}
    sweep = write_sweep(tmp_path, tiny_model, bids={"root": "bids", "task": "tale"}, atlas=atlas)
    swept = brain_sweep(sweep, tmp_path / "out")
    [failure] = swept.failures
    assert failure.item.startswith("sub-02_ses-a_task-tale_run-2")
    assert "TR is given as 2 s, but the scan says 1.5 s" in failure.cause
    r = swept.group.set_index(["analysis", "region"]).r
    assert (
        min(r["word_rate", "listening"], r["ceiling", "listening"]) > 0.5 > 0.1 > abs(r["word_rate", "deaf"])
    )
    image = nibabel.load(swept.folder / "maps/group/word_rate.nii.gz")
    assert np.array_equal(image.affine, AFFINE)
    assert np.array_equal(image.get_fdata() > 0.45, (labels == 1) * np.array([1, 1, 1, 0]))
    assert np.isnan(image.get_fdata()[..., 3]).all()
    assert swept.report.read_text().count("</h3><img") == 2
    with pytest.raises(InputError, match="It has: tale in MNI152NLin2009cAsym, tale in T1w"):
        brain_sweep(
            write_sweep(tmp_path, tiny_model, bids={"root": "bids", "task": "rest"}), tmp_path / "out"
        )


def test_a_bids_tree_of_surfaces_takes_destrieux_from_freesurfer(tmp_path, tiny_model, sent):
    def write_scan(stem, responses):
        for side, gain in (("L", 2.0), ("R", 0.0)):
            values = np.zeros((VERTICES, VOLUMES), np.float32)
            values[:200] = responses(gain * (np.arange(200) < 100))
            image = nibabel.GiftiImage(darrays=list(map(nibabel.gifti.GiftiDataArray, values.T)))
            image.to_filename(f"{stem}_hemi-{side}_space-fsaverage5_bold.func.gii")

    bids_tree(tmp_path / "bids", write_scan, delay=10)
    labels = np.repeat([1, 2, 0], [100, 100, 163_842 - 200])
    for side in ("lh", "rh"):
        folder = tmp_path / "bids/derivatives/fmriprep/sourcedata/freesurfer/fsaverage/label"
        annot(folder / f"{side}.aparc.a2009s.annot", labels, ["Unknown", "S_temporal_sup", "G_cuneus"])
    bids = {"root": "bids", "task": "tale", "space": "fsaverage5", "words": {"tale": "bids/tale.tsv"}}
    sweep = write_sweep(tmp_path, tiny_model, bids=bids, controls=["word_rate"])
    swept = brain_sweep(sweep, tmp_path / "out")
    r = swept.group.query("analysis == 'word_rate'").set_index("region").r.drop("all")
    assert (r > 0.5).to_dict() == {
        "L S_temporal_sup": True,
        "L G_cuneus": False,
        "R S_temporal_sup": False,
        "R G_cuneus": False,
    }
    left = nibabel.load(swept.folder / "maps/subjects/sub-01/word_rate_hemi-L.func.gii").agg_data()
    assert np.flatnonzero(left > 0.45).tolist() == list(range(100))
    assert swept.report.read_text().count("</h3><img") == 1


def test_a_coarse_fsaverage_atlas_labels_the_first_vertices_of_a_fine_mesh(tmp_path):
    for side in ("lh", "rh"):
        annot(tmp_path / f"{side}.a.annot", (np.arange(VERTICES) == 5).astype(int), ["Medial_wall", "spot"])
    atlas = Atlas(maps=(tmp_path / "lh.a.annot",))
    regions = atlases.regions_of(Space(kind="surface", shape=(40_962, 40_962)), atlas)
    assert {name: list(members) for name, members in regions.items()} == {"L spot": [5], "R spot": [40_967]}
    with pytest.raises(InputError, match="10,242 vertices, and the scans have 32,492"):
        atlases.regions_of(Space(kind="surface", shape=(32_492, 32_492)), atlas)


@pytest.mark.parametrize(
    ("name", "content", "names"),
    [
        ("a.tsv", "LATL\tRATL\tLIFG\n1.5\t2\t3\n4\t5\t6\n", ("LATL", "RATL", "LIFG")),
        ("a.csv", "\ufefftime;A;B;C\r\n0;1,5;2;3\r\n\r\n2;4;5;6\r\n", ("A", "B", "C")),
        ("a.csv", "Subject 1\n\nA,B,C\n1.5,2,3\n4,5,6\n", ("A", "B", "C")),
        ("a.csv", "1.5,2,3\n4,5,6\n", ()),
        ("a.csv", ",0,1,2\n0,1.5,2,3\n1,4,5,6\n", ()),
        ("a.tsv", "1\t2\t3\n1.5\t2\t3\n4\t5\t6\n", ("1", "2", "3")),
        ("a.1D", "1.5  2 3\n 4 5 6\n", ()),
    ],
)
def test_tables_of_responses(tmp_path, name, content, names):
    (tmp_path / name).write_text(content)
    raw = scans.open_scan([tmp_path / name], None)
    assert (raw.space.names, raw.read()[1].T.tolist()) == (names, [[1.5, 2, 3], [4, 5, 6]])


def test_a_large_image_is_read_in_slabs_and_a_cut_one_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(scans, "_VALUES_AT_ONCE", 900)
    values, path = np.random.default_rng(0).standard_normal((*GRID, VOLUMES)), tmp_path / "a.nii.gz"
    nifti(path, values)
    rows = values.reshape(-1, VOLUMES)
    standard = (rows - rows.mean(1, keepdims=True)) / rows.std(1, keepdims=True)
    assert scans.read_responses(scans.open_scan([path], None), None).values == pytest.approx(
        standard, abs=1e-5
    )
    path.write_bytes(path.read_bytes()[:9000])
    with pytest.raises(InputError, match="cannot be read"), scans.reading(path):
        scans.open_scan([path], None).read()

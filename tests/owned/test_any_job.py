"""Over random layouts and commands, no job with `--out .` loses a user's file or moves an input."""

import shutil
from functools import partial
from pathlib import Path

import pytest
import soundfile

import predcouncil as jobs
from predcouncil.api import imlepp as experimenting
from predcouncil.store.database import open_store
from predcouncil.store.studies import load_studies
from tests.brain.studies import array_study, write_sweep
from tests.cerebellum.conftest import write_sentences
from tests.imlepp import toy
from tests.owned.user import HERE, User, listing
from tests.speech.reference import RATE, babble
from tests.stored import unpack
from tests.training.runs import write_settings

SEEDS = pytest.mark.parametrize("seed", range(2))
MAP = ["scores.csv", "table.csv", "metrics.json", "answer.schema.json", "review.json"]
PAPER = ["paper.json", "figure-1.png", "data.csv", "notes.md"]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("released"), 1)


def remove_one(rng):
    with open_store(HERE) as store:
        studies = sorted(load_studies(store))
    if len(studies) > 2:
        jobs.remove(HERE, rng.choice(studies))


def papers_of(user):
    return [path for path in user.inputs if path.suffix in (".md", ".pdf")]


@pytest.mark.parametrize("seed", range(8))
def test_reading_a_folder_for_each_paper(seed, caplog):
    # Two are second downloads, and two have the name of a file that we write.
    texts = {"A/A": 1, "B/B": 2, "B2/B2": 2, "C/paper": 3, "C/C": 4, "paper/paper": 5, "A2/A2": 1}
    for index, (name, number) in enumerate(texts.items()):
        (path := Path(f"papers/{name}.md")).parent.mkdir(parents=True, exist_ok=True)
        body = f"Neurons of kind {number} answered the omitted tone. " * 30
        path.write_text(f"# Study {number}\n\n## Results\n\n{body}" + "\n" * index)
    names = [f"papers/{study}/{name}" for study in ("A", "B", "B2", "A2") for name in PAPER]
    user = User(seed, [*MAP, *names], caplog, listing())
    read = partial(jobs.read_papers, papers_of(user), HERE, figures=False)
    user.live([read, *user.rng.choices([read, partial(remove_one, user.rng)], k=8)])


@SEEDS
def test_a_map_that_the_released_version_made_among_its_papers(seed, released, caplog):
    shutil.copytree(released / "map", HERE, dirs_exist_ok=True)
    for study in Path("papers").iterdir():
        shutil.copy(released / f"papers/{study.name}.pdf", study)
    names = [f"{study}/{name}" for study in sorted(Path("papers").iterdir()) for name in PAPER]
    user = User(seed, [*MAP, *names], caplog, sorted(HERE.rglob("*.pdf")))
    commands = [
        partial(jobs.map_papers, papers_of(user), HERE),
        partial(jobs.add_papers, papers_of(user)[:2], HERE),
        partial(jobs.report_map, HERE, permutations=0),
        *[partial(remove_one, user.rng)] * 2,
    ]
    user.live(user.rng.sample(commands, 5), released=True)


@SEEDS
@pytest.mark.parametrize("old", [False, True])
def test_importing(seed, old, released, caplog):
    if old:
        shutil.copytree(released / "imported", HERE, dirs_exist_ok=True)
    user = User(seed, MAP, caplog, [Path(shutil.copy(released / "scores.csv", "mine.csv"))])
    take = partial(jobs.import_scores, "mine.csv", HERE, permutations=0)
    others = [take, partial(jobs.report_map, HERE, permutations=0), partial(remove_one, user.rng)]
    user.live([take, *user.rng.sample(others, 3)], released=old)


@pytest.mark.parametrize("old", [False, True])
def test_sweeping(old, released, gpt2, caplog):
    if old:
        shutil.copytree(released / "sweep", HERE, dirs_exist_ok=True)
    before, rows = set(listing()), array_study(HERE, 2, volumes=50)
    for layer in (1, 2):
        write_sweep(HERE, gpt2, rows, [layer], folds=3, delays=2).rename(f"{layer}.yaml")
    maps = [f"maps/group/{name}.npy" for name in ("ceiling", "brain_score_model-lm_layer-1", "mine")]
    user = User(old, ["summary.csv", "best.csv", "maps/subjects", *maps], caplog, set(listing()) - before)

    def sweep(layer):
        jobs.brain_sweep(f"{layer}.yaml", HERE)
        stale = set(Path("maps").rglob("*layer-*.npy")) - set(Path("maps").rglob(f"*layer-{layer}*"))
        assert all(path in user.own or path.is_dir() for path in stale)

    user.live([partial(sweep, layer) for layer in (1, 2, 1)], released=old)


@SEEDS
def test_speech(seed, tiny_speech, caplog):
    Path("clips").mkdir()
    for n in range(8):
        soundfile.write(f"clips/{n % 2}_{n // 4}_{n}.wav", babble(0.2, n), RATE)
    user = User(seed, ["abx.csv", "abx_speakers.csv", "work/sounds"], caplog, listing())
    abx = partial(jobs.speech_abx, "clips", HERE, models=tiny_speech, names="{label}_{speaker}_{take}")
    user.live([partial(abx, layers=[layer]) for layer in (1, 2)])


@SEEDS
def test_training(seed, gpt2, caplog):
    settings = write_settings(HERE, "long_range", gpt2, steps=2, checkpoint_every=1, keep_every=1)
    names = ["curves.csv", "model/config.json", "models/step-1/config.json"]

    def again():
        Path("model/model.safetensors").unlink()
        jobs.train(settings, HERE)

    User(seed, names, caplog, listing()).live([partial(jobs.train, settings, HERE), again])


def test_circuits(caplog):
    for book in range(3):
        Path(f"book{book}.txt").write_text("\n".join(write_sentences(60, book)))
    user = User(0, ["results.json", "circuits/base-0.npz", "circuits"], caplog, listing())
    user.live([partial(jobs.cerebellum, list(user.inputs), HERE, cells=8, epochs=n) for n in (2, 1)])


@pytest.mark.parametrize("seed", range(4))
def test_experiments(seed, caplog, monkeypatch):
    monkeypatch.setattr(experimenting, "_module", lambda *_: toy)
    monkeypatch.setattr(experimenting, "experiment_names", lambda: ["toy"])
    names = ["results.json", "toy.csv", "experiments", "experiments/toy/toy.csv", "work"]
    User(seed, names, caplog).live([partial(jobs.imlepp, "toy", HERE, seed=n) for n in (0, 1, 0, 2)])

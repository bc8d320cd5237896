"""An edit to a paper, a glossary or a council counts at the next job. The models are scripted."""

import random
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

import predcouncil as jobs
from predcouncil.store.database import FILE_NAME, open_store
from predcouncil.store.studies import load_origins, load_paper, load_studies, save_origin
from tests.in_process import run_in_process
from tests.jobs.commands import YEAST, demo_script, few_factors, scores, write_yaml
from tests.jobs.test_method import RATER, Notices
from tests.scripted import Scripted, all_of, calibration_script, run_here

SETTING = "# Tones in the auditory cortex\n\n## Results\n\n" + " ".join(
    f"We recorded unit {n} in the auditory cortex of an awake mouse." for n in range(8)
)
SUPPORTS = f"{SETTING} Neurons fired 31% less to the predicted tone, so expected activity was suppressed."
REFUTES = f"{SETTING} Responses to the predicted tone were no weaker than others, with no suppression."


def unrelated(number):
    return f"# Bread {number}\n\n" + " ".join(f"Loaf{number} number{n} rose{number}." for n in range(40))


@pytest.fixture
def project(tmp_path, monkeypatch, hpc):
    engine = Scripted(demo_script(hpc) | calibration_script())
    loaded, notices = run_here(monkeypatch, engine, tmp_path / "cache"), Notices()
    monkeypatch.setattr(
        "predcouncil.agents.scorer.retrieval.PassageRetriever",
        lambda _: lambda paper, factors: [all_of(paper, -1)] * len(factors),
    )
    (tmp_path / "project/papers").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    Path("papers/smith.md").write_text(SUPPORTS)
    few_factors(hpc, Path("few.yaml"))
    write_yaml(Path("council.yaml"), {"members": [RATER]})

    def run(job=jobs.map_papers, papers="papers", **options):
        loaded.clear()
        notices.heard.clear()
        return job(papers, "out", observer=notices, **options)

    return SimpleNamespace(run=run, heard=notices.heard, loaded=loaded, engine=engine)


@pytest.fixture
def mapped(project):
    project.run(council="council.yaml", ontology="few.yaml")
    assert verdicts() == {"smith": 1}
    return project


def verdicts(out=Path("out")):
    """The sign of each study's score on the factor that the two texts differ on."""
    found = scores(out).xs(("LO", 6), level=("context", "factor"))["score"].groupby("study").mean()
    return {study: (score > 0) - (score < 0) for study, score in found.items()}


def forget_paths():
    """As in a map of version 0.1.0."""
    with open_store(Path("out"), write=True) as store:
        store.set_record("settings files", None)
        for study in load_origins(store):
            save_origin(store, study, None)


@pytest.mark.parametrize("job", [jobs.map_papers, jobs.add_papers])
def test_a_correction_replaces_the_study_and_so_does_undoing_it(mapped, job):
    for text, verdict in ((REFUTES, -1), (SUPPORTS, 1)):
        Path("papers/smith.md").write_text(text)
        done = mapped.run(job)
        assert (done.studies, done.replaced, verdicts()) == (("smith",), ("smith",), {"smith": verdict})
        assert mapped.heard == ["smith.md has changed, and its new text replaces the study smith."]
        assert [folder.name for folder in Path("out/papers").iterdir()] == ["smith"]
        assert text[-30:] in Path("out/papers/smith/paper.md").read_text()
        mapped.run(job)
        assert (mapped.loaded, mapped.heard) == ([], [])
    assert REFUTES[-30:].encode() not in Path("out", FILE_NAME).read_bytes()


@pytest.mark.parametrize("change", ["backup", "moved", "paths unknown"])
def test_a_correction_is_recognised_after_other_changes(mapped, change):
    papers = Path("papers")
    if change == "backup":
        shutil.copy(papers / "smith.md", papers / "a copy.md")
    elif change == "moved":
        papers = papers.rename("elsewhere")
    else:
        forget_paths()
    (papers / "smith.md").write_text(REFUTES)
    for _ in range(2):
        mapped.run(papers=papers)
        assert verdicts() == {"smith": -1}


def test_a_namesake_in_another_folder_replaces_nothing(mapped):
    forget_paths()
    Path("smith.md").write_text(unrelated(1))
    mapped.run(papers="smith.md")
    assert verdicts() == {"smith": 1, "smith-2": 0}


def test_an_edit_that_cannot_be_read_loses_nothing(mapped):
    Path("papers/smith.md").write_text("")
    assert (len(mapped.run().failures), verdicts()) == (1, {"smith": 1})
    assert "keeps its earlier text" in mapped.heard[0]
    Path("papers/smith.md").write_text(SUPPORTS)
    assert (mapped.run().failures, jobs.status("out").failures, mapped.loaded) == ((), (), [])


def test_a_stopped_job_counts_one_text_and_the_next_finishes_the_replacement(mapped, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    Path("papers/smith.md").write_text(REFUTES.replace("Tones in", "Another title on"))
    with monkeypatch.context() as patch:
        patch.setattr(mapped.engine, "rate", stop)
        with pytest.raises(KeyboardInterrupt):
            mapped.run()
    assert len(jobs.report_map("out", permutations=0).selection.studies) == 1
    mapped.run()
    assert verdicts() == {"smith": -1}


def test_a_replaced_pdf_has_the_new_crops(project, demo_papers, tmp_path):
    for name in ("null-results", "laminar-support"):
        shutil.copy(demo_papers / f"{name}.pdf", "paper.pdf")
        project.run(jobs.read_papers, "paper.pdf", figures=False)
    jobs.read_papers("paper.pdf", tmp_path / "fresh", figures=False)
    found, fresh = (
        {file.relative_to(out): file.read_bytes() for file in out.glob("papers/*/*")}
        for out in (Path("out"), tmp_path / "fresh")
    )
    assert Path("papers/paper/figure-1.png") in found
    assert found == fresh


def test_a_submitted_job_knows_a_file_in_each_copy_of_the_working_directory(project):
    for number in range(2):
        (folder := Path(f"runtime_resources/working_dir_files/_ray_pkg_{number}")).mkdir(parents=True)
        (folder / "a.md").write_text(unrelated(number))
        assert project.run(jobs.read_papers, folder, figures=False).studies == ("a",)
    assert jobs.status("out").studies == 1


@pytest.mark.parametrize("seed", range(10))
def test_after_any_edits_the_map_holds_each_text_of_the_folder_once(project, seed):
    rng, names = random.Random(seed), [Path(f"papers/{name}.md") for name in "abcd"]
    Path("papers/smith.md").unlink()
    texts = {}
    for _ in range(12):
        for _ in range(rng.randint(1, 2)):
            one, other = rng.sample(names, 2)
            if one in texts and rng.random() < 0.4:
                texts |= {other: texts[one], one: texts.get(other, rng.randrange(6))}
            else:
                texts[one] = rng.randrange(6)
        for file, number in texts.items():
            file.write_text(unrelated(number))
        project.run(jobs.read_papers, figures=False)
        with open_store(Path("out")) as store:
            held = sorted(load_paper(store, study).title for study in load_studies(store))
        assert held == sorted({f"Bread {number}" for number in texts.values()})


@pytest.mark.parametrize("job", [jobs.map_papers, jobs.add_papers])
def test_an_edited_glossary_and_council_are_followed_without_their_options(mapped, hpc, job):
    few_factors(hpc, Path("few.yaml"), **YEAST)
    write_yaml(Path("council.yaml"), {"members": [RATER | {"name": "other"}]})
    cautions = " ".join(jobs.report_map("out", permutations=0).cautions)
    assert "glossary few.yaml was edited" in cautions
    assert "council council.yaml was edited" in cautions
    done = mapped.run(job)
    assert jobs.status("out").settings.glossary.factors[0].claim == YEAST["claim"]
    assert (done.metrics.selection.members, done.metrics.cautions, len(mapped.heard)) == (("other",), (), 2)
    mapped.run(job)
    assert (mapped.loaded, mapped.heard) == ([], [])


def test_an_edited_exam_is_sat_again(mapped):
    exam = Path("few.exam.csv")
    exam.write_text(
        exam.read_text().replace(",supports", ",x").replace(",refutes", ",supports").replace(",x", ",refutes")
    )
    assert jobs.calibrate("out")[0].members["rater"].auc_sign == 0
    assert mapped.run().metrics.selection.left_out == ("rater",)


def test_a_copied_project_follows_its_own_glossary(mapped, hpc, monkeypatch):
    monkeypatch.chdir(shutil.copytree(".", "../copy"))
    few_factors(hpc, Path("few.yaml"), **YEAST)
    mapped.run()
    assert jobs.status("out").settings.glossary.factors[0].claim == YEAST["claim"]


def test_a_broken_file_is_refused_and_a_missing_or_unknown_one_is_named(mapped):
    before = jobs.status("out")
    Path("few.yaml").write_text("factors: 3")
    with pytest.raises(jobs.InputError, match=r"few\.yaml"):
        mapped.run()
    Path("few.yaml").unlink()
    mapped.run()
    assert "few.yaml is gone" in mapped.heard[0]
    forget_paths()
    mapped.run()
    assert "Give --council once" in mapped.heard[-1]
    assert jobs.status("out") == before


@pytest.mark.parametrize("last_first", [False, True])
def test_the_first_of_two_files_with_one_text_names_the_study_whichever_is_read_first(
    project, monkeypatch, last_first
):
    Path("papers/smith again.md").write_text(SUPPORTS + "\n\n")
    run_in_process(monkeypatch, last_first=last_first)
    files = ["papers/smith.md", "papers/smith again.md"]
    assert project.run(papers=files, council="council.yaml", glossary="few.yaml").studies == ("smith",)
    assert "smith again.md is the same paper as smith." in project.heard


def test_objects_give_the_scores_of_their_files_and_take_their_place(mapped):
    before = scores(Path("out"))
    settings = jobs.status("out").settings
    for glossary, council in [
        (settings.glossary, {"members": [RATER]}),
        (settings.glossary.model_dump(), settings.council),
    ]:
        mapped.run(glossary=glossary, council=council)
        assert mapped.loaded == []
    Path("few.yaml").write_text("no longer a glossary")
    mapped.run()
    assert scores(Path("out")).equals(before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"glossary": {"factor": []}}, "The glossary: factor: unknown key .did you mean 'factors'"),
        ({"council": {}}, "The council: members: Field required"),
        ({"council": [RATER]}, "must be a file, a Council or a dictionary"),
        ({"glossary": "few.yaml", "ontology": "few.yaml"}, "only one of them"),
    ],
)
def test_a_faulty_object_is_refused_before_a_folder_is_made(project, options, message):
    with pytest.raises(jobs.InputError, match=message):
        project.run(**options)
    assert not Path("out").exists()


def test_a_map_takes_ollamas_models_by_name_and_remembers_them(project):
    project.run(council="ollama:qwen3:8b", glossary="few.yaml")
    assert verdicts() == {"smith": 1}
    project.run()
    [member] = jobs.status("out").settings.council.members
    assert (member.engine, member.model, project.loaded, project.heard) == ("server", "qwen3:8b", [], [])

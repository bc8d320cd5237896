import random

import pytest

from predcouncil.analysis.literature.versions import first_passages, same_study
from predcouncil.schemas.literature import Study
from predcouncil.schemas.paper import Paper, Passage
from predcouncil.store.database import open_store
from predcouncil.store.replacements import flag_versions
from predcouncil.store.studies import load_paper, load_studies, remove_study, save_study
from tests.stored import unpack

TITLE = "Rare tones drive the upper layers of auditory cortex"
PREPRINT, JOURNAL = "10.1101/2031.01.02.000001", "10.5555/x.1"


def paper(title=TITLE, doi=JOURNAL, author="Roe", text=0, edited=0.0):
    words = [f"w{n}" for n in random.Random(text).choices(range(5000), k=200)]
    rng = random.Random(1)
    first_passages = " ".join("new" if rng.random() < edited else word for word in words)
    passages = (Passage(id=1, section="Abstract", page=1, text=first_passages),)
    return Paper(source="a.pdf", title=title, doi=doi, first_author=author, passages=passages)


@pytest.mark.parametrize(
    "second",
    [
        paper(doi=PREPRINT, text=1, title=TITLE.upper() + "."),
        paper(doi=PREPRINT, title="A laminar code for surprise", edited=0.1),
        paper(doi=None, author=None),
    ],
    ids=["rewritten", "retitled", "manuscript"],
)
def test_a_second_version_maps_to_the_published_one(second):
    assert same_study({"a": second, "b": paper()}) == {"a": "b"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (paper(), paper(title=TITLE.replace("auditory", "visual"), doi=PREPRINT, text=1, edited=0.1)),
        (paper(title="Introduction", doi=None), paper(title="Introduction", doi=None, text=1)),
        (paper(), paper(doi="10.5555/x.2", edited=0.1)),
        (paper(), paper(doi=PREPRINT, author="Doe", text=1)),
        (paper(), paper(title="Notes on a cited work", text=1)),
        (paper(doi=None, author=None), paper(title=TITLE + " II", doi=None, author=None, edited=0.02)),
    ],
    ids=["similar title", "generic title", "both published", "other author", "cited DOI", "one template"],
)
def test_different_papers_stay_apart(one, other):
    assert same_study({"a": one, "b": other}) == {}


def test_every_version_maps_to_the_one_that_stands_among_many():
    papers = {str(n): paper(title="Editorial", doi=None, text=n + 1) for n in range(500)}
    papers |= {"v1": paper(doi=PREPRINT), "v2": paper(doi=PREPRINT, edited=0.05), "published": paper()}
    assert same_study(papers) == {"v1": "published", "v2": "published"}


def test_a_stored_second_version_is_flagged_until_the_first_is_removed(tmp_path):
    out = unpack(tmp_path) / "map"
    with open_store(out, write=True) as store:
        first = load_paper(store, "null-results")
        second = first.model_copy(update={"year": first.year - 1})
        save_study(store, Study(id="preprint"), second)
        flag_versions(store, {"null-results": first_passages(first)})
        assert load_studies(store)["preprint"].same_as == "null-results"
        assert load_paper(store, "preprint") == second
        remove_study(store, "null-results")
        flag_versions(store, {})
        assert load_studies(store)["preprint"].same_as is None

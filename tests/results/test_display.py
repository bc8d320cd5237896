"""Results are short to print, and the package's names are all there without being imported."""

import subprocess
import sys
from dataclasses import fields, is_dataclass
from html import unescape
from pathlib import Path

import pandas as pd
import pytest

import predcouncil
from predcouncil.results import jobs, literature
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.glossary import Hypothesis
from tests.maps import exam_of, glossary_of, random_scores, write_map

MARKUP = '<img src="x"> & <b>'
RESULTS = [
    each
    for module in (jobs, literature)
    for each in vars(module).values()
    if is_dataclass(each) and each.__module__ == module.__name__
]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A large value for each field of any result, with markup in its text."""
    glossary = glossary_of(3, 2).model_copy(update={"name": MARKUP})
    folder = write_map(tmp_path_factory.mktemp("map"), random_scores(glossary, 30, 3))
    metrics = predcouncil.report_map(folder, permutations=0)
    table = pd.DataFrame({MARKUP: [MARKUP] * 5000})
    return {
        **dict.fromkeys(["summary", "group", "best", "permutations", "curves"], table),
        **vars(predcouncil.explain(folder, "s00", 1)),
        **vars(predcouncil.status(folder)),
        "folder": Path(f"caf\udce9/{MARKUP}"),
        "study": MARKUP,
        "metrics": metrics.model_copy(update={"findings": (MARKUP,) * 50}),
        "tables": {MARKUP: table},
        "failures": (Failure(item=MARKUP, cause="why " * 5000),) * 300,
        "results": {MARKUP: {str(n): list(range(100)) for n in range(100)}},
    }


@pytest.mark.parametrize("kind", RESULTS)
def test_every_result_is_short_and_shows_text_as_text(kind, large):
    result = kind(**{each.name: large.get(each.name, (MARKUP * 9,) * 999) for each in fields(kind)})
    page = result._repr_html_()
    assert repr(result).startswith(f"{kind.__name__}(")
    assert len(repr(result).encode().decode()) < 1000
    assert len(page.encode()) < 100_000
    assert "<img" not in page
    assert MARKUP in unescape(page)


def test_a_small_record_is_shown_whole_and_a_large_one_in_short(large, hpc):
    small = Hypothesis(id="H1", name="Suppression")
    assert repr(small) == "Hypothesis(id='H1', name='Suppression', definition='')"
    assert str(Failure(item="a.pdf", cause="empty")) == "a.pdf: empty"
    exam = exam_of(**{f"member {n}": True for n in range(10)})
    for record in (large["metrics"], exam, hpc):
        assert max(len(repr(record)), len(str(record))) < 1000
    assert f"studies=30, members=3, ac={large['metrics'].ac:.3g}" in repr(large["metrics"])


def test_every_public_name_resolves():
    assert sorted(predcouncil.__all__) == sorted([*predcouncil._MODULES, "__version__"]) == dir(predcouncil)
    assert all(getattr(predcouncil, name).__name__ == name for name in predcouncil._MODULES)
    assert Path(predcouncil.__file__).with_name("py.typed").exists()


def test_a_status_is_shown_without_importing_pandas(tmp_path):
    script = """
import sys, predcouncil, predcouncil.cli.commands
status = predcouncil.status(sys.argv[1])
repr(status), status._repr_html_(), predcouncil.Council, predcouncil.Sweep, predcouncil.Observer
assert not {"pandas", "numpy", "matplotlib", "ray"} & set(sys.modules)
"""
    write_map(tmp_path, random_scores(glossary_of(1, 1), 1, 1))
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)

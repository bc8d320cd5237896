"""The commands in the manual's sh blocks. `pytest -v tests/manual` says which are run, and why not.

Those in RUN are run, page by page, on a small map with a scripted judge, and those in RUN_HEAVY on small real
inputs. Of the others, a `predcouncil` or `ray` command goes through that program's own parser, and a file,
make target or extra must exist.
"""

import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from itertools import pairwise
from pathlib import Path

import pandas as pd
import pytest
import yaml
from markdown_it import MarkdownIt
from typer.main import get_command
from typer.testing import CliRunner

import predcouncil as jobs
from predcouncil.cli.commands import app
from predcouncil.councils import load_council
from predcouncil.files.atomic import write_file
from predcouncil.files.corpus import read_book
from predcouncil.ontology import load_glossary
from predcouncil.pipelines.training import settings
from tests.jobs.commands import demo_script, few_factors, write_papers, write_yaml
from tests.scripted import Scripted, calibration_script, run_here, scripted_model

ROOT = Path(__file__).parents[2]
RUN = re.compile(r"predcouncil (--help|--version|(?!calibrate).* my-map\b)")
RUN_HEAVY = re.compile(
    r"predcouncil (brain|speech|train|cerebellum|next-words|imlepp|calibrate) |python examples/"
)
# Why the others are not run. The first pattern that fits applies.
NOT_RUN = {
    r"ray |predcouncil node|rsync|ssh|export RAY": "needs a cluster",
    r"open |.*\[mlx\]": "needs a Mac",
    r"llama-server|.*\[cuda\]": "needs a model server or a GPU",
    r"pip |python3? -m (venv|spacy)|\. |git clone|cd |export ": "installs",
    r"\.ci/|make |pytest": "is CI itself, or the demo",
    r"predcouncil doctor": "asks the hub",
    r"python benchmarks/": "takes half an hour",
    r"predcouncil map examples/reef": "is run by test_examples.py",
}


def blocks(page, language):
    return [token.content for token in MarkdownIt().parse(page.read_text()) if token.info == language]


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").replace("&&", "\n").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def is_run(words):
    return bool(RUN.match(" ".join(words)))


def is_heavy(words):
    return bool(RUN_HEAVY.match(" ".join(words)))


def why_not_run(words):
    return next((why for pattern, why in NOT_RUN.items() if re.match(pattern, " ".join(words))), None)


PAGES = {page.name: commands(page) for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
RUN_ON = {name: run for name, lines in PAGES.items() if (run := list(filter(is_run, lines)))}
HEAVY_ON = {name: run for name, lines in PAGES.items() if (run := list(filter(is_heavy, lines)))}
CHECKED = {shlex.join(w): w for lines in PAGES.values() for w in lines if not (is_run(w) or is_heavy(w))}


@pytest.fixture(scope="module")
def judge(hpc):
    return Scripted(demo_script(hpc) | calibration_script())


@pytest.fixture(scope="module")
def desk(tmp_path_factory, hpc, judge):
    """The files that the manual speaks of."""
    folder = tmp_path_factory.mktemp("desk")
    write_papers(folder / "papers")
    (folder / "papers/null-results.pdf").rename(folder / "new-paper.pdf")
    council = write_yaml(folder / "council.yaml", {"members": [{"name": "m", **scripted_model("m")}]})
    glossary = few_factors(hpc, folder / "few.yaml", numbers=(4, 6, 12, 23, 27))
    with pytest.MonkeyPatch.context() as patch:
        run_here(patch, judge, folder / "cache")
        jobs.map_papers(folder / "papers", folder / "map", council=council, ontology=glossary)
    pd.read_csv(folder / "map/table.csv").to_excel(folder / "scores.xlsx", index=False)
    [tutorial_glossary] = blocks(ROOT / "docs/tutorial.md", "csv")
    (folder / "glossary.csv").write_text(tutorial_glossary)
    return folder


@pytest.mark.parametrize(
    "page", RUN_ON, ids=[f"{page}: {', '.join(w[1] for w in RUN_ON[page])}" for page in RUN_ON]
)
def test_run(page, desk, judge, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(desk, tmp_path / "desk"))
    run_here(monkeypatch, judge, tmp_path / "cache")
    if RUN_ON[page][0][1] != "import":
        Path("map").rename("my-map")
    for _, *arguments in RUN_ON[page]:
        if arguments[:2] == ["review", "import"]:
            pd.read_excel(arguments[-1]).assign(score=0.5).to_excel(arguments[-1], index=False)
        succeeds(arguments)


def succeeds(arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert (result.exit_code, bool(result.output)) == (0, True), f"{arguments}: {result.output}"


@pytest.fixture
def bench(data, tmp_path, monkeypatch):
    """A little of each input that the manual speaks of, and training presets that stop after two steps."""
    monkeypatch.chdir(tmp_path)
    Path("examples").symlink_to(ROOT / "examples")
    novel = read_book(data / "novels/Doyle_Hound_1902.txt.gz")
    treebank = (data / "ud-english/en_ewt-ud-dev.conllu").read_text().split("\n\n")
    sounds = sorted((data / "spoken-digits/recordings").glob("*_theo_*.wav"))
    files = {
        "novels/a.txt": novel[:12_000],
        "books/a.txt": novel[:12_000],
        "UD_English-EWT/a.conllu": "\n\n".join(treebank[:60]) + "\n\n",
        "transcripts.csv": "audio,text\n" + "".join(f"{file},{file.name[0]}\n" for file in sounds),
        "cases.csv": pd.read_csv(data / "healthver/healthver_dev.csv").head(8).to_csv(index=False),
    }
    brief = {"steps": 2, "warmup_steps": 1, "held_out_examples": 2}
    for preset in settings.PRESETS.glob("*-small.yaml"):
        files[f"presets/{preset.name}"] = yaml.safe_dump(yaml.safe_load(preset.read_text()) | brief)
    for name, text in files.items():
        write_file(Path(name), text)
    Path("sounds").symlink_to(data / "librispeech-sample")
    monkeypatch.setattr(settings, "PRESETS", tmp_path / "presets")


@pytest.mark.heavy
@pytest.mark.usefixtures("bench")
@pytest.mark.parametrize("page", HEAVY_ON)
def test_run_with_models(page):
    for program, *arguments in HEAVY_ON[page]:
        if program == "python":
            subprocess.run([sys.executable, *arguments], check=True)
        else:
            succeeds(arguments)


def parse(command, arguments):
    """Raises if a command or an option is unknown, missing or of the wrong type. Calls no command."""
    while hasattr(command, "commands"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context("command", arguments)


def check(words):
    for word in words:
        if word.startswith(("examples/", "benchmarks/", "tests/", ".ci/")):
            assert (ROOT / word).exists()
    match words:
        case ["predcouncil", *arguments] | ["python", "-m", "predcouncil", *arguments]:
            parse(get_command(app), arguments)
            for option, value in pairwise(arguments):
                if option in ("--council", "--glossary", "--ontology") and "." not in value:
                    (load_council if option == "--council" else load_glossary)(value)
        case ["ray", *arguments]:
            from ray.scripts.scripts import cli

            parse(cli, [each for each in arguments if each != "&"])
            if "--" in arguments:
                check(arguments[arguments.index("--") + 1 :])
        case ["make", target]:
            assert f"\n{target}:" in (ROOT / "Makefile").read_text()
        case ["pip", "install", *wanted]:
            project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
            for extras in re.findall(r"\[(.*)\]", " ".join(wanted)):
                assert set(extras.split(",")) <= project["optional-dependencies"].keys()


@pytest.mark.parametrize("line", CHECKED, ids=[f"{why_not_run(CHECKED[line])}: {line}" for line in CHECKED])
def test_only_checked(line, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert why_not_run(CHECKED[line]), "add it to RUN or to NOT_RUN"
    check(CHECKED[line])


@pytest.mark.parametrize(
    "line",
    [
        "predcouncil mapp papers --out a",
        "predcouncil map papers --output a",
        "predcouncil map papers --out a --council lite",
        "ray job submit --working-dir . -- python -m predcouncil review export a",
        "python examples/gone.py",
        "pip install .[metal]",
    ],
)
def test_a_wrong_command_would_be_caught(line):
    with pytest.raises(Exception, match=r"mapp|--output|lite|(?i:file)|gone|metal"):
        check(line.split())

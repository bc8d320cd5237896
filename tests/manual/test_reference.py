"""The reference and the benchmark keep up with the product."""

import ast
import doctest
import inspect
import re
import runpy
from pathlib import Path

from typer.main import get_command

import predcouncil
from predcouncil.cli.commands import app

ROOT = Path(__file__).parents[2]
REFERENCE = (ROOT / "docs/reference.md").read_text()
FUNCTIONS = {name for name in dir(predcouncil) if name[0].islower()}


def leaves(command, name=""):
    if not hasattr(command, "commands"):
        return {name.strip(): command}
    return {k: v for sub, each in command.commands.items() for k, v in leaves(each, f"{name} {sub}").items()}


def test_the_reference_has_each_command_with_exactly_its_options():
    for name, command in leaves(get_command(app)).items():
        [row] = re.findall(rf"^\| `{name}[ `].*", REFERENCE, re.MULTILINE)
        options = {each for param in command.params for each in param.opts + param.secondary_opts}
        assert set(re.findall(r"--[a-z-]+", row)) == {each for each in options if each.startswith("--")}, name


def test_the_reference_has_each_function_and_each_variable():
    assert set(re.findall(r"^\| `(\w+)\(", REFERENCE, re.MULTILINE)) == FUNCTIONS
    source = "".join(file.read_text() for file in ROOT.glob("predcouncil/**/*.py"))
    read = set(re.findall(r'environ\.get\("(\w+)"', source))
    assert {name for name in read if f"`{name}`" not in REFERENCE} == set()


def test_every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_benchmark_times_each_command_and_each_function():
    cases = runpy.run_path(str(ROOT / "benchmarks/interface/cases.py"))["CASES"]
    commands = [f"{case.command} " for case in cases]
    assert [
        name for name in leaves(get_command(app)) if not any(c.startswith(f"{name} ") for c in commands)
    ] == []
    assert {case.function.partition("(")[0] for case in cases if case.function} == FUNCTIONS


def test_each_function_documents_each_parameter_and_has_an_example_that_fits_it():
    for name in FUNCTIONS:
        function = getattr(predcouncil, name)
        text, signature = inspect.getdoc(function), inspect.signature(function)
        section = text.partition("Parameters\n----------\n")[2].partition("\n\n")[0]
        listed = [
            each for line in re.findall(r"^\w[\w, ]*", section, re.MULTILINE) for each in line.split(",")
        ]
        assert [each.strip() for each in listed] == list(signature.parameters), name
        example = ast.parse("".join(each.source for each in doctest.DocTestParser().get_examples(text)))
        calls = [
            node
            for node in ast.walk(example)
            if isinstance(node, ast.Call) and ast.unparse(node.func).removeprefix("predcouncil.") == name
        ]
        assert calls, name
        for call in calls:
            signature.bind(*call.args, **{each.arg: None for each in call.keywords})

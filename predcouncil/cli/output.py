"""What the commands print. Text from papers and users is never read as markup."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from predcouncil.actors.output import output_folder
from predcouncil.schemas.names import readable
from predcouncil.schemas.reported import REPORT_FILE
from predcouncil.wording import EARLIER_METHOD

if TYPE_CHECKING:
    from predcouncil.results.literature import Diagnosis, Explanation, MapResult, Status
    from predcouncil.schemas.answer import Cell, Evidence
    from predcouncil.schemas.failure import Failure
    from predcouncil.schemas.metrics import Metrics
    from predcouncil.schemas.paper import Paper
    from predcouncil.schemas.summary import Coordinate, Summary

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_STAGES = {
    "read": "reading",
    "describe": "figures",
    "retrieve": "retrieval",
    "exam": "exam",
    "score": "scoring",
}
_NO_PASSAGE = "    Retrieval found no passage about it."
_ROLES = {
    "conflicting": "Conflicting (takes the other side)",
    "mentioned": "Only mentioned (cited or hypothesised)",
    "unconfirmed": "Unconfirmed (the quote alone did not support the score)",
}


def printable(value: object) -> str:
    """Without the control characters that a terminal would obey."""
    return _CONTROL.sub("", readable(value))


def say(text: str = "", style: str | None = None, *, stderr: bool = False) -> None:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)
    console.print(printable(text), style=style)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    grid = Table(*header, box=None, pad_edge=False)
    for column in grid.columns:
        column.overflow = "fold"
    for row in rows:
        grid.add_row(*map(printable, row))
    Console(markup=False, highlight=False, emoji=False).print(grid)


def number(value: float | None, form: str = ".3f") -> str:
    return "undefined" if value is None else format(value, form)


def verdict(score: float | None) -> str:
    return "not addressed" if score is None else f"{score:+.2f}"


def finish(failures: Sequence[Failure]) -> None:
    for failure in failures:
        say(f"Failed: {failure}", "red", stderr=True)
    if failures:
        raise typer.Exit(1)


def findings(metrics: Metrics, folder: Path) -> None:
    conclude(folder, metrics.findings, metrics.cautions)


def additions(result: MapResult) -> None:
    assert result.before
    for study in result.studies:
        known = " (replaced)" if study in result.replaced else " (already in the map)"
        say(study + (known if study in result.before.positions else ""), "bold")
        for context, position in result.metrics.positions.get(study, {}).items():
            say(
                f"  {context}: " + ", ".join(f"{name} {_coordinate(each)}" for name, each in position.items())
            )
    before, after = _headline(result.before), _headline(result.metrics)
    table(
        ("", "before", "after"),
        [(name, number(before[name], ".4g"), number(after[name], ".4g")) for name in after],
    )
    conclude(result.folder)


def status(found: Status) -> None:
    settings = found.settings
    made = f"council {settings.council.name}" if settings and settings.council else "imported scores"
    say(
        f"Studies: {found.studies}. "
        + (f"Glossary {settings.glossary.name}, {made}." if settings else "Not scored.")
    )
    if settings and settings.scored_by_earlier_method:
        say(EARLIER_METHOD, "yellow")
    if tallies := sorted(found.tallies, key=lambda tally: list(_STAGES).index(tally.role)):
        table(
            ("stage", "member", "done", "failed", "to do"),
            [(_STAGES[role], *rest) for role, *rest in tallies],
        )
    for failure in found.failures:
        say(f"Failed: {failure}", "red")


def explanation(found: Explanation) -> None:
    factor = found.factor
    say(
        f"{found.study}: factor {factor.number}, {factor.name} ({factor.hypothesis}, {factor.evidence})",
        "bold",
    )
    say(f"+1  {factor.claim}\n-1  {factor.opposite}")
    quote = _Quoter(found.paper)
    for opinion in found.opinions:
        say(f"\n{opinion.member}", "bold")
        if opinion.trouble:
            say(f"  {opinion.trouble}")
        for cell in opinion.cells:
            _cell(cell, quote)
        if opinion.reasoning:
            say(f"  Reasoning: {opinion.reasoning}", "dim")


def diagnosis(found: Diagnosis) -> None:
    say(", ".join(f"{name} {version}" for name, version in found.versions.items()))
    for place, node in enumerate(found.nodes, start=1):
        kind = "Apple silicon, " if node.apple else ""
        say(
            f"Node {place}: {kind}{node.cores} cores, {node} for models. Engines: "
            f"{', '.join(sorted(node.engines))}."
        )
    say(f"\nCouncil {found.council}", "bold")
    table(("role", "model", "engine", "memory", "weights"), found.models)
    trials = [
        (
            name,
            each.device,
            f"{each.start_seconds:.0f} s",
            f"{each.case_seconds:.2f} s",
            f"{each.memory_gb:.1f} GB" + (f", and {each.gpu_gb:.1f} GB on a GPU" if each.gpu_gb else ""),
            f"{found.right[name]} of {len(each.cells)}",
        )
        for name, each in found.trials.items()
    ]
    if trials:
        table(("member", "ran on", "start", "one case", "memory used", "right sign"), trials)
    for remark in found.remarks:
        say(remark)
    for problem in found.problems:
        say(problem, "red")
    if found.problems:
        raise typer.Exit(1)
    say("The council can run.", "green")


class _Quoter:
    """Prints quotes. Members and contexts often share one, so its passage is printed only the first time."""

    def __init__(self, paper: Paper | None) -> None:
        self.texts = {passage.id: passage.text for passage in paper.passages} if paper else {}
        self.descriptions = {figure.label: figure.description for figure in paper.figures} if paper else {}
        self.seen: set[tuple[int, str]] = set()

    def __call__(self, found: Evidence, indent: str) -> None:
        is_new = (found.passage, found.quote) not in self.seen
        self.seen.add((found.passage, found.quote))
        text = self.texts.get(found.passage, "")
        before, _, after = text.partition(found.quote) if is_new and found.quote in text else ("", "", "")
        parts = (indent + before, "dim"), (f"“{found.quote}”", "bold"), (after, "dim")
        Console(soft_wrap=True).print(Text.assemble(*((printable(part), style) for part, style in parts)))
        place = [found.section, found.page and f"page {found.page}"]
        say(indent + ", ".join(part for part in place if part))
        if is_new and (description := self.descriptions.get(found.figure or "")):
            say(f"{indent}Generated description of the figure: {description}", "dim")


def _cell(cell: Cell, quote: _Quoter) -> None:
    is_mixed = any(each.role == "conflicting" for each in cell.other)
    marks = ", ".join(["mixed"] * is_mixed + ["general evidence"] * cell.general)
    say(f"  {cell.context}: {verdict(cell.score)}" + (f" ({marks})" if marks else ""))
    if cell.evidence:
        quote(cell.evidence, "    ")
    for other in cell.other:
        say(f"    {_ROLES[other.role]}:", "yellow" if other.role == "conflicting" else None)
        quote(other.evidence, "      ")
    if belief := cell.distribution:
        shown = "the paper" if cell.shown == "paper" else f"passages {', '.join(map(str, cell.shown))}"
        odds = ", ".join(f"{name} {value:.2f}" for name, value in belief)
        say(f"    Read {shown}: {odds}" if cell.shown else _NO_PASSAGE, "dim")
    elif not cell.shown:
        say(_NO_PASSAGE, "dim")


def _coordinate(each: Coordinate) -> str:
    plural = "s" * (each.factors != 1)
    return "not addressed" if each.value is None else f"{each.value:+.2f} ({each.factors} factor{plural})"


def _headline(summary: Summary) -> dict[str, float | None]:
    temperatures = {f"temperature {context}": value for context, value in summary.temperature.items()}
    return {
        "agent consistency (AC)": summary.ac,
        "literature consistency (LC)": summary.lc,
        "literature-agent consistency (LAC)": summary.lac,
        **temperatures,
    }


def conclude(folder: Path, findings: Iterable[str] = (), cautions: Iterable[str] = ()) -> None:
    for sentence in cautions:
        say(sentence, "yellow")
    for sentence in findings:
        say(sentence)
    say(f"Report: {output_folder(folder).resolve() / REPORT_FILE}", "bold")

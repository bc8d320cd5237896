"""The plots of a report on cerebellar circuits."""

from collections.abc import Mapping, Sequence
from typing import Any

from predcouncil.report.cerebellum.paper import ROLES
from predcouncil.report.sheet import Plot
from predcouncil.schemas.cerebellum import CircuitRun, Quartiles, Trajectory

SYNAPSES = {
    "input": "word input",
    "input_interneurons": "word input, through interneurons",
    "feedback": "feedback",
    "feedback_interneurons": "feedback, through interneurons",
    "converge": "Purkinje to relay",
    "diverge": "relay to granule",
    "output": "Purkinje to output",
}
_PATHS = 3
_LEGEND = {"orientation": "h", "y": 1.02, "yanchor": "bottom"}


def bars(
    title: str,
    groups: Sequence[str],
    series: Mapping[str, Sequence[Quartiles | None]],
    y: str,
    caption: str = "",
    marks: Mapping[str, Sequence[float | None]] | None = None,
) -> Plot:
    """A bar plot of medians with whiskers to the quartiles. `marks` are reference values."""
    traces = [{"name": name, "type": "bar", "x": groups, **_whiskered(each)} for name, each in series.items()]
    marker = {"symbol": "diamond", "size": 10, "line": {"width": 1, "color": "white"}}
    traces += [
        {"name": name, "mode": "markers", "x": groups, "y": values, "marker": marker}
        for name, values in (marks or {}).items()
    ]
    layout = {"xaxis": {"automargin": True}, "yaxis": {"tickformat": ".0%"}, "legend": _LEGEND}
    return Plot(title, traces, "", y, caption, layout)


def _whiskered(metrics: Sequence[Quartiles | None]) -> dict[str, Any]:
    whiskers = {
        "array": [each and each.upper - each.median for each in metrics],
        "arrayminus": [each and each.median - each.lower for each in metrics],
        "visible": any(each and each.seeds > 1 for each in metrics),
        "thickness": 1,
    }
    return {"y": [each and each.median for each in metrics], "error_y": whiskers}


def _points(points: Sequence[tuple[float, float]], words: Sequence[str]) -> dict[str, Any]:
    return {"x": [x for x, _ in points], "y": [y for _, y in points], "text": words}


def _in_components(title: str, traces: Sequence[Mapping[str, Any]], caption: str) -> Plot:
    return Plot(title, traces, "first component", "second component", caption, {"legend": _LEGEND})


def trajectories(sentences: Sequence[Trajectory]) -> list[Plot]:
    drawn = [each for each in sentences if "object" in each.roles][:_PATHS]

    def paths(blocked: bool) -> list[dict[str, Any]]:
        style = {"mode": "lines+markers+text", "textposition": "top center", "cliponaxis": False}
        return [
            {"name": " ".join(each.words), **style}
            | _points(each.blocked if blocked else each.intact, each.words)
            for each in drawn
        ]

    words = [row for each in sentences for row in zip(each.roles, each.intact, each.words, strict=True)]
    clouds = [
        {"name": role or "other", "mode": "markers"}
        | _points(
            [at for its, at, _ in words if its == role], [word for its, _, word in words if its == role]
        )
        for role in (*ROLES, "")
    ]
    return [
        _in_components(
            "Sentences, word by word",
            paths(False),
            "A word's position in this space depends on those before it.",
        ),
        _in_components(
            "With feedback blocked",
            paths(True),
            "The axes are the same. Without feedback a word always has the same position.",
        ),
        _in_components("Words by role", clouds, f"All words of {len(sentences)} generated sentences."),
    ]


def histograms(run: CircuitRun) -> Plot:
    traces = [
        {
            "name": SYNAPSES[name],
            "mode": "lines",
            "line": {"shape": "hvh"},
            "x": each.centres,
            "y": each.shares,
        }
        for name, each in run.histograms.items()
    ]
    silent = ", ".join(f"{SYNAPSES[name]} {each.silent:.1%}" for name, each in run.histograms.items())
    layout = {"yaxis": {"tickformat": ".0%"}, "legend": _LEGEND}
    return Plot(
        f"Weights: {run.variant}", traces, "weight", "share of synapses", f"Silent: {silent}.", layout
    )

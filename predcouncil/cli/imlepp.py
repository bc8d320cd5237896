"""The `imlepp` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from predcouncil.errors import InputError

_EXPERIMENTS = (
    "necker, blindness, bounce, fusion, segmentation, reading, garden-path, trajectory, fast-mapping"
    " or memory."
)


def imlepp(
    experiment: Annotated[str, typer.Argument(help=_EXPERIMENTS)],
    out: Annotated[
        Path, typer.Option(help="Experiments in one folder share what they train.", metavar="DIR")
    ],
    data: Annotated[
        Path | None, typer.Option(help="A folder of data sets, or one of them.", metavar="PATH")
    ] = None,
    seed: Annotated[int, typer.Option(help="The first seed.", metavar="N")] = 0,
    seeds: Annotated[
        int | None, typer.Option(help="How many seeds. Default: the experiment's own.", metavar="N")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set", help="Change a setting that the report lists. May be repeated.", metavar="NAME=VALUE"
        ),
    ] = None,
) -> None:
    """Run an IM-LEPP experiment, and say whether its predictions held."""
    from predcouncil.api import imlepp as api
    from predcouncil.cli import output, progress
    from predcouncil.report.imlepp.page import finding

    settings = _settings(changes or [])
    with progress.watching() as observer:
        result = api.imlepp(
            experiment, out, data=data, seed=seed, seeds=seeds, settings=settings, observer=observer
        )
    if result.results:
        output.conclude(out, map(finding, result.predictions), result.results["cautions"])
    output.finish(result.failures)


def _settings(changes: list[str]) -> dict[str, Any]:
    """A dotted name reaches into a group of settings, and a value is YAML."""
    import yaml

    settings: dict[str, Any] = {}
    for change in changes:
        name, equals, text = change.partition("=")
        *groups, last = name.strip().split(".")
        group = settings
        for each in groups:
            group = group.setdefault(each, {}) if isinstance(group, dict) else group
        if not (equals and last and isinstance(group, dict)) or last in group:
            raise InputError(f"--set takes NAME=VALUE, once for each name, not {change!r}.")
        try:
            group[last] = yaml.safe_load(text)
        except yaml.YAMLError as error:
            raise InputError(f"--set {name}: {text!r} is no number, word or [list].") from error
    return settings

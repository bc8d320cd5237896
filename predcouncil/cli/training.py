"""The `train` command."""

from pathlib import Path
from typing import Annotated

import typer


def train(
    settings: Annotated[
        str,
        typer.Argument(
            help="A YAML file, or a preset: long-range, contrastive or ctc, then -small or -paper."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The run's folder.", metavar="DIR")],
    data: Annotated[
        list[Path] | None, typer.Option(help="Text, sound, or a table of transcripts. May be repeated.")
    ] = None,
    held_out: Annotated[
        list[Path] | None, typer.Option(help="The same, to measure on. Default: a tenth of the data.")
    ] = None,
) -> None:
    """Tune GPT-2 to forecast, or train wav2vec 2.0. A second run continues from the last checkpoint."""
    from predcouncil.api import training as api
    from predcouncil.cli import output, progress

    with progress.watching() as observer:
        trained = api.train(settings, out, data=data or (), held_out=held_out or (), observer=observer)
    output.conclude(out, trained.findings, () if trained.failures else trained.cautions)
    if trained.model:
        output.say(f"Model: {trained.model.resolve()}", "bold")
    output.finish(trained.failures)

"""The `speech` commands."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

speech = typer.Typer(
    help="Examine a speech model's layers: probes, ABX, and human answers.", no_args_is_help=True
)

_CLIPS = "A table of recordings with their speakers, or a folder of them."
Clips = Annotated[Path, typer.Argument(help=_CLIPS)]
Out = Annotated[Path, typer.Option(help="The job's folder.", metavar="DIR")]
Models = Annotated[
    list[str] | None,
    typer.Option(
        help="A Hugging Face id or a folder. May be repeated. Default: facebook/wav2vec2-base-960h."
    ),
]
Layers = Annotated[
    list[int] | None, typer.Option(help="Convolutions count back from -1. May be repeated. Default: all.")
]
Names = Annotated[
    str | None, typer.Option(help="How a folder's files are named, as in '{label}_{speaker}_{take}'.")
]
Controls = Annotated[bool, typer.Option(help="Also examine log-mel, and each model untrained.")]
Seed = Annotated[int, typer.Option(help="Seeds the untrained weights and all sampling.", min=0)]


@speech.command()
def abx(
    clips: Clips,
    out: Out,
    model: Models = None,
    layer: Layers = None,
    names: Names = None,
    controls: Controls = True,
    most: Annotated[int, typer.Option(help="Clips of one label, speaker and context.", min=1)] = 10,
    seed: Seed = 0,
) -> None:
    """How well each layer tells words or phones apart, within and across speakers."""
    from predcouncil.api import speech as api

    _run(
        api.speech_abx,
        clips,
        out,
        models=model,
        layers=layer,
        names=names,
        controls=controls,
        most=most,
        seed=seed,
    )


@speech.command()
def probe(
    clips: Clips,
    out: Out,
    model: Models = None,
    layer: Layers = None,
    names: Names = None,
    controls: Controls = True,
    most: Annotated[int, typer.Option(help="Rows of each probe.", min=1)] = 3000,
    components: Annotated[
        int, typer.Option(help="Principal components of each layer. 0 keeps it whole.", min=0)
    ] = 128,
    embedder: Annotated[
        str | None,
        typer.Option(help="Embeds words and sentences. Default: sentence-transformers/all-MiniLM-L6-v2."),
    ] = None,
    parser: Annotated[
        str, typer.Option(help="A spaCy pipeline, or its folder, for parts of speech.")
    ] = "en_core_web_sm",
    seed: Seed = 0,
) -> None:
    """How well each layer predicts mel, phones, words, parts of speech and sentences, for new speakers."""
    from predcouncil.api import speech as api

    shared = {"models": model, "layers": layer, "names": names, "controls": controls, "seed": seed}
    _run(
        api.speech_probe,
        clips,
        out,
        most=most,
        components=components,
        embedder=embedder,
        parser=parser,
        **shared,
    )


@speech.command()
def link(
    answers: Annotated[Path, typer.Argument(help="A table of listeners' ABX answers, like Perceptimatic's.")],
    out: Out,
    clips: Annotated[
        Path | None, typer.Option(help=f"{_CLIPS} Without it, only the table's own δ are scored.")
    ] = None,
    model: Models = None,
    layer: Layers = None,
    names: Names = None,
    controls: Controls = True,
    seed: Seed = 0,
) -> None:
    """Which model's distances best account for listeners' answers."""
    from predcouncil.api import speech as api

    _run(
        api.speech_link,
        answers,
        out,
        clips=clips,
        models=model,
        layers=layer,
        names=names,
        controls=controls,
        seed=seed,
    )


def _run(job: Callable[..., Any], source: Path, out: Path, **options: Any) -> None:
    from predcouncil.cli import output, progress

    given = {name: value for name, value in options.items() if value is not None}
    with progress.watching() as observer:
        result = job(source, out, observer=observer, **given)
    output.conclude(out, result.findings)
    output.finish(result.failures)

"""The `cerebellum` and `next-words` commands."""

from pathlib import Path
from typing import Annotated

import typer

_VARIANTS = "base, convergent, inhibitory, sign-restricted, modular, no-bptt, no-feedback"


def cerebellum(
    texts: Annotated[list[Path], typer.Argument(help="Files or folders of plain text: .txt, .txt.gz.")],
    out: Annotated[Path, typer.Option(help="The job's folder.", metavar="DIR")],
    variant: Annotated[
        list[str] | None,
        typer.Option(help=f"{_VARIANTS}, or all. May be repeated. Default: base.", metavar="V"),
    ] = None,
    seeds: Annotated[int, typer.Option(help="Circuits of each variant.")] = 1,
    epochs: Annotated[
        int | None, typer.Option(help="Default: as many as fit in 560,000 sentences, from 1 to 8.")
    ] = None,
    sentences: Annotated[int | None, typer.Option(help="Train on at most this many.")] = None,
    vocabulary: Annotated[int, typer.Option(help="How many of the commonest words it knows.")] = 3000,
    cells: Annotated[int, typer.Option(help="Purkinje cells in a module.")] = 192,
    rate: Annotated[float, typer.Option(help="Adam's learning rate.")] = 0.0064,
    decay: Annotated[bool, typer.Option(help="Let the rate fall to zero. The paper's is constant.")] = True,
    vectors: Annotated[
        str | None,
        typer.Option(
            help="The modular circuit's targets: a GloVe file, or a model's embeddings. Default: MiniLM's.",
            metavar="FILE|MODEL",
        ),
    ] = None,
    treebank: Annotated[
        list[Path] | None, typer.Option(help="CoNLL-U files or folders to test on too. May be repeated.")
    ] = None,
) -> None:
    """Train the cerebellar language circuit, and probe it. Finished work is reused."""
    from predcouncil.api import cerebellum as api
    from predcouncil.cli import output, progress

    with progress.watching() as observer:
        circuits = api.cerebellum(
            texts,
            out,
            variants=variant or "base",
            seeds=seeds,
            epochs=epochs,
            sentences=sentences,
            vocabulary=vocabulary,
            cells=cells,
            rate=rate,
            decay=decay,
            vectors=vectors,
            treebank=treebank or (),
            observer=observer,
        )
    output.conclude(out, circuits.findings, circuits.results.cautions)
    output.finish(circuits.results.failures)


def next_words(
    circuit: Annotated[
        Path, typer.Argument(help="A circuit's .npz file, or a job's folder, whose first circuit is used.")
    ],
    words: Annotated[list[str], typer.Argument(help="The start of a sentence.")],
    count: Annotated[int, typer.Option(help="How many candidates.")] = 5,
    blocked: Annotated[bool, typer.Option("--blocked", help="Block the feedback.")] = False,
) -> None:
    """Show the words that a trained cerebellar circuit expects next."""
    from predcouncil.api import prediction as api
    from predcouncil.cli import output

    expected = api.next_words(circuit, " ".join(words), count=count, blocked=blocked)
    if expected.unknown:
        output.say(f"Outside its vocabulary: {', '.join(expected.unknown)}.", "yellow")
    output.say(f"{expected.circuit.stem}: {' '.join(expected.heard)} …", "bold")
    for word, probability in expected.candidates:
        output.say(f"  {word}" if probability is None else f"  {probability:5.1%}  {word}")

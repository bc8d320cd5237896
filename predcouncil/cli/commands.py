"""The commands and their options."""

from pathlib import Path
from typing import Annotated

import typer

from predcouncil.cli.cerebellum import cerebellum, next_words
from predcouncil.cli.imlepp import imlepp
from predcouncil.cli.speech import speech
from predcouncil.cli.training import train
from predcouncil.version import __version__

app = typer.Typer(
    help="Map what a literature supports, with a council of local language models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
review = typer.Typer(help="Compare the council with an expert, on a blind sample.", no_args_is_help=True)

Papers = Annotated[
    list[Path], typer.Argument(help="Files or folders: PDF, JATS XML, Markdown, text, BibTeX, RIS.")
]
Out = Annotated[Path, typer.Option(help="The map's folder.", metavar="DIR")]
Folder = Annotated[Path, typer.Argument(help="The map's folder.", metavar="DIR")]
Study = Annotated[str, typer.Argument(help="A study's id, as in scores.csv.")]
Council = Annotated[
    str | None,
    typer.Option(
        help="A preset, a YAML file or ollama:MODEL. Default: the map's own, else by hardware.",
        metavar="NAME|FILE",
    ),
]
_GLOSSARY_NAMES = "--glossary", "--ontology"
Glossary = Annotated[
    str | None,
    typer.Option(
        *_GLOSSARY_NAMES,
        help="A glossary, YAML or spreadsheet. Default: the map's own, else hpc-36.",
        metavar="NAME|FILE",
    ),
]
Permutations = Annotated[int | None, typer.Option(help="Shuffles for each permutation test.")]
Seed = Annotated[int, typer.Option(help="Seeds all random draws.", min=0)]
_FIGURES = typer.Option("--figures/--no-figures", help="Have a vision model describe the figures.")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"predcouncil {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None: ...


@app.command("map")
def map_(
    papers: Papers,
    out: Out,
    council: Council = None,
    glossary: Glossary = None,
    figures: Annotated[bool | None, _FIGURES] = None,
) -> None:
    """Read, score, analyse and report. If you run it again, finished work is reused."""
    from predcouncil.api import literature as api
    from predcouncil.cli import output, progress

    with progress.watching() as observer:
        result = api.map_papers(
            papers, out, council=council, glossary=glossary, figures=figures, observer=observer
        )
    output.findings(result.metrics, result.folder)
    output.finish(result.failures)


@app.command()
def add(papers: Papers, out: Out) -> None:
    """Add papers to a map, and print each one's coordinates. Uses the map's own settings."""
    from predcouncil.api import literature as api
    from predcouncil.cli import output, progress

    with progress.watching() as observer:
        result = api.add_papers(papers, out, observer=observer)
    output.additions(result)
    output.finish(result.failures)


@app.command()
def read(papers: Papers, out: Out, figures: Annotated[bool, _FIGURES] = True) -> None:
    """Write each paper as the council would read it. Scores nothing."""
    from predcouncil.api import literature as api
    from predcouncil.cli import output, progress

    with progress.watching() as observer:
        done = api.read_papers(papers, out, figures=figures, observer=observer)
    output.say(f"Papers read: {len(done.studies)}, in {done.folder.resolve() / 'papers'}")
    output.finish(done.failures)


@app.command("import")
def import_(
    table: Annotated[
        Path, typer.Argument(help="A wide or long score table, or a folder of JSON evaluations.")
    ],
    out: Out,
    glossary: Annotated[
        str, typer.Option(*_GLOSSARY_NAMES, help="The glossary that was scored.", metavar="NAME|FILE")
    ] = "hpc-36",
    permutations: Permutations = None,
    seed: Seed = 0,
) -> None:
    """Take scores made elsewhere, then analyse and report."""
    from predcouncil.api import importing as api
    from predcouncil.cli import output

    imported = api.import_scores(table, out, glossary=glossary, permutations=permutations, seed=seed)
    output.say(imported.message)
    output.findings(imported.metrics, out)


@app.command()
def report(
    folder: Folder,
    exclude: Annotated[
        list[str] | None, typer.Option(help="Leave a study out. May be repeated.", metavar="STUDY")
    ] = None,
    reference: Annotated[
        str | None, typer.Option(help="List distances to this study.", metavar="STUDY")
    ] = None,
    all_members: Annotated[
        bool, typer.Option("--all-members", help="Count members that failed the exam.")
    ] = False,
    permutations: Permutations = None,
    seed: Seed = 0,
) -> None:
    """Analyse and report again. Needs neither Ray nor a model."""
    from predcouncil.api import reporting as api
    from predcouncil.cli import output

    metrics = api.report_map(
        folder,
        exclude=exclude or (),
        reference=reference,
        all_members=all_members,
        permutations=permutations,
        seed=seed,
    )
    output.findings(metrics, folder)


@app.command()
def status(folder: Folder) -> None:
    """Show progress and failures."""
    from predcouncil.api import inspection as api
    from predcouncil.cli import output

    output.status(api.status(folder))


@app.command()
def explain(
    folder: Folder, study: Study, factor: Annotated[str, typer.Argument(help="Its number or name.")]
) -> None:
    """Show the evidence behind a cell."""
    from predcouncil.api import inspection as api
    from predcouncil.cli import output

    output.explanation(api.explain(folder, study, factor))


@app.command()
def remove(folder: Folder, study: Study) -> None:
    """Drop a study from the map, and report again."""
    from predcouncil.api import reporting as api

    typer.echo(f"Removed {api.remove(folder, study)}.")


@app.command()
def calibrate(
    out: Out,
    council: Council = None,
    labels: Annotated[
        Path | None, typer.Option(help="A table of claim, evidence, label. Default: the exam.")
    ] = None,
) -> None:
    """Measure each member against labelled cases."""
    from predcouncil.api import calibration as api
    from predcouncil.cli import judges, output, progress

    with progress.watching() as observer:
        result, failures = api.calibrate(out, council=council, labels=labels, observer=observer)
    judges.calibration(result)
    output.finish(failures)


@review.command("export")
def review_export(
    folder: Folder,
    file: Annotated[Path, typer.Argument(help="The .xlsx or .csv to write.")],
    cells: Annotated[int, typer.Option(help="How many cells to draw.", min=1)] = 60,
    seed: Seed = 0,
) -> None:
    """Write a blind, stratified sample of cells for an expert to score."""
    from predcouncil.actors.output import output_folder
    from predcouncil.api import review as api

    count = api.export_review(folder, file, cells=cells, seed=seed)
    typer.echo(f"Wrote {count} cells to {output_folder(file)}. Fill in `score`: -1 to 1, or `not addressed`.")


@review.command("import")
def review_import(folder: Folder, file: Annotated[Path, typer.Argument(help="The filled-in sheet.")]) -> None:
    """Compare an expert's scores with the council's."""
    from predcouncil.api import review as api
    from predcouncil.cli import judges

    judges.review(api.import_review(folder, file))


app.add_typer(review, name="review")


@app.command()
def brain(
    sweep: Annotated[Path, typer.Argument(help="A YAML file that names the scans and the models.")],
    out: Annotated[Path, typer.Option(help="The sweep's folder.", metavar="DIR")],
) -> None:
    """Score language and speech models against fMRI. If you run it again, finished work is reused."""
    from predcouncil.api import brain as api
    from predcouncil.cli import output, progress

    with progress.watching() as observer:
        result = api.brain_sweep(sweep, out, observer=observer)
    output.conclude(out, result.findings)
    output.finish(result.failures)


app.command()(cerebellum)
app.command()(next_words)
app.command()(imlepp)
app.command()(train)
app.add_typer(speech, name="speech")


@app.command()
def doctor(
    council: Council = None,
    run: Annotated[
        bool, typer.Option("--run", help="Also load each member, and time it on six cases.")
    ] = False,
    papers: Annotated[int, typer.Option(help="With --run: estimate the time for this many papers.")] = 100,
) -> None:
    """Check the hardware, engines and models, and say whether a council can run."""
    from predcouncil.api import diagnosis as api
    from predcouncil.cli import output, progress

    with progress.watching() as observer:
        found = api.doctor(council, run=run, papers=papers, observer=observer)
    output.diagnosis(found)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def node(
    context: typer.Context,
    join: Annotated[str | None, typer.Option(help="The head to join.", metavar="HOST:PORT")] = None,
    ip: Annotated[str | None, typer.Option(help="Its address in the cluster. Default: loopback.")] = None,
) -> None:
    """Run a Ray node that sends no usage statistics, until Ctrl-C. Other options go to `ray start`."""
    from predcouncil.api.node import run_node

    run_node(join, ip, context.args)

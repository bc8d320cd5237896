"""Take scores made elsewhere into a map, then analyse and report."""

from pathlib import Path

from predcouncil.actors.output import output_folder
from predcouncil.analysis.literature.metrics import check_sampling
from predcouncil.files.score_checks import read_scores
from predcouncil.ontology import DEFAULT_GLOSSARY, GlossaryLike, given_glossary, load_glossary
from predcouncil.pipelines.literature.publish import LONG_TABLE, WIDE_TABLE, publish
from predcouncil.results.literature import ImportResult
from predcouncil.store.database import open_store
from predcouncil.store.importing import import_cells


def import_scores(
    table: str | Path,
    out: str | Path,
    *,
    glossary: GlossaryLike | None = None,
    ontology: GlossaryLike | None = None,
    permutations: int | None = None,
    seed: int = 0,
) -> ImportResult:
    """Add scores that were made elsewhere to an imported map, then analyse it and write the report.

    Parameters
    ----------
    table
        A wide or long table of scores, or a folder of JSON evaluations.
    out
        A new folder, or that of an earlier import.
    glossary, ontology
        Two names for one option: the glossary that was scored, as for `map_papers`. The default is "hpc-36".
    permutations
        How many shuffles each permutation test makes.
    seed
        Seeds all random draws.

    Returns
    -------
    ImportResult
        `.metrics`, and the counts `.rows`, `.scores`, `.empty_rows` and `.out_of_scope`.

    Examples
    --------
    >>> import_scores("scores.xlsx", "out").metrics.ac
    """
    check_sampling(permutations, seed)
    given = given_glossary(glossary, ontology)
    glossary = load_glossary(DEFAULT_GLOSSARY if given is None else given)
    source, counts = read_scores(path := Path(table).expanduser(), glossary)
    with open_store(output_folder(out), create=True) as store:
        paths = {name: store.folder / name for name in (LONG_TABLE, WIDE_TABLE)}
        store.files.refuse_others(name for name, at in paths.items() if at.exists() and at.samefile(path))
        import_cells(store, glossary, source)
        del source
        return ImportResult(*counts, metrics=publish(store, permutations=permutations, seed=seed))

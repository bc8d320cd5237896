"""The shipped glossaries, and the loader for users' own."""

from pathlib import Path

from predcouncil.files.documents import find_named, read_yaml
from predcouncil.schemas.glossary import Glossary

DEFAULT_GLOSSARY = "hpc-36"
SHIPPED = Path(__file__).parent


def load_glossary(name: str | Path = DEFAULT_GLOSSARY) -> Glossary:
    """A shipped glossary by name, or a YAML file, or a spreadsheet."""
    path = find_named(name, SHIPPED, "glossary")
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        from predcouncil.ontology.spreadsheet import read_glossary_table

        return read_glossary_table(path)
    return read_yaml(path, Glossary, name=path.stem)

"""The shipped glossaries, and the loader for users' own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from predcouncil.errors import InputError
from predcouncil.files.documents import find_named, from_object, read_yaml
from predcouncil.schemas.glossary import Glossary

DEFAULT_GLOSSARY = "hpc-36"
SHIPPED = Path(__file__).parent


GlossaryLike = str | Path | Glossary | Mapping[str, Any]


def given_glossary(glossary: GlossaryLike | None, ontology: GlossaryLike | None) -> GlossaryLike | None:
    """The one option that has these two names."""
    if glossary is not None and ontology is not None:
        raise InputError("`glossary` and `ontology` are two names for one option. Give only one of them.")
    return ontology if glossary is None else glossary


def load_glossary(name: GlossaryLike = DEFAULT_GLOSSARY) -> Glossary:
    """A shipped glossary by name, a YAML file, a spreadsheet, or an object or dictionary."""
    if not isinstance(name, str | Path):
        return from_object(Glossary, name, "The glossary", name="custom")
    path = find_named(name, SHIPPED, "glossary")
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        from predcouncil.ontology.spreadsheet import read_glossary_table

        return read_glossary_table(path)
    return read_yaml(path, Glossary, name=path.stem)

"""The shipped glossaries, and the loader for users' own."""

from pathlib import Path

from predcouncil.files.documents import find_named, read_yaml
from predcouncil.schemas.glossary import Glossary

DEFAULT_GLOSSARY = "hpc-36"


def load_glossary(name: str | Path = DEFAULT_GLOSSARY) -> Glossary:
    """A shipped glossary by name, or a file."""
    path = find_named(name, Path(__file__).parent, "glossary")
    return read_yaml(path, Glossary, name=path.stem)

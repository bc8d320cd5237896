"""A glossary as a table with a row for each factor."""

import re
from pathlib import Path

from predcouncil.errors import InputError
from predcouncil.files.documents import validated
from predcouncil.files.tables import read_table
from predcouncil.schemas.glossary import Context, Factor, Glossary, Hypothesis
from predcouncil.schemas.names import readable

_EVERYWHERE = ("", "all", "both", "any")
_REQUIRED = ("name|factor_name|factor", "hypothesis", "claim", "opposite")
_OTHER_NAMES = {"factor_number": "number", "context": "contexts", "scope": "contexts"}
_OPTIONAL = ("number", "definition", "contexts", "evidence", *_OTHER_NAMES)


def read_glossary_table(path: Path) -> Glossary:
    """Hypotheses and contexts are those that the rows name, spelled as where they first appear."""
    table = read_table(path, _REQUIRED, _OPTIONAL).rename(columns=_OTHER_NAMES)
    if table.empty:
        raise InputError(f"{path} has no factors under its header.")
    hypotheses: dict[str, str] = {}
    contexts: dict[str, str] = {}
    factors: list[Factor] = []
    rows: dict[tuple[str, object], object] = {}
    for row, given in table.to_dict("index").items():
        fields = {name: given[name] for name in Factor.model_fields if given.get(name)}
        if "hypothesis" in fields:
            fields["hypothesis"] = hypotheses.setdefault(given["hypothesis"].casefold(), given["hypothesis"])
        named = [name.strip() for name in re.split("[+;,]", given.get("contexts", ""))]
        fields["contexts"] = [
            contexts.setdefault(name.casefold(), name) for name in named if name.casefold() not in _EVERYWHERE
        ]
        fields["evidence"] = given.get("evidence", "").lower() or "qualitative"
        if "number" not in table:
            fields["number"] = len(factors) + 1
        factor = validated(Factor, fields, f"{path}, row {row}")
        for field, value in (("number", factor.number), ("name", factor.name.casefold())):
            if rows.setdefault((field, value), row) != row:
                raise InputError(f"{path}, row {row}, {field}: row {rows[field, value]} has it too.")
        factors.append(factor)
    content = {
        "name": readable(path.stem),
        "contexts": [Context(id=name, name=name) for name in contexts.values()],
        "hypotheses": [Hypothesis(id=name, name=name) for name in hypotheses.values()],
        "factors": factors,
    }
    return validated(Glossary, content, path)

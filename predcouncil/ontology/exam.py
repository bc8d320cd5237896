"""Labelled cases: a glossary's exam, or a table that a user brings."""

from pathlib import Path

from pydantic import TypeAdapter

from predcouncil.errors import InputError
from predcouncil.files.documents import find_named, validated
from predcouncil.ontology import DEFAULT_GLOSSARY, SHIPPED, load_glossary
from predcouncil.schemas.cases import Exam, LabelledCase, LabelledPassage
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.names import readable

_LABELS = {"support": "supports", "supported": "supports", "refute": "refutes", "refuted": "refutes"}
_SHIPPED_SOURCE = "the model-labelled exam of "
# The macro F1 that the shipped exam asks for. How hard a user's own cases are is not known.
PASS_MARK = 0.6


def calibration_cases() -> list[LabelledPassage]:
    """Invented passages from many fields, model-labelled. None of them is in the exam."""
    return TypeAdapter(list[LabelledPassage]).validate_json((SHIPPED / "calibration.json").read_bytes())


def is_shipped(exam: Exam) -> bool:
    return exam.source.startswith(_SHIPPED_SOURCE)


def exam_beside(glossary: Path) -> Path:
    return glossary.with_suffix(".exam.csv")


def exam_for(name: str | Path = DEFAULT_GLOSSARY) -> Exam:
    """The cases in NAME.exam.csv beside a glossary's file, or else those of hpc-36."""
    table = exam_beside(find_named(name, SHIPPED, "glossary"))
    if not table.is_file():
        return exam_for(DEFAULT_GLOSSARY)
    exam = load_cases(table, load_glossary(name))
    shipped = {"source": f"{_SHIPPED_SOURCE}{name}", "pass_mark": PASS_MARK}
    return exam.model_copy(update=shipped) if table.parent == SHIPPED else exam


def load_cases(path: Path, glossary: Glossary | None = None) -> Exam:
    """A table of `claim, evidence, label`. With a glossary, a `factor` may stand for the claim."""
    from predcouncil.files.tables import read_table

    required = ["claim|factor" if glossary else "claim", "evidence", "label"]
    table = read_table(path, required, ["opposite", "context"] if glossary else ["opposite"])
    factors = {str(factor.number): factor for factor in glossary.factors} if glossary else {}
    cases = []
    for row, given in table.to_dict("index").items():
        fields = {name: given[name] for name in ("claim", "opposite", "evidence") if given.get(name)}
        fields["label"] = _LABELS.get(label := given["label"].lower(), label)
        if given["claim"].isdigit():
            if given["claim"] not in factors:
                raise InputError(f"{path}, row {row}, factor: the glossary has no factor {given['claim']}.")
            fields |= factors[given["claim"]].model_dump(include={"claim", "opposite"})
        if glossary and given.get("context"):
            if given["context"] not in glossary.context_ids:
                raise InputError(f"{path}, row {row}, context: the glossary has no {given['context']!r}.")
            fields["context"] = given["context"]
        cases.append(validated(LabelledCase, fields, f"{path}, row {row}"))
    if not cases:
        raise InputError(f"{path} has no cases under its header.")
    return Exam(
        source=readable(path.name), contexts=glossary.contexts if glossary else (), cases=tuple(cases)
    )

"""The metrics that belong to a map's stored scores: those of metrics.json, unless that is out of date."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import AliasPath, BaseModel, Field, ValidationError

from predcouncil.analysis.literature import robustness
from predcouncil.analysis.literature.metrics import MOST_PERMUTATIONS, analyse
from predcouncil.analysis.literature.scores import Scores
from predcouncil.analysis.literature.selection import counted, not_passed, selection
from predcouncil.analysis.literature.summary import summary
from predcouncil.report.literature.findings import cautions, with_sentences
from predcouncil.schemas.literature import Literature
from predcouncil.schemas.metrics import MemberRecord, Metrics
from predcouncil.schemas.reported import METRICS_FILE


class _Options(BaseModel):
    """What the last report was asked for. Every version's metrics.json holds this much."""

    excluded: tuple[str, ...] = Field(default=(), validation_alias=AliasPath("selection", "excluded"))
    reference: str | None = Field(default=None, validation_alias=AliasPath("distances", "reference"))
    members: dict[str, MemberRecord] = {}
    permutations: int | None = Field(default=None, ge=0, le=MOST_PERMUTATIONS)
    seed: int = Field(default=0, ge=0)

    @property
    def all_members(self) -> bool:
        """The file does not record this option. It shows in a member that failed the exam and counted."""
        return any(each.counted and each.exam and not each.exam.passed for each in self.members.values())


def read_metrics_file(folder: Path) -> bytes:
    try:
        return (folder / METRICS_FILE).read_bytes()
    except OSError:
        return b""


def stored_metrics(content: bytes, literature: Literature, scores: Scores) -> Metrics | None:
    """None if they are of an older version, or of other scores than these."""
    try:
        metrics = Metrics.model_validate_json(content)
    except ValidationError:
        return None
    # Only what is quick is compared: the shuffles and resamples of a large map take minutes.
    excluded = metrics.selection.excluded
    left_out = not_passed(scores, literature.exam) if metrics.selection.left_out else ()
    chosen, exams = counted(scores, excluded, left_out), literature.exam.members if literature.exam else {}
    every_member = scores.only(chosen.ids)
    expected = {
        "positions": summary(chosen).positions,
        "selection": selection(scores, chosen, excluded, left_out),
        "empirical": robustness.empirical_only(chosen),
        "members": {
            name: robustness.member_record(every_member, name, name not in left_out, exams.get(name))
            for name in scores.models
        },
    }
    same = all(_close(getattr(metrics, name), value) for name, value in expected.items())
    return metrics if same and set(cautions(literature, metrics)) <= set(metrics.cautions) else None


def fresh_metrics(content: bytes, literature: Literature, scores: Scores) -> Metrics:
    """What `report` would write now, with the options of the outdated metrics.json that holds `content`."""
    options = _Options()
    with suppress(ValidationError):
        options = _Options.model_validate_json(content)
    left_out = () if options.all_members else not_passed(scores, literature.exam)
    studies = counted(scores, options.excluded, left_out).ids
    metrics = analyse(
        scores,
        exam=literature.exam,
        exclude=options.excluded,
        all_members=options.all_members,
        reference=options.reference if options.reference in studies else None,
        permutations=options.permutations,
        seed=options.seed,
    )
    return with_sentences(metrics, literature)


def _close(one: Any, other: Any) -> bool:
    """Equal but for rounding, which differs between machines."""
    if isinstance(one, BaseModel) and isinstance(other, BaseModel):
        return _close(dict(one), dict(other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_close(one[key], other[key]) for key in one)
    if isinstance(one, tuple) and isinstance(other, tuple):
        return len(one) == len(other) and all(map(_close, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, abs_tol=1e-6)
    return bool(one == other)

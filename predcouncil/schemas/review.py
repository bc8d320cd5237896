"""How an expert's scores compare with a council's."""

from predcouncil.schemas.failure import Failure
from predcouncil.schemas.record import Record


class RaterAgreement(Record):
    """Agreement over pairs of verdicts: for, against, neutral or not addressed. Null where undefined."""

    pairs: int
    same_verdict: float | None
    kappa: float | None
    scored_pairs: int
    msd: float | None


class Disagreement(Record):
    study: str
    context: str
    factor: int
    claim: str
    expert: float | None
    council: float | None
    quote: str | None
    page: int | None


class Review(Record):
    expert_council: RaterAgreement
    # Like `council_council`, this compares single raters, so it is the fair one to set beside it.
    expert_members: RaterAgreement
    council_council: RaterAgreement
    by_member: dict[str, RaterAgreement]
    disagreements: tuple[Disagreement, ...]
    # The rows whose paper, context or claim has changed since the sheet was written.
    failures: tuple[Failure, ...] = ()

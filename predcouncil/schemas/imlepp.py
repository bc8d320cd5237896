"""What the store holds about an IM-LEPP experiment, and the verdicts in results.json."""

from typing import Any

from pydantic import ConfigDict

from predcouncil.schemas.record import Record


class ExperimentPlan(Record):
    """What an experiment's plan came to, so that a finished one need not be planned again."""

    settings: dict[str, Any]
    seeds: tuple[int, ...]
    # The keys of each condition's trials, and of the named tasks that those were built on.
    trials: dict[str, tuple[str, ...]]
    checkpoints: dict[str, str]
    # The data sets that the plan looked for, and a hash of what was there.
    data_sets: tuple[str, ...]
    data_stamp: str


class Prediction(Record):
    """A claim, the control that it is set against, and a rule that is fixed before the trials are run.

    `held` is None where the rule cannot be applied, as with a single seed. `evidence` gives the numbers.
    """

    claim: str
    control: str
    rule: str
    held: bool | None
    evidence: str

    @property
    def verdict(self) -> str:
        return {True: "Held", False: "Did not hold", None: "Undecided"}[self.held]


class Verdicts(Record):
    """The part of an experiment's results.json that the folder's own report shows."""

    model_config = ConfigDict(extra="ignore")

    seeds: tuple[int, ...]
    predictions: tuple[Prediction, ...]
    cautions: tuple[str, ...]

"""A map at a glance: the paper's headline metrics, and where each study lies."""

from pydantic import Field

from predcouncil.schemas.record import Record


class Explained(Record):
    """A record whose figures may be undefined. Such a figure is null, and `reasons` says why."""

    reasons: dict[str, str] = Field(
        default={}, description='By the name of the figure, as in "temperature.LO".'
    )


class Consistency(Explained):
    """Mean-square differences, so lower is more consistent."""

    ac: float | None
    lc: float | None
    lac: float | None
    lac_lit: float | None
    lac_agent: float | None


class Headline(Consistency):
    temperature: dict[str, float | None] = Field(description="By context, from each study's council mean.")


class Coordinate(Record):
    """A study's council mean on one hypothesis in one context. Null if it rests on no factor."""

    value: float | None
    sem: float | None = Field(description="Across members. Null with fewer than two.")
    factors: int = Field(description="How many factors some member scored.")
    members: int = Field(description="How many members scored some factor.")


Positions = dict[str, dict[str, dict[str, Coordinate]]]


class Summary(Headline):
    positions: Positions = Field(description="By study, context and hypothesis.")

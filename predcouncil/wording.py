"""Numbers and lists as they stand in a sentence."""

from collections.abc import Iterable

EARLIER_METHOD = (
    "This map was scored by an earlier method. The next `map` or `add` will score every paper again."
)

# The p below which a finding is stated.
LEVEL = 0.05


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or f'{singular}s'}"


def listing(names: Iterable[str], most: int | None = None) -> str:
    """As in "a, b and c", or "a, b and 5 more"."""
    items = list(names)
    if most and len(items) > most + 1:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def decimal(value: float, spec: str = ".2f") -> str:
    return format(value, spec).replace("-", "−")


def signed(value: float) -> str:
    return decimal(value, "+z.2f")


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def clause(sentence: str) -> str:
    """A reason, to follow a colon."""
    return sentence[:1].lower() + sentence[1:]

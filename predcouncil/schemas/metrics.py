"""Everything that the analysis finds: the content of metrics.json."""

from predcouncil.schemas.summary import Summary


class Metrics(Summary):
    findings: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()

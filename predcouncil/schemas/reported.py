"""What the result of every job with a report has."""

from dataclasses import dataclass
from pathlib import Path

from predcouncil.schemas.display import Displayed

REPORT_FILE = "report.html"
METRICS_FILE = "metrics.json"


@dataclass(frozen=True, repr=False)
class JobResult(Displayed):
    folder: Path

    @property
    def report(self) -> Path:
        return self.folder / REPORT_FILE

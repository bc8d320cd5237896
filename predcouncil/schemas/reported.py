"""What the result of every job with a report has."""

from dataclasses import dataclass
from pathlib import Path

REPORT_FILE = "report.html"


@dataclass(frozen=True)
class JobResult:
    folder: Path

    @property
    def report(self) -> Path:
        return self.folder / REPORT_FILE

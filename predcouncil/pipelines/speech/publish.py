"""A speech job's tables and report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from predcouncil.report.sheet import ReportPage, Section, render_sheet
from predcouncil.report.tables import failure_table
from predcouncil.results.jobs import SpeechResult
from predcouncil.schemas.failure import Failure
from predcouncil.schemas.reported import REPORT_FILE
from predcouncil.store.artifacts import ArtifactStore


def publish(
    artifacts: ArtifactStore,
    sheet: ReportPage,
    tables: Mapping[str, pd.DataFrame],
    failures: Sequence[Failure] = (),
) -> SpeechResult:
    store = artifacts.store
    for title, table in tables.items():
        store.files.write_table(f"{title}.csv", table)
    if failures:
        left_out = Section("Left out or failed", [failure_table("Items", failures)])
        sheet = replace(sheet, sections=[*sheet.sections, left_out])
    result = SpeechResult(store.folder, tables, tuple(sheet.findings), tuple(sheet.cautions), tuple(failures))
    store.files.write(REPORT_FILE, render_sheet(sheet))
    return result

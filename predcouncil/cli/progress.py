"""Progress bars on a terminal, and plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from predcouncil.actors.work import Observer
from predcouncil.cli.output import printable

_SECONDS_BETWEEN_LINES = 15


class _Watcher(Observer):
    def __init__(self, bars: Progress) -> None:
        self.bars = bars
        self.tasks: dict[str, TaskID] = {}
        self.last_line: dict[str, float] = {}

    def progress(self, role: str, done: int, total: int) -> None:
        if role not in self.tasks:
            self.tasks[role] = self.bars.add_task(role, total=total)
        task = self.bars.tasks[self.tasks[role]]
        # A role that had caught up has been handed more.
        task.finished_time = None
        moved = done > task.completed
        self.bars.update(task.id, completed=done, total=total)
        now = time.monotonic()
        if self.bars.disable and moved and now - self.last_line.get(role, 0) > _SECONDS_BETWEEN_LINES:
            self.last_line[role] = now
            left = f", about {timedelta(seconds=task.time_remaining)} left" if task.time_remaining else ""
            self.notice(f"{role}: {done} of {total}{left}")

    def loading(self, role: str, node: str) -> None:
        if self.bars.disable:
            self.notice(f"{role}: starting on node {node[:8]}")

    def notice(self, message: str) -> None:
        self.bars.console.print(printable(message), markup=False, highlight=False, soft_wrap=True)


@contextmanager
def watching() -> Iterator[Observer]:
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    # A large model may take many minutes over one paper.
    with Progress(
        *columns, console=console, disable=not console.is_terminal, speed_estimate_period=3600
    ) as bars:
        watcher = _Watcher(bars)
        try:
            yield watcher
        except KeyboardInterrupt:
            watcher.notice("Stopped. Finished work is kept: run the same command to go on.")
            raise

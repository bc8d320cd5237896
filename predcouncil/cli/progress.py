"""Progress bars on a terminal, and plain lines in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from predcouncil.actors.work import Observer
from predcouncil.cli.output import printable

_SECONDS_BETWEEN_LINES = 15


class _TerminalObserver(Observer):
    """A total is shown only once it can no longer grow."""

    def __init__(self, bars: Progress) -> None:
        self.bars = bars
        self.stages: dict[str, tuple[str, bool]] = {}
        self.tasks: dict[str, TaskID] = {}
        self.last_line: dict[str, float] = {}

    def stage(self, role: str, activity: str, *, total_is_final: bool = True) -> None:
        self.stages[role] = activity, total_is_final

    def progress(self, role: str, done: int, total: int) -> None:
        activity, is_final = self.stages[role]
        count = f"{done} of {total}" if is_final else f"{done} done"
        if role not in self.tasks:
            self.tasks[role] = self.bars.add_task(activity, total=None, count=count)
        task = self.bars.tasks[self.tasks[role]]
        moved = done > task.completed
        self.bars.update(task.id, completed=done, total=total if is_final else None, count=count)
        now = time.monotonic()
        is_due = role not in self.last_line or now - self.last_line[role] > _SECONDS_BETWEEN_LINES
        if self.bars.disable and moved and (is_due or task.finished):
            self.last_line[role] = now
            left = f", about {timedelta(seconds=task.time_remaining)} left" if task.time_remaining else ""
            self.notice(f"{activity}: {count}{left}")

    def loading(self, role: str, node: str) -> None:
        if self.bars.disable:
            self.notice(f"Starting a worker for {role}{f' on {node}' if node else ''}.")

    def notice(self, message: str) -> None:
        self.bars.console.print(printable(message), markup=False, highlight=False, soft_wrap=True)


@contextmanager
def watching() -> Iterator[Observer]:
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeRemainingColumn(),
    )
    # A large model may take many minutes over one paper.
    with Progress(
        *columns, console=console, disable=not console.is_terminal, speed_estimate_period=3600
    ) as bars:
        observer = _TerminalObserver(bars)
        try:
            yield observer
        except KeyboardInterrupt:
            observer.notice("Stopped. Finished work is kept: run the same command to go on.")
            raise

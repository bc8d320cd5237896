"""Work that waits for several batches."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.work import Batch
from predcouncil.pipelines.shared.shelf import Shelf


def submit_all(
    coordinator: Coordinator, shelf: Shelf, batches: Sequence[Batch], then: Callable[[], None]
) -> None:
    """`then` is called once all are done or have failed. A result whose file is gone is made again."""
    owed = set(range(len(batches)))

    def settle(index: int) -> None:
        owed.remove(index)
        if not owed:
            then()

    for index, batch in enumerate(batches):
        shelf.forget_lost(batch.units)
        coordinator.submit(replace(batch, then=partial(settle, index)))
    if not batches:
        then()

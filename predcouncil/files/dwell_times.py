"""Read human dwell times for a bistable display, in the format of the bistablehistory data sets."""

from pathlib import Path

from predcouncil.errors import InputError
from predcouncil.files.tables import numbers, read_table
from predcouncil.schemas.array import Array


def read_dwells(path: Path) -> dict[str, Array]:
    """Read the dwell times of clear percepts.

    Mixed percepts are dropped, as are durations of 0, which mark a phase that the end of a block cut short.
    """
    table = read_table(path, ["observer", "block", "state", "duration"])
    table = table.assign(state=table["state"].str.casefold(), duration=numbers(table, "duration", path))
    if (negative := table["duration"] < 0).any():
        raise InputError(f"{path}, row {negative.idxmax()}: a duration cannot be negative.")
    if (unknown := ~table["state"].isin(["left", "right", "mixed"])).any():
        raise InputError(f"{path}, row {unknown.idxmax()}: the state must be Left, Right or Mixed.")
    clear = table[(table["state"] != "mixed") & (table["duration"] > 0)]
    if clear.empty:
        raise InputError(f"{path} has no Left or Right phase with a duration.")
    labels = {name: clear[name].to_numpy(str) for name in ("observer", "block", "state")}
    return {**labels, "duration": clear["duration"].to_numpy()}

"""A temporary folder for one Ray. It goes with its job, or after a kill, with the next job."""

import fcntl
import os
import platform
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp

_PREFIX = "predcouncil-"
# Ray reads its paths as ASCII, and adds 64 bytes for a socket, whose path may have 103.
_PATH_FOR_RAY = re.compile(r"[\w/.-]{1,39}", re.ASCII)
_LINKS = Path("/tmp")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A new folder in TMPDIR. If Ray cannot use its path, the path given is that of a short link to it."""
    _remove_abandoned()
    folder = Path(mkdtemp(prefix=_PREFIX))
    with (folder / "lock").open("w") as lock:
        try:
            # The system frees it when this process ends, even if that has become another program by then.
            fcntl.flock(lock, fcntl.LOCK_EX)
            os.set_inheritable(lock.fileno(), True)
            # Named only now, so that no other job finds it free.
            Path(lock.name).rename(_lock_of(folder))
            if _PATH_FOR_RAY.fullmatch(str(folder)):
                yield folder
            else:
                (link := _LINKS / folder.name).symlink_to(folder)
                yield link
        finally:
            _remove(folder)


def _lock_of(folder: Path) -> Path:
    """A copy of the folder has none. Nor has another machine's, whose lock might not be seen from here."""
    return folder / f".{folder.name}@{platform.node()}.lock"


def _remove_abandoned() -> None:
    for place in {Path(gettempdir()), _LINKS}:
        for entry in place.glob(f"{_PREFIX}*"):
            # Whatever has no lock is not ours, and one whose lock is held is in use.
            with suppress(OSError):
                folder = Path(os.path.realpath(entry))
                with _lock_of(folder).open("r+") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    if folder.stat().st_uid == os.getuid():
                        _remove(folder)


def _remove(folder: Path) -> None:
    if (link := _LINKS / folder.name).is_symlink():
        link.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)

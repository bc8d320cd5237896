"""What a BIDS events file says was played, and when."""

from collections.abc import Container
from pathlib import Path, PurePosixPath

from predcouncil.errors import InputError
from predcouncil.files.audio import SUFFIXES
from predcouncil.files.brain.transcripts import FEWEST_WORDS
from predcouncil.files.tables import numbers, read_table


def is_sound(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


class Events:
    def __init__(self, path: Path) -> None:
        table = read_table(path, ["onset"])
        self.path, self._onsets = path, numbers(table, "onset", path).dropna()
        starts = self._onsets.groupby(table["stim_file"]).min().to_dict() if "stim_file" in table else {}
        # When each stim_file is first named.
        self._starts: dict[str, float] = {name: at for name, at in starts.items() if name not in ("", "n/a")}

    @property
    def played(self) -> dict[str, float]:
        """The stimuli and their starts. Beside a sound, a picture such as a fixation cross is none."""
        return {name: at for name, at in self._starts.items() if is_sound(name)} or self._starts

    @property
    def may_hold_words(self) -> bool:
        return len(self._onsets) >= FEWEST_WORDS

    @property
    def story_onset(self) -> float:
        """From which a transcript's times count: the first row that names a stimulus, or else the first."""
        if self._onsets.empty:
            raise InputError(f"{self.path} does not say when the story starts.")
        return float(min(self.played.values(), default=self._onsets.min()))

    def keys_in(self, keys: Container[str]) -> dict[str, float]:
        """Those that name one of its stimuli, with or without its folder, and when each starts."""
        names = ((key, at) for name, at in self._starts.items() for key in (name, PurePosixPath(name).name))
        return {key: at for key, at in names if key in keys}

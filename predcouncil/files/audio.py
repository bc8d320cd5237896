"""Sound files (WAV, FLAC, MP3, Ogg) at any rate and channel count, as mono float32."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from predcouncil.errors import InputError

SUFFIXES = (".wav", ".flac", ".mp3", ".ogg")
_BLOCK_FRAMES = 2**18

Samples = NDArray[np.float32]


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """soundfile seeks after each read of a seekable file, and a seek can upset the MP3 decoder."""
        return False


def audio_files(folder: Path) -> list[Path]:
    """Those at any depth, in order, without hidden ones such as macOS's `._` companions."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def audio_seconds(path: Path) -> float:
    """From the header alone."""
    with _opened(path) as sound:
        return float(sound.frames / sound.samplerate)


def audio_blocks(path: Path, rate: int) -> Iterator[Samples]:
    """The mean of the channels at `rate`, some seconds at a time. The blocks join without a seam."""
    with _opened(path) as sound:
        resampler = soxr.ResampleStream(sound.samplerate, rate, 1) if sound.samplerate != rate else None
        ended = False
        while not ended:
            mono = sound.read(_BLOCK_FRAMES, dtype="float32", always_2d=True).mean(1)
            if not np.isfinite(mono).all():
                raise InputError(f"{path} holds samples that are NaN or infinite.")
            ended = not len(mono)
            yield resampler.resample_chunk(mono, last=ended) if resampler else mono


@contextmanager
def _opened(path: Path) -> Iterator[_Stream]:
    if not path.is_file():
        raise InputError(f"{path} does not exist.")
    try:
        with _Stream(bytes(path)) as sound:
            if not sound.frames:
                raise InputError(f"{path} holds no sound.")
            yield sound
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path} cannot be read as WAV, FLAC, MP3 or Ogg: {error.error_string}") from error

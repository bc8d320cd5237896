"""`next-words`: what a trained circuit expects after the words of a sentence."""

import unicodedata
from pathlib import Path

from pydantic import ValidationError

from predcouncil.actors.output import output_folder
from predcouncil.agents.cerebellum.checkpoint import read_checkpoint
from predcouncil.agents.cerebellum.text import MAX_SENTENCE_WORDS
from predcouncil.errors import InputError
from predcouncil.files import corpus
from predcouncil.results.jobs import WordPrediction
from predcouncil.schemas.cerebellum import CircuitResults


def next_words(
    circuit: str | Path, sentence: str, *, count: int = 5, blocked: bool = False
) -> WordPrediction:
    """List the words that a trained circuit expects next.

    Parameters
    ----------
    circuit
        A checkpoint, or the folder of a `cerebellum` job for its first circuit.
    sentence
        The words so far. The circuit is given only the last sentence.
    count
        How many candidates to list.
    blocked
        Whether to block the circuit's feedback.

    Returns
    -------
    WordPrediction
        `.candidates`, the words `.heard`, and those among them that are `.unknown`.

    Examples
    --------
    >>> next_words("out", "She heard the").candidates
    """
    if count < 1:
        raise InputError(f"The count must be 1 or more, not {count}.")
    if not (typed := corpus.sentences(unicodedata.normalize("NFC", sentence))):
        raise InputError("Give the start of a sentence: at least one word.")
    heard = corpus.words(typed[-1])[-(MAX_SENTENCE_WORDS - 1) :]
    path = _checkpoint_in(output_folder(circuit))
    checkpoint = read_checkpoint(path)
    from predcouncil.agents.cerebellum.prediction import predict_next_words

    unknown = [word for word in dict.fromkeys(heard) if word not in checkpoint.vocabulary]
    return WordPrediction(
        path, tuple(heard), tuple(unknown), predict_next_words(checkpoint, heard, count, blocked)
    )


def _checkpoint_in(path: Path) -> Path:
    if not path.is_dir():
        return path
    try:
        return (
            path / CircuitResults.model_validate_json((path / "results.json").read_bytes()).runs[0].checkpoint
        )
    except (FileNotFoundError, ValidationError, IndexError):
        raise InputError(
            f"{path} holds no finished run of `predcouncil cerebellum`. Name a .npz file."
        ) from None

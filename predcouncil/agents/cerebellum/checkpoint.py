"""Save and load a circuit as one self-contained .npz file. Loading runs no code and needs no torch."""

import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from predcouncil.errors import InputError
from predcouncil.schemas.array import Array
from predcouncil.schemas.cerebellum import Anatomy, CircuitDesign

_FORMAT = 1
# Under `signed_input` these synapses only excite. Each has an inhibitory counterpart through interneurons.
INHIBITORY_COUNTERPARTS = {"input": "input_interneurons", "feedback": "feedback_interneurons"}


def shapes(anatomy: Anatomy, words: int) -> dict[str, tuple[int, int, int]]:
    """The shape of each weight array: (module, sending cell, receiving cell)."""
    cells, outputs = anatomy.purkinje_cells, anatomy.code_size or words
    found = {
        "input": (words, cells),
        "purkinje_bias": (1, cells),
        "granule_bias": (1, cells),
        "feedback": (cells, cells),
        "output": (cells, outputs),
        "output_bias": (1, outputs),
    }
    if anatomy.relay_cells:
        found |= {"converge": (cells, anatomy.relay_cells), "diverge": (anatomy.relay_cells, cells)}
    if anatomy.signed_input:
        found |= {twin: found[name] for name, twin in INHIBITORY_COUNTERPARTS.items()}
    return {name: (anatomy.modules, *shape) for name, shape in found.items()}


@dataclass(frozen=True)
class Checkpoint:
    design: CircuitDesign
    seed: int
    vocabulary: Array
    weights: Mapping[str, Array]
    # (word, code size), for a circuit that predicts word vectors.
    codes: Array | None = None

    def arrays(self) -> dict[str, Array]:
        facts = {"format": _FORMAT, "design": self.design.model_dump_json(), "seed": self.seed}
        codes = {} if self.codes is None else {"codes": self.codes}
        named = {name: np.array(value) for name, value in facts.items()}
        return {**named, "vocabulary": self.vocabulary, **self.weights, **codes}


def checkpoint_of(arrays: Mapping[str, Array]) -> Checkpoint:
    if (version := int(arrays["format"])) != _FORMAT:
        raise ValueError(f"it is in format {version}, and this predcouncil reads format {_FORMAT}")
    design, vocabulary = CircuitDesign.model_validate_json(str(arrays["design"])), arrays["vocabulary"]
    wanted = shapes(design.anatomy, len(vocabulary))
    weights = {name: arrays[name].astype(np.float32, copy=False) for name in wanted}
    if any(weights[name].shape != shape for name, shape in wanted.items()):
        raise ValueError("its weights do not fit its settings")
    codes = arrays["codes"] if design.anatomy.code_size else None
    return Checkpoint(design, int(arrays["seed"]), vocabulary, weights, codes)


def read_checkpoint(path: Path) -> Checkpoint:
    try:
        with path.open("rb") as stream, np.lib.npyio.NpzFile(stream) as arrays:
            return checkpoint_of(arrays)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except (KeyError, TypeError, ValueError, zipfile.BadZipFile) as error:
        cause = str(error.args[0]).partition("\n")[0]
        raise InputError(f"{path} is not a circuit from `predcouncil cerebellum`: {cause}.") from error

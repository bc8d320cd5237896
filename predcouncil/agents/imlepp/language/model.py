"""The language model: the weights of its symbol and word pipelines, and their predictions.

Each pipeline is a predictive-coding unit and a predictor with a gated memory. The symbol pipeline predicts
its next latent x from its own memory and the word pipeline's expectation y. Its state at the end of a word
is that word's form, which is the word pipeline's sensory data.
"""

from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor, nn

from predcouncil.agents.imlepp.language.alphabets import ALPHABETS
from predcouncil.agents.imlepp.readouts import NORMALISATIONS, Factored, Gaussian
from predcouncil.agents.imlepp.unit import Channel, DescentConfig, Unit, UnitState
from predcouncil.schemas.record import Record

# Print and speech have little noise, so at both levels the input outweighs the prediction.
_SYMBOL_PRIOR_PRECISION = 0.01
_FORM_PRECISION = 25.0
_DESCENT = DescentConfig(steps=60, tolerance=0.02)


class LanguageConfig(Record):
    """A training step reads `batch` windows of `window` symbols. `hub` is the size of the hub's state."""

    normalisation: Literal["softmax", "divisive"] = "softmax"
    symbol_memory: int = Field(default=192, ge=4, le=4096)
    word_memory: int = Field(default=160, ge=4, le=4096)
    form: int = Field(default=48, ge=2, le=1024)
    hub: int = Field(default=0, ge=0, le=4096)
    steps: int = Field(default=1500, ge=0)
    batch: int = Field(default=32, ge=1, le=4096)
    window: int = Field(default=96, ge=8, le=4096)


class Language(nn.Module):
    codes: Tensor
    # Text with no gaps: a word has ended where ‖z − x‖ exceeds this. Infinite for text with gaps.
    threshold: Tensor
    # The variance of the prediction error in each dimension of a word form.
    form_variance: Tensor
    raw_mean: Tensor
    raw_variance: Tensor

    def __init__(self, alphabet: str, sizes: LanguageConfig) -> None:
        super().__init__()
        self.alphabet, self.sizes = ALPHABETS[alphabet], sizes
        self.readout = Factored(self.alphabet.sizes, NORMALISATIONS[sizes.normalisation])
        self.symbol_unit = Unit(self.readout.size, {"symbol": Channel.direct(self.readout)})
        self.word_unit = Unit(sizes.form, {"form": Channel.direct(Gaussian(sizes.form, _FORM_PRECISION))})
        self.requires_grad_(False)
        self.symbol_memory = nn.LSTM(self.readout.size, sizes.symbol_memory, batch_first=True)
        self.word_memory = nn.LSTM(sizes.form, sizes.word_memory, batch_first=True)
        # Fixed and random. Learned, it predicts no better and squeezes the forms into fewer dimensions.
        self.to_form = nn.Linear(sizes.symbol_memory, sizes.form, bias=False).requires_grad_(False)
        self.next_form = nn.Linear(sizes.word_memory, sizes.form)
        self.from_hub = nn.Parameter(torch.zeros(sizes.hub, sizes.word_memory))
        self.bottom_up = nn.Linear(sizes.symbol_memory, sizes.symbol_memory)
        self.top_down = nn.Linear(sizes.word_memory, sizes.symbol_memory, bias=False)
        self.next_symbol = nn.Linear(sizes.symbol_memory, self.readout.size)
        # One symbol activates only a few inputs, so the default small weights would hardly change the memory.
        nn.init.normal_(
            self.symbol_memory.get_parameter("weight_ih_l0"), std=len(self.alphabet.sizes) ** -0.5
        )
        self.register_buffer("codes", self.alphabet.codes, persistent=False)
        self.register_buffer("threshold", torch.tensor(torch.inf))
        self.register_buffer("form_variance", torch.ones(sizes.form))
        self.register_buffer("raw_mean", torch.zeros(sizes.form))
        self.register_buffer("raw_variance", torch.ones(sizes.form))

    def form(self, symbol_state: Tensor) -> Tensor:
        """Word forms (word, size).

        Each dimension has unit variance over words, so that forms cannot collapse.
        """
        learning = symbol_state.requires_grad and len(symbol_state) > 1
        raw = self.to_form(symbol_state).float()
        return nn.functional.batch_norm(raw, self.raw_mean, self.raw_variance, training=learning)

    def expectation(self, word_state: Tensor, hub: Tensor | None = None) -> Tensor:
        """y: the hub conditions the word pipeline's prediction, and leaves its memory as it was."""
        return word_state if hub is None else word_state + hub @ self.from_hub

    def predict(self, symbol_state: Tensor, expectation: Tensor | None) -> Tensor:
        """x for the next symbol. With no expectation the word pipeline is cut off."""
        drive = self.bottom_up(symbol_state)
        if expectation is not None:
            drive = drive + self.top_down(expectation)
        prediction: Tensor = self.next_symbol(drive.relu()).float()
        return prediction

    def infer_symbol(self, prediction: Tensor, symbols: Tensor) -> UnitState:
        observed = {"symbol": self.codes[symbols]}
        return self.symbol_unit.infer(
            prediction, observed, prior_precision=_SYMBOL_PRIOR_PRECISION, descent=_DESCENT
        )

    def infer_word(self, expectation: Tensor, form: Tensor) -> UnitState:
        return self.word_unit.infer(
            self.next_form(expectation),
            {"form": form},
            prior_precision=1 / self.form_variance,
            descent=_DESCENT,
        )

    def boundary_signal(self, symbol_state: Tensor, symbols: Tensor) -> Tensor:
        """‖z − x‖ with the word pipeline cut off, so that boundaries do not depend on those found before."""
        return self.infer_symbol(self.predict(symbol_state, None), symbols).mismatch

    def arrays(self) -> dict[str, NDArray[Any]]:
        weights = {name: tensor.numpy(force=True) for name, tensor in self.state_dict().items()}
        return weights | {
            "alphabet": np.array(self.alphabet.name),
            "sizes": np.array(self.sizes.model_dump_json()),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], device: torch.device | str = "cpu") -> Self:
        """The stored model, frozen."""
        model = cls(str(arrays["alphabet"]), LanguageConfig.model_validate_json(str(arrays["sizes"])))
        model.load_state_dict({name: torch.tensor(arrays[name]) for name in model.state_dict()})
        return model.to(device).requires_grad_(False)

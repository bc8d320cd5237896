"""Batches, padding and shortcuts against transformers' own pass over one text at a time."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForSeq2SeqLM, AutoModelForSequenceClassification, AutoTokenizer

from predcouncil.engines import hub, load_engine
from predcouncil.errors import UnitError
from predcouncil.schemas.council import Model

PREMISES = [
    "Rates fell.",
    "Rates rose by a third in every one of the nine areas that were recorded.",
    "It rained.",
]


def plain(kind, model):
    return AutoTokenizer.from_pretrained(hub.files(model)), kind.from_pretrained(
        hub.files(model), dtype=torch.float32
    )


@torch.inference_mode()
def test_entailment():
    model = Model(model="MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", precision="float32")
    tokenizer, network = plain(AutoModelForSequenceClassification, model)
    expected = [
        network(**tokenizer(text, "Rates fell.", return_tensors="pt")).logits[0].softmax(0)
        for text in PREMISES
    ]
    engine = load_engine(model)
    for _ in range(2):
        found = engine.rate(
            "", [f"{text}\tRates fell." for text in PREMISES], ["entailment", "neutral", "contradiction"]
        )
        assert np.allclose(found, expected, atol=1e-4)
    assert np.argmax(found, axis=1).tolist()[:2] == [0, 2]
    with pytest.raises(UnitError, match="do not fit"):
        engine.rate("word " * 600, ["\tRates fell."], ["entailment", "neutral"])


@torch.inference_mode()
def test_sequence_to_sequence():
    model = Model(model="google/flan-t5-small", precision="float32")
    tokenizer, network = plain(AutoModelForSeq2SeqLM, model)
    columns = [tokenizer.encode(label)[0] for label in ("yes", "no")]
    expected = [
        network.generate(
            **tokenizer(f"Did rates fall? {text}", return_tensors="pt"),
            max_new_tokens=1,
            output_logits=True,
            return_dict_in_generate=True,
        )
        .logits[0][0, columns]
        .softmax(0)
        for text in PREMISES
    ]
    assert np.allclose(
        load_engine(model).rate("Did rates fall? ", PREMISES, ["yes", "no"]), expected, atol=1e-4
    )

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from predcouncil.engines import hub
from predcouncil.engines.transformers.embedding import TextEmbedder
from predcouncil.schemas.council import Model


@torch.inference_mode()
def test_padded_batches_equal_transformers_own_pass_over_one_text_at_a_time():
    model = Model(model="sentence-transformers/all-MiniLM-L6-v2", precision="float32")
    texts = ["Rates rose by a third in every one of the nine areas.", "Rates fell.", "It rained all day."]
    tokenizer, network = (kind.from_pretrained(hub.files(model)) for kind in (AutoTokenizer, AutoModel))
    means = [network(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0) for text in texts]
    np.testing.assert_allclose(TextEmbedder(model)(texts), [each / each.norm() for each in means], atol=1e-4)

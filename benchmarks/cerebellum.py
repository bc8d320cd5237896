"""The cerebellar circuit's training beside the authors' recipe in plain PyTorch.

    python benchmarks/cerebellum.py [speed] [paper]

`speed` is in CPU seconds on one thread. All start from the same weights and see the same batches.
`paper` is the whole command at the paper's size and constant rate, by the clock.
"""

import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).parents[1]))

from predcouncil import cerebellum
from predcouncil.agents.cerebellum.checkpoint import Checkpoint
from predcouncil.agents.cerebellum.circuit import fast_dtype, initial_weights
from predcouncil.agents.cerebellum.learning import CircuitTrainer
from predcouncil.agents.cerebellum.measures import hits
from predcouncil.agents.cerebellum.prediction import Circuit
from predcouncil.agents.cerebellum.text import PADDING, is_target, sentences_of, split_corpus
from predcouncil.files.corpus import find_books, read_book
from predcouncil.schemas.cerebellum import CircuitDesign, Learning
from tests.cerebellum.reference import plain_training

NOVELS = Path(os.environ["PREDCOUNCIL_TEST_DATA"]) / "novels"
DESIGN = CircuitDesign(learning=Learning(epochs=1))
SENTENCES = 25_600


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def product_limit(dtype):
    """Operations a second in the fastest of several large products."""
    square = torch.randn(1536, 1536).to(dtype)
    return 2 * len(square) ** 3 / min(seconds(lambda: square @ square) for _ in range(8))


def operations(grid, vocabulary):
    """Those that no method could spare: the output's and the feedback's products, forward and twice back."""
    cells, fed_back = DESIGN.anatomy.purkinje_cells, (grid[:, 2:] != PADDING).sum()
    return 6 * cells * (is_target(grid).sum() * vocabulary + fed_back * cells)


def ours(design, weights, grid, seed, dtype=None):
    CircuitTrainer(design, weights, dtype=dtype).epoch(grid, seed, 0)


def speed():
    torch.set_num_threads(1)
    books = {book.name: sentences_of(read_book(book)) for book in find_books([NOVELS])}
    corpus = split_corpus(books, 3000, SENTENCES)
    grid, held, size = corpus.training, corpus.held_sentences[:10_000], len(corpus.vocabulary)
    # PyTorch's first optimiser takes a second of imports, which is no part of anyone's rate.
    torch.optim.Adam([torch.zeros(1)])
    for name, train, dtype in (
        ("plain PyTorch", plain_training, None),
        ("plain, with autocast and fused Adam", partial(plain_training, fused=True, bfloat16=True), None),
        ("ours in float32", partial(ours, dtype=torch.float32), torch.float32),
        ("ours", ours, fast_dtype(torch.device("cpu"))),
    ):
        weights = initial_weights(DESIGN.anatomy, size, 0)
        taken = seconds(partial(train, DESIGN, weights, grid, 0))
        top5 = hits(Circuit(Checkpoint(DESIGN, 0, corpus.vocabulary, weights)).candidates(held), held).mean()
        line = f"{name}: {(grid != PADDING).sum() / taken:,.0f} words a second, top-5 {top5:.2%}"
        if dtype:
            limit = product_limit(dtype)
            line += f", {operations(grid, size) / taken / limit:.0%} of {limit / 1e9:.0f} GFLOP/s"
        print(line, flush=True)


def paper():
    with tempfile.TemporaryDirectory() as out:
        start = time.monotonic()
        circuits = cerebellum(NOVELS, out, sentences=70_000, epochs=8, decay=False)
        print(f"70,000 sentences, 8 epochs: {time.monotonic() - start:.0f} s", *circuits.findings, sep="\n")


if __name__ == "__main__":
    for case in sys.argv[1:] or ["speed", "paper"]:
        {"speed": speed, "paper": paper}[case]()

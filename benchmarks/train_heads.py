"""Train the head and adapters of a member. It takes an hour on one core.

Run: PREDCOUNCIL_TEST_DATA=... python benchmarks/train_heads.py MODEL LAYERS HEAD.safetensors CACHE.npz
"""

import sys
import time
from pathlib import Path

import torch
from heads.examples import examples
from heads.training import Trainer
from more_itertools import chunked


def main(model: str, layers: int, out: Path, cache: Path) -> None:
    cases, trainer = examples(), Trainer(model, layers)
    print(f"{sum(len(case.letters) for case in cases):,} statements on {len(cases)} passages", flush=True)
    trainer.fit_regression(cases, cache)
    start = time.perf_counter()
    for passages in chunked(trainer.fit_adapters(cases), 50):
        logits, truth = map(torch.cat, zip(*passages, strict=True))
        sided, loss = truth < 2, torch.nn.functional.cross_entropy(logits, truth)
        print(
            f"{time.perf_counter() - start:.0f} s: loss {loss:.3f},"
            f" right label {(logits.argmax(1) == truth).float().mean():.1%},"
            f" right side {(logits[sided, :2].argmax(1) == truth[sided]).float().mean():.1%}",
            flush=True,
        )
        trainer.head().save(out)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]), Path(sys.argv[4]))

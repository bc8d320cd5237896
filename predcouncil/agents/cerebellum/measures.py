"""Evaluate a trained circuit and its baselines: top-5 accuracy, role probes and weight histograms."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from predcouncil.agents.cerebellum.checkpoint import Checkpoint
from predcouncil.agents.cerebellum.ngrams import ORDERS, Ngram
from predcouncil.agents.cerebellum.prediction import Circuit
from predcouncil.agents.cerebellum.probes import ProbeLabels, labels_of, principal_axes, probe, sample
from predcouncil.agents.cerebellum.roles import Sentence, generate_sentences
from predcouncil.agents.cerebellum.text import PADDING, Corpus, Grid, encode_sentences, is_target, targets
from predcouncil.agents.cerebellum.word_classes import listed_tags, word_classes
from predcouncil.agents.one_hot import one_hot
from predcouncil.schemas.array import Array
from predcouncil.schemas.cerebellum import (
    Controls,
    Histogram,
    Measures,
    Probe,
    Score,
    Scores,
    Trajectory,
    find_probe,
)

_PROBED_WORDS = {"generated": 9000, "treebank": 4000}
_DRAWN_SENTENCES = 40
_BINS = 61


@dataclass(frozen=True)
class _ProbeSet:
    sentences: Sequence[Sentence]
    grid: Grid
    labels: ProbeLabels

    @property
    def heard(self) -> Array:
        return np.asarray(self.grid[self.grid != PADDING])

    @property
    def following(self) -> Array:
        later = np.pad(self.grid[:, 1:], ((0, 0), (0, 1)), constant_values=PADDING)
        return np.asarray(later[self.grid != PADDING])


class CircuitEvaluator:
    """Holds the test sets, which all circuits trained on one corpus share."""

    def __init__(self, corpus: Corpus, treebank: Sequence[Sentence]) -> None:
        self.corpus, vocabulary = corpus, corpus.vocabulary

        def grid_of(sentences: Sequence[Sentence]) -> Grid:
            return encode_sentences([[word.text for word in each] for each in sentences], vocabulary)

        held = {"sentences": corpus.held_sentences, "books": corpus.held_books, "treebank": grid_of(treebank)}
        tags = {name: listed_tags(grid, vocabulary) for name, grid in held.items()}
        tags["treebank"][held["treebank"] != PADDING] = [word.tag for each in treebank for word in each]
        self.tests = {
            name: (grid, word_classes(grid, tags[name]))
            for name, grid in held.items()
            if is_target(grid).any()
        }
        sources = {"generated": generate_sentences(vocabulary), "treebank": treebank}
        drawn = {name: sample(each, _PROBED_WORDS[name]) for name, each in sources.items() if each}
        self.probed = {name: _ProbeSet(each, grid_of(each), labels_of(each)) for name, each in drawn.items()}

    def scores(self, candidates: Callable[[Grid], Array]) -> Scores:
        found = {}
        for name, (grid, classes) in self.tests.items():
            right = hits(candidates(grid), grid)
            found[name] = {"all": _score(right)} | {kind: _score(right[of]) for kind, of in classes.items()}
        return found

    def controls(self) -> Controls:
        training, held = self.corpus.training, self.corpus.held_sentences
        words = len(self.corpus.vocabulary)
        seen = {row[row != PADDING].tobytes() for row in training}
        is_repeat = np.array([row[row != PADDING].tobytes() in seen for row in held])
        return Controls(
            scores={name: self.scores(Ngram(training, words, n).candidates) for name, n in ORDERS.items()},
            probes={name: list(_control_probes(each)) for name, each in self.probed.items()},
            probed={name: len(each.sentences) for name, each in self.probed.items()},
            repeated=float(is_target(held[is_repeat]).sum() / is_target(held).sum()),
        )

    def measure(self, checkpoint: Checkpoint) -> Measures:
        circuit, held = Circuit(checkpoint), self.corpus.held_sentences
        scores = self.scores(circuit.candidates)
        blocked = self.scores(Circuit(checkpoint, blocked=True).candidates)
        probes = {name: list(_circuit_probes(checkpoint, each)) for name, each in self.probed.items()}
        modules = checkpoint.design.anatomy.modules
        return Measures(
            top5=scores["sentences"]["all"].top5 or 0,
            top5_blocked=blocked["sentences"]["all"].top5 or 0,
            top5_all_modules=hits(circuit.candidates(held, modules), held).mean() if modules > 1 else None,
            svo=find_probe(probes),
            scores=scores,
            blocked_scores=blocked,
            probes=probes,
            histograms={
                name: histogram(value) for name, value in checkpoint.weights.items() if "bias" not in name
            },
            trajectories=_trajectories(checkpoint, self.probed["generated"]) if "generated" in probes else [],
        )


def hits(candidates: Array, grid: Grid) -> Array:
    """For each target, whether it is among its candidates."""
    return np.asarray((candidates == targets(grid)[:, None]).any(1))


def _score(right: Array) -> Score:
    return Score(top5=float(right.mean()) if len(right) else None, targets=len(right))


def _control_probes(probed: _ProbeSet) -> Iterator[Probe]:
    labels = probed.labels
    yield from probe("input cells", one_hot(probed.heard), labels)
    yield from probe("teaching signal", one_hot(probed.following), labels)
    yield from probe("position only", one_hot(labels.places), labels, reduce=False)
    yield from probe("word only", one_hot(labels.words), labels, reduce=False)


def _activity(
    checkpoint: Checkpoint, grid: Grid, untrained: int | None = None, blocked: bool = False
) -> tuple[Array, Array]:
    return Circuit(checkpoint, untrained=untrained, blocked=blocked, dtype=torch.float32).activity(grid)


def _circuit_probes(checkpoint: Checkpoint, probed: _ProbeSet) -> Iterator[Probe]:
    grid = probed.grid
    layers = dict(zip(("Purkinje cells", "output cells"), _activity(checkpoint, grid), strict=True))
    layers["feedback blocked"], _ = _activity(checkpoint, grid, blocked=True)
    layers["untrained circuit"], _ = _activity(checkpoint, grid, untrained=checkpoint.seed)
    if checkpoint.codes is not None:
        # A sentence's last word has no teaching signal: the index PADDING selects the row of zeros.
        layers["teaching signal"] = np.pad(checkpoint.codes, ((0, 1), (0, 0)))[probed.following]
    # libsvm uses one core, so the layers share out the cores that this worker was given.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(torch.get_num_threads()) as pool:
        for found in pool.map(lambda name: list(probe(name, layers[name], probed.labels)), layers):
            yield from found


def _trajectories(checkpoint: Checkpoint, probed: _ProbeSet) -> list[Trajectory]:
    sentences, grid = probed.sentences[:_DRAWN_SENTENCES], probed.grid[:_DRAWN_SENTENCES]
    intact, blocked = _activity(checkpoint, grid)[0], _activity(checkpoint, grid, blocked=True)[0]
    axes, ends = principal_axes(intact, 2), np.cumsum([len(each) for each in sentences])
    paths = [
        np.split(((each - intact.mean(0)) @ axes).astype(float).round(3), ends[:-1])
        for each in (intact, blocked)
    ]
    return [
        Trajectory(
            words=[word.text for word in sentence],
            roles=[word.role for word in sentence],
            intact=first.tolist(),
            blocked=second.tolist(),
        )
        for sentence, first, second in zip(sentences, *paths, strict=True)
    ]


def histogram(weights: Array) -> Histogram:
    """A histogram of the weights without the largest 0.1%, with one bin centred on zero."""
    sizes = np.abs(weights)
    reach = float(np.quantile(sizes, 0.999)) or 1
    counts, edges = np.histogram(weights, _BINS, (-reach, reach))
    return Histogram(
        centres=((edges[1:] + edges[:-1]).astype(float) / 2).round(5).tolist(),
        shares=(counts / weights.size).round(6).tolist(),
        silent=float((sizes <= np.sqrt(np.square(weights).mean()) / 100).mean()),
    )

"""Episodic memory: sequences of hub states in a modern Hopfield network, gated by surprise and valence."""

from dataclasses import dataclass

import torch
from torch import Tensor

# The arousal that starts an episode: an error of this many standard deviations, about a neutral object.
THRESHOLD = 4.0
BETA = 20.0


def hopfield_energy(states: Tensor, patterns: Tensor, beta: float = BETA) -> Tensor:
    """E(ξ) = −(1/β) log Σᵢ exp(−β ‖ξ − xᵢ‖² / 2). By distance, since hub states differ in length."""
    return -(-beta / 2 * torch.cdist(states, patterns).square()).logsumexp(-1) / beta


def hopfield_weights(states: Tensor, patterns: Tensor, beta: float = BETA) -> Tensor:
    """Each pattern's share (state, pattern). The update ξ ← Σᵢ shareᵢ xᵢ never raises the energy."""
    return (-beta / 2 * torch.cdist(states, patterns).square()).softmax(-1)


def pattern_completion(
    cues: Tensor, keys: Tensor, patterns: Tensor, beta: float = BETA, steps: int = 4
) -> Tensor:
    """The patterns' weights once retrieval has converged. `keys` are the cued part of each pattern."""
    weights = hopfield_weights(cues, keys, beta)
    for _ in range(steps):
        weights = hopfield_weights(weights @ patterns, patterns, beta)
    return weights


def arousal(surprise: Tensor, valence: Tensor) -> Tensor:
    """The amygdala's signal: surprise, amplified by valence of either sign."""
    return surprise * (1 + valence.abs())


@dataclass(frozen=True)
class Episode:
    states: Tensor
    strength: float
    # The clip that it came from. Only experiments read this.
    source: int


class EpisodicMemory:
    """A store of episodes, which evicts the weakest when it is full.

    An episode runs from one arousal signal to the next, or for `longest` states.
    """

    def __init__(self, capacity: int, longest: int = 6) -> None:
        self.capacity, self.longest = capacity, longest
        self.kept: list[Episode] = []

    def experience(self, states: Tensor, signal: Tensor, source: int) -> None:
        """Store the episodes in a sequence of hub states (time, size), given the arousal at each."""
        starts = (signal > THRESHOLD).nonzero()[:, 0].tolist()
        for start, end in zip(starts, [*starts[1:], len(states)], strict=False):
            self.kept.append(Episode(states[start:end][: self.longest], float(signal[start]), source))
            if len(self.kept) > self.capacity:
                del self.kept[min(range(len(self.kept)), key=lambda place: self.kept[place].strength)]

    @property
    def patterns(self) -> Tensor:
        return torch.cat([episode.states for episode in self.kept])

    @property
    def owners(self) -> list[Episode]:
        """The episode of each pattern."""
        return [episode for episode in self.kept for _ in episode.states]

    def recall(self, cues: Tensor, keys: Tensor) -> tuple[Tensor, list[Episode]]:
        """The hub state that each cue settles in, and the episode to replay. The store must not be empty."""
        weights, owners = pattern_completion(cues, keys, self.patterns), self.owners
        return weights @ self.patterns, [owners[place] for place in weights.argmax(-1).tolist()]

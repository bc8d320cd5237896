"""Generate narrated videos.

The narrator describes a ball, and says which way it will veer, which cannot be seen.
"""

from dataclasses import dataclass
from itertools import islice, product

import torch
from torch import Tensor

from predcouncil.agents.imlepp.vision.world import COLOURS, Balls, random_balls, simulate

HEADINGS = ("east", "south", "west", "north")
SIDES = ("left", "right")
SENTENCE = "the {} ball going {} veers {}"
# The positions in SENTENCE of the words that vary.
COLOUR, HEADING, SIDE = 1, 4, 6
FRAMES_A_WORD = 3
# The frame in which each word is finished.
WORD_END_FRAMES = range(3, 3 + FRAMES_A_WORD * len(SENTENCE.split()), FRAMES_A_WORD)
FRAMES = WORD_END_FRAMES[-1] + 9
BALLS = 3


@dataclass(frozen=True)
class NarratedVideos:
    scenes: list[Balls]
    sentences: list[str]
    # The frame of the first ball's first rebound, which comes after the last word.
    rebound: Tensor


def every_sentence() -> list[str]:
    return [SENTENCE.format(*words) for words in product(COLOURS, HEADINGS, SIDES)]


def narrate(videos: int, world: torch.Generator) -> NarratedVideos:
    scenes = _with_late_rebound(videos, world)
    across, down = scenes[WORD_END_FRAMES[HEADING] - 1].velocity[:, 0].unbind(-1)
    headings = torch.stack([across, down, -across, -down]).argmax(0).tolist()
    kinds, spins = scenes[0].kind[:, 0].tolist(), (scenes[0].spin[:, 0] > 0).tolist()
    sentences = [
        SENTENCE.format([*COLOURS][kind], HEADINGS[heading], SIDES[spin])
        for kind, heading, spin in zip(kinds, headings, spins, strict=True)
    ]
    return NarratedVideos(scenes, sentences, _first_rebound(scenes))


def _first_rebound(scenes: list[Balls]) -> Tensor:
    """The frame of the first ball's first rebound in each video, or 0 if there is none."""
    return torch.stack([balls.collided[:, 0] for balls in scenes]).byte().argmax(0)


def _with_late_rebound(videos: int, world: torch.Generator) -> list[Balls]:
    """Generate videos, and keep those in which the sentence ends before the rebound."""
    kept: list[list[dict[str, Tensor]]] = []
    while sum(len(batch[0]["kind"]) for batch in kept) < videos:
        scenes = list(islice(simulate(random_balls(4 * videos, BALLS, world), world), FRAMES))
        late = _first_rebound(scenes) > WORD_END_FRAMES[-1]
        kept.append([{name: part[late] for name, part in vars(balls).items()} for balls in scenes])
    return [
        Balls(**{name: torch.cat([each[name] for each in batches])[:videos] for name in batches[0]})
        for batches in zip(*kept, strict=True)
    ]

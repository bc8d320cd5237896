"""Group predictions into the paper's word classes, such as a noun after a verb."""

import numpy as np

from predcouncil.agents.cerebellum.english import CLASS_OF
from predcouncil.agents.cerebellum.text import Grid, is_target
from predcouncil.schemas.array import Array

# The tag of the cue, and that of the word predicted.
WORD_CLASSES = {
    "noun after verb": ("VERB", "NOUN"),
    "preposition after verb": ("VERB", "ADP"),
    "object pronoun after verb": ("VERB", "OBJECT_PRONOUN"),
    "noun after preposition": ("ADP", "NOUN"),
    "adjective after be": ("BE", "ADJ"),
}


def listed_tags(grid: Grid, vocabulary: Array) -> Array:
    """The tag (sentence, position) of each word in our word lists, and "" for other words."""
    return np.asarray(np.array([*(CLASS_OF.get(word, "") for word in vocabulary), ""])[grid])


def word_classes(grid: Grid, tags: Array) -> dict[str, Array]:
    """A mask of the targets in each class. A determiner may stand between a cue and its noun."""
    before, target = tags[:, :-1], tags[:, 1:]
    past_determiner = before.copy()
    past_determiner[:, 1:] = np.where(before[:, 1:] == "DET", before[:, :-1], before[:, 1:])
    return {
        name: (((past_determiner if tag == "NOUN" else before) == cue) & (target == tag))[is_target(grid)]
        for name, (cue, tag) in WORD_CLASSES.items()
    }

"""`garden-path`: the error at a disambiguating word, and how much re-sampling the ambiguous verb removes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from predcouncil.agents.imlepp.energy import Energy
from predcouncil.agents.imlepp.language.alphabets import CHARACTERS, GAP
from predcouncil.agents.imlepp.language.measures import BITS
from predcouncil.agents.imlepp.language.model import Language
from predcouncil.agents.imlepp.language.reader_tasks import ReaderSettings, ReaderTasks
from predcouncil.agents.imlepp.language.reading import LanguageState, expectation, read
from predcouncil.agents.imlepp.sampler import anneal
from predcouncil.agents.imlepp.tasks import ExperimentRequest, Plan, Task, TaskResult, given
from predcouncil.files.reading_times import REGIONS, garden_paths, natural_stories

SEEDS = 3


class GardenPathSettings(ReaderSettings):
    # How many other readings of the verb are sampled, and the noise that their warm start is given.
    samples: int = Field(default=24, ge=2, le=1024)
    noise: float = Field(default=1.0, gt=0, le=3)


@dataclass(frozen=True)
class SplitSentence:
    """A sentence in three parts: through the verb, the words after it, and the disambiguating word."""

    through_word: bytes
    between: bytes
    turn: bytes

    @classmethod
    def of(cls, words: Sequence[str], again: int, turn: int) -> "SplitSentence":
        def spell(part: Sequence[str]) -> bytes:
            return CHARACTERS.spell(" ".join(part))

        # A comma after the word belongs to what follows it.
        end = len(spell(words[:again])) + spell(words[again : again + 1]).find(GAP)
        return cls(spell(words[:turn])[:end], spell(words[:turn])[end:], spell([words[turn]]))


def plan(run: ExperimentRequest[GardenPathSettings]) -> Plan:
    pairs, settings = garden_paths(run.data.require("sap-garden-path")), run.settings
    stories = natural_stories(folder) if (folder := run.data.find("natural-stories")) else None
    readers = ReaderTasks.of(settings, run.seeds, run.data)
    facts = {name: list(pairs[name]) for name in ("item", "construction", "ambiguous", "control")}
    trials: dict[str, Sequence[Task]] = {}
    compared = []
    for form in ("ambiguous", "control"):
        sentences, turns = [text.split() for text in pairs[form]], pairs[f"{form}_turn"].to_numpy()
        starts = np.cumsum([0, *map(len, sentences[:-1])])
        facts[f"{form}_regions"] = (starts + turns)[:, None] + np.arange(REGIONS)
        compared.append(np.concatenate(sentences)[facts[f"{form}_regions"]])
        splits = list(map(SplitSentence.of, sentences, pairs[f"{form}_verb"], turns))
        trials |= readers.costs(form, sentences)
        trials[f"{form} again"] = [
            Task(
                "re-sampling",
                reanalyse,
                model,
                readers.energies[seed],
                splits,
                settings.samples,
                settings.noise,
                seed,
            )
            for seed, model in readers.models.items()
        ]
    # In one of the benchmark's pairs a word after the turn differs, and its cost is no effect of ambiguity.
    facts["alike"] = compared[0] == compared[1]
    facts["human"] = pairs.filter(like="human_").to_numpy() * facts["alike"]
    if stories is not None:
        trials |= readers.with_human_data("natural-stories", stories)
    return {**trials, "items": [given("garden-path items", **facts)]}


@torch.no_grad()
def reanalyse(
    trained: TaskResult,
    energy: TaskResult,
    splits: Sequence[SplitSentence],
    samples: int,
    noise: float,
    seed: int,
    device: torch.device,
) -> dict[str, Tensor]:
    """The disambiguating word's surprisal in bits: at first, after blind re-sampling, and after guided.

    Other forms of the verb are drawn from the word energy E, warm-started at the retained one. The error S of
    all that was then read reshapes the landscape to E + S, which weighting each draw by exp(−S) samples.
    """
    model, generator = Language.from_arrays(trained, device), torch.Generator(device).manual_seed(seed)
    retained = read(model, [each.through_word for each in splits]).state
    landscape = Energy.from_arrays(energy, device=str(device))(expectation(model, retained)).repeated(samples)
    many = retained.repeated(samples)
    others = anneal(landscape, generator, start=many.form, noise=noise, levels=8)
    again = [each for each in splits for _ in range(samples)]
    between, turn = _continuation_surprisal(model, replace(many, form=others), again).unflatten(
        1, (-1, samples)
    )
    return {
        "first": BITS * _continuation_surprisal(model, retained, splits)[1],
        "blind": BITS * turn.mean(1),
        "led": BITS * ((-between - turn).softmax(1) * turn).sum(1),
    }


def _continuation_surprisal(model: Language, state: LanguageState, splits: Sequence[SplitSentence]) -> Tensor:
    """The surprisal (2, sentence) of the words between verb and disambiguating word, and of that word."""
    between = read(model, [each.between for each in splits], state)
    turn = read(model, [each.turn for each in splits], between.state)
    return torch.stack([between.cost.surprisal.sum(1), turn.cost.surprisal.sum(1)])

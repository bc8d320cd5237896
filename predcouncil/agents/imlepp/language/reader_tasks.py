"""The tasks that train and run the character models which `reading` and `garden-path` share."""

from dataclasses import dataclass
from typing import Self

import pandas as pd
from pydantic import Field

from predcouncil.agents.imlepp.data import DataSets
from predcouncil.agents.imlepp.language.alphabets import CHARACTERS
from predcouncil.agents.imlepp.language.measures import (
    DisplayedSentences,
    displayed_sentences,
    trigram_costs,
    word_costs,
    word_covariates,
)
from predcouncil.agents.imlepp.language.model import LanguageConfig
from predcouncil.agents.imlepp.language.novels import CorpusSize, Novels, read_novels, spell_sentences
from predcouncil.agents.imlepp.language.training import SymbolStream, train
from predcouncil.agents.imlepp.language.writing import train_word_energy
from predcouncil.agents.imlepp.tasks import Plan, Task, given
from predcouncil.schemas.record import Record


class ReaderSettings(Record):
    novels: CorpusSize = CorpusSize()
    model: LanguageConfig = LanguageConfig()
    energy_steps: int = Field(default=400, ge=1, le=100_000)


@dataclass(frozen=True)
class ReaderTasks:
    """For each seed, the tasks that train the pipelines and their word energy."""

    novels: Novels
    stream: SymbolStream
    models: dict[int, Task]
    energies: dict[int, Task]

    @classmethod
    def of(cls, settings: ReaderSettings, seeds: tuple[int, ...], data: DataSets) -> Self:
        novels = read_novels(data.require("novels"), settings.novels)
        stream = SymbolStream.of(spell_sentences(novels.learned, CHARACTERS))
        models = {seed: Task("language model", train, stream, settings.model, seed) for seed in seeds}
        energies = {
            seed: Task("word energy", train_word_energy, model, stream, settings.energy_steps, seed)
            for seed, model in models.items()
        }
        return cls(novels, stream, models, energies)

    def costs(self, name: str, sentences: DisplayedSentences) -> Plan:
        return {
            name: [Task(f"reading {name}", word_costs, model, sentences) for model in self.models.values()],
            f"{name} trigram": [Task(f"trigram on {name}", trigram_costs, self.stream, sentences)],
        }

    def with_human_data(self, name: str, words: pd.DataFrame) -> Plan:
        facts = given(f"{name} words", **word_covariates(words, self.novels.counts()))
        return {**self.costs(name, displayed_sentences(words)), f"{name} words": [facts]}

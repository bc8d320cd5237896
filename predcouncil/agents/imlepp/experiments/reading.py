"""`reading`: do surprisal, settling time and word-level mismatch predict reading time, N400 and P600?"""

from typing import Any

import torch

from predcouncil.agents.imlepp.energy import Energy
from predcouncil.agents.imlepp.language.model import Language
from predcouncil.agents.imlepp.language.reader_tasks import ReaderSettings, ReaderTasks
from predcouncil.agents.imlepp.language.reading import read
from predcouncil.agents.imlepp.language.writing import write
from predcouncil.agents.imlepp.tasks import ExperimentRequest, Plan, Task, TaskResult, given
from predcouncil.errors import InputError
from predcouncil.files.reading_times import natural_stories, ucl_sentences

SEEDS = 3


class ReadingTimeSettings(ReaderSettings):
    # The prompts that the models continue, to show samples of their text.
    prompts: tuple[str, ...] = ("She looked at", "It was the")


def plan(run: ExperimentRequest[ReadingTimeSettings]) -> Plan:
    sources = {"natural-stories": natural_stories, "ucl-n400-reading": ucl_sentences}
    people = {name: reader(folder) for name, reader in sources.items() if (folder := run.data.find(name))}
    if not people:
        raise InputError(
            f"This experiment needs the novels, and {' or '.join(sources)} or both. Give --data a folder that"
            " holds them; docs/imlepp.md says where to get them."
        )
    readers = ReaderTasks.of(run.settings, run.seeds, run.data)
    held_out, prompts = readers.novels.held_out, run.settings.prompts
    trials = {
        **readers.costs("novels", held_out),
        "novels size": [
            given("held-out text", symbols=sum(len(word) + 1 for each in held_out for word in each))
        ],
    }
    if prompts:
        trials["writing"] = [
            Task("writing", go_on, readers.models[seed], readers.energies[seed], prompts, seed)
            for seed in run.seeds
        ]
    for name, words in people.items():
        trials |= readers.with_human_data(name, words)
    return trials


def go_on(
    trained: TaskResult, energy: TaskResult, prompts: tuple[str, ...], seed: int, device: torch.device
) -> dict[str, Any]:
    model, generator = Language.from_arrays(trained, device), torch.Generator(device).manual_seed(seed)
    state = read(model, [model.alphabet.spell(prompt) for prompt in prompts]).state
    meaning = Energy.from_arrays(energy, device=str(device))
    return {"text": write(model, state, 14, generator, energy=meaning, temperature=0.7)[0]}

"""Pretrain the vision and language models that the central hub's experiments start from."""

from predcouncil.agents.imlepp.central.narration import every_sentence
from predcouncil.agents.imlepp.data import Data
from predcouncil.agents.imlepp.language.alphabets import CHARACTERS
from predcouncil.agents.imlepp.language.model import Sizes
from predcouncil.agents.imlepp.language.novels import Amount
from predcouncil.agents.imlepp.language.readers import Readers, ReaderSettings
from predcouncil.agents.imlepp.language.training import Stream, train
from predcouncil.agents.imlepp.tasks import Plan, Task, given
from predcouncil.agents.imlepp.vision.learning import Training, model_task
from predcouncil.schemas.record import Record

# The narrator's few sentences are memorised well within this many steps.
_NARRATION_STEPS = 150


class Upbringing(Record):
    """Pretraining settings.

    The defaults match the vision and language experiments, so that a results folder trains each model only
    once.
    """

    training: Training = Training()
    novels: Amount = Amount()
    model: Sizes = Sizes()


def pipelines(settings: Upbringing, seed: int, data: Data) -> tuple[Task, Task, Plan]:
    """The tasks that train vision and language, and one that records language's data.

    All seeds share them.
    """
    if novels := data.find("novels"):
        reader = ReaderSettings(novels=settings.novels, model=settings.model)
        language = Readers.of(reader, (seed,), data).models[seed]
    else:
        stream = Stream.of([CHARACTERS.spell(sentence) for sentence in every_sentence()])
        sizes = settings.model.model_copy(update={"steps": min(settings.model.steps, _NARRATION_STEPS)})
        language = Task("language model", train, stream, sizes, seed)
    note = {"upbringing": [given("what language learned from", novels=bool(novels))]}
    return model_task(settings.training, seed), language, note

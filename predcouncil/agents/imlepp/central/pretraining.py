"""Pretrain the vision and language models that the central hub's experiments start from."""

from predcouncil.agents.imlepp.central.narration import every_sentence
from predcouncil.agents.imlepp.data import DataSets
from predcouncil.agents.imlepp.language.alphabets import CHARACTERS
from predcouncil.agents.imlepp.language.model import LanguageConfig
from predcouncil.agents.imlepp.language.novels import CorpusSize
from predcouncil.agents.imlepp.language.reader_tasks import ReaderSettings, ReaderTasks
from predcouncil.agents.imlepp.language.training import SymbolStream, train
from predcouncil.agents.imlepp.tasks import Plan, Task, given
from predcouncil.agents.imlepp.vision.learning import VisionTrainingConfig, model_task
from predcouncil.schemas.record import Record

# The narrator's few sentences are memorised well within this many steps.
_NARRATION_STEPS = 150


class PretrainingConfig(Record):
    """Pretraining settings.

    The defaults match the vision and language experiments, so that a results folder trains each model only
    once.
    """

    training: VisionTrainingConfig = VisionTrainingConfig()
    novels: CorpusSize = CorpusSize()
    model: LanguageConfig = LanguageConfig()


def pretraining_tasks(settings: PretrainingConfig, seed: int, data: DataSets) -> tuple[Task, Task, Plan]:
    """The tasks that train vision and language, and one that records language's data.

    All seeds share them.
    """
    if novels := data.find("novels"):
        reader = ReaderSettings(novels=settings.novels, model=settings.model)
        language = ReaderTasks.of(reader, (seed,), data).models[seed]
    else:
        stream = SymbolStream.of([CHARACTERS.spell(sentence) for sentence in every_sentence()])
        sizes = settings.model.model_copy(update={"steps": min(settings.model.steps, _NARRATION_STEPS)})
        language = Task("language model", train, stream, sizes, seed)
    note = {"pretraining": [given("what language learned from", novels=bool(novels))]}
    return model_task(settings.training, seed), language, note

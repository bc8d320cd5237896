"""Map what a literature supports, with a council of local language models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from predcouncil.version import __version__ as __version__

if TYPE_CHECKING:
    from predcouncil.agents.encoder.scoring import brain_score as brain_score
    from predcouncil.errors import InputError as InputError
    from predcouncil.pipelines.brain.sweeping import brain_sweep as brain_sweep
    from predcouncil.pipelines.cerebellum.predicting import next_words as next_words
    from predcouncil.pipelines.cerebellum.simulating import cerebellum as cerebellum
    from predcouncil.pipelines.imlepp.experimenting import imlepp as imlepp
    from predcouncil.pipelines.literature.calibrating import calibrate as calibrate
    from predcouncil.pipelines.literature.diagnosing import doctor as doctor
    from predcouncil.pipelines.literature.importing import import_scores as import_scores
    from predcouncil.pipelines.literature.inspecting import explain as explain
    from predcouncil.pipelines.literature.inspecting import status as status
    from predcouncil.pipelines.literature.mapping import add_papers as add_papers
    from predcouncil.pipelines.literature.mapping import map_papers as map_papers
    from predcouncil.pipelines.literature.mapping import read_papers as read_papers
    from predcouncil.pipelines.literature.removing import remove as remove
    from predcouncil.pipelines.literature.reporting import report_map as report_map
    from predcouncil.pipelines.literature.reviewing import export_review as export_review
    from predcouncil.pipelines.literature.reviewing import import_review as import_review
    from predcouncil.pipelines.speech.abx import speech_abx as speech_abx
    from predcouncil.pipelines.speech.linking import speech_link as speech_link
    from predcouncil.pipelines.speech.probing import speech_probe as speech_probe
    from predcouncil.pipelines.training.training import train as train

# Imported on first use, so that the command starts at once.
_MODULES = {
    "InputError": "errors",
    "add_papers": "pipelines.literature.mapping",
    "brain_score": "agents.encoder.scoring",
    "brain_sweep": "pipelines.brain.sweeping",
    "calibrate": "pipelines.literature.calibrating",
    "cerebellum": "pipelines.cerebellum.simulating",
    "doctor": "pipelines.literature.diagnosing",
    "explain": "pipelines.literature.inspecting",
    "export_review": "pipelines.literature.reviewing",
    "imlepp": "pipelines.imlepp.experimenting",
    "import_review": "pipelines.literature.reviewing",
    "import_scores": "pipelines.literature.importing",
    "map_papers": "pipelines.literature.mapping",
    "next_words": "pipelines.cerebellum.predicting",
    "read_papers": "pipelines.literature.mapping",
    "remove": "pipelines.literature.removing",
    "report_map": "pipelines.literature.reporting",
    "speech_abx": "pipelines.speech.abx",
    "speech_link": "pipelines.speech.linking",
    "speech_probe": "pipelines.speech.probing",
    "status": "pipelines.literature.inspecting",
    "train": "pipelines.training.training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'predcouncil' has no attribute {name!r}")
    return getattr(import_module(f"predcouncil.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*_MODULES, "__version__"]

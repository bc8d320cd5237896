"""Map what a literature supports, with a council of local language models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from predcouncil.version import __version__ as __version__

if TYPE_CHECKING:
    from predcouncil.agents.encoder.scoring import brain_score as brain_score
    from predcouncil.api.brain import brain_sweep as brain_sweep
    from predcouncil.api.calibration import calibrate as calibrate
    from predcouncil.api.cerebellum import cerebellum as cerebellum
    from predcouncil.api.diagnosis import doctor as doctor
    from predcouncil.api.imlepp import imlepp as imlepp
    from predcouncil.api.importing import import_scores as import_scores
    from predcouncil.api.inspection import explain as explain
    from predcouncil.api.inspection import status as status
    from predcouncil.api.literature import add_papers as add_papers
    from predcouncil.api.literature import map_papers as map_papers
    from predcouncil.api.literature import read_papers as read_papers
    from predcouncil.api.prediction import next_words as next_words
    from predcouncil.api.reporting import remove as remove
    from predcouncil.api.reporting import report_map as report_map
    from predcouncil.api.review import export_review as export_review
    from predcouncil.api.review import import_review as import_review
    from predcouncil.api.speech import speech_abx as speech_abx
    from predcouncil.api.speech import speech_link as speech_link
    from predcouncil.api.speech import speech_probe as speech_probe
    from predcouncil.api.training import train as train
    from predcouncil.errors import InputError as InputError

# Imported on first use, so that the command starts at once.
_MODULES = {
    "InputError": "errors",
    "add_papers": "api.literature",
    "brain_score": "agents.encoder.scoring",
    "brain_sweep": "api.brain",
    "calibrate": "api.calibration",
    "cerebellum": "api.cerebellum",
    "doctor": "api.diagnosis",
    "explain": "api.inspection",
    "export_review": "api.review",
    "imlepp": "api.imlepp",
    "import_review": "api.review",
    "import_scores": "api.importing",
    "map_papers": "api.literature",
    "next_words": "api.prediction",
    "read_papers": "api.literature",
    "remove": "api.reporting",
    "report_map": "api.reporting",
    "speech_abx": "api.speech",
    "speech_link": "api.speech",
    "speech_probe": "api.speech",
    "status": "api.inspection",
    "train": "api.training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'predcouncil' has no attribute {name!r}")
    return getattr(import_module(f"predcouncil.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*_MODULES, "__version__"]

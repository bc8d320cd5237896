"""Map what a literature supports, with a council of local language models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from predcouncil.version import __version__

if TYPE_CHECKING:
    from predcouncil.actors.work import Observer
    from predcouncil.agents.encoder.scoring import brain_score
    from predcouncil.api.brain import brain_sweep
    from predcouncil.api.calibration import calibrate
    from predcouncil.api.cerebellum import cerebellum
    from predcouncil.api.diagnosis import doctor
    from predcouncil.api.imlepp import imlepp
    from predcouncil.api.importing import import_scores
    from predcouncil.api.inspection import explain, status
    from predcouncil.api.literature import add_papers, map_papers, read_papers
    from predcouncil.api.prediction import next_words
    from predcouncil.api.reporting import remove, report_map
    from predcouncil.api.review import export_review, import_review
    from predcouncil.api.speech import speech_abx, speech_link, speech_probe
    from predcouncil.api.training import train
    from predcouncil.errors import InputError
    from predcouncil.results.stored_map import load_map
    from predcouncil.results.stored_sweep import load_sweep
    from predcouncil.schemas.council import Council, Member, Model
    from predcouncil.schemas.glossary import Context, Factor, Glossary, Hypothesis
    from predcouncil.schemas.sweep import Sweep

# Imported on first use, so that the command starts at once.
_MODULES = {
    "Context": "schemas.glossary",
    "Council": "schemas.council",
    "Factor": "schemas.glossary",
    "Glossary": "schemas.glossary",
    "Hypothesis": "schemas.glossary",
    "InputError": "errors",
    "Member": "schemas.council",
    "Model": "schemas.council",
    "Observer": "actors.work",
    "Sweep": "schemas.sweep",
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
    "load_map": "results.stored_map",
    "load_sweep": "results.stored_sweep",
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

# Written out, since type checkers and editors read this list without running it.
__all__ = [
    "Context",
    "Council",
    "Factor",
    "Glossary",
    "Hypothesis",
    "InputError",
    "Member",
    "Model",
    "Observer",
    "Sweep",
    "__version__",
    "add_papers",
    "brain_score",
    "brain_sweep",
    "calibrate",
    "cerebellum",
    "doctor",
    "explain",
    "export_review",
    "imlepp",
    "import_review",
    "import_scores",
    "load_map",
    "load_sweep",
    "map_papers",
    "next_words",
    "read_papers",
    "remove",
    "report_map",
    "speech_abx",
    "speech_link",
    "speech_probe",
    "status",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'predcouncil' has no attribute {name!r}")
    return getattr(import_module(f"predcouncil.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)

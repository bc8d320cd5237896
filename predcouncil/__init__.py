"""Map what a literature supports, with a council of local language models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from predcouncil.version import __version__

if TYPE_CHECKING:
    from predcouncil.actors.work import Observer
    from predcouncil.agents.encoder.scoring import brain_score
    from predcouncil.errors import InputError
    from predcouncil.pipelines.brain.sweeping import brain_sweep
    from predcouncil.pipelines.cerebellum.predicting import next_words
    from predcouncil.pipelines.cerebellum.simulating import cerebellum
    from predcouncil.pipelines.imlepp.experimenting import imlepp
    from predcouncil.pipelines.literature.calibrating import calibrate
    from predcouncil.pipelines.literature.diagnosing import doctor
    from predcouncil.pipelines.literature.importing import import_scores
    from predcouncil.pipelines.literature.inspecting import explain, status
    from predcouncil.pipelines.literature.mapping import add_papers, map_papers, read_papers
    from predcouncil.pipelines.literature.removing import remove
    from predcouncil.pipelines.literature.reporting import report_map
    from predcouncil.pipelines.literature.reviewing import export_review, import_review
    from predcouncil.pipelines.speech.abx import speech_abx
    from predcouncil.pipelines.speech.linking import speech_link
    from predcouncil.pipelines.speech.probing import speech_probe
    from predcouncil.pipelines.training.training import train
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
    "load_map": "results.stored_map",
    "load_sweep": "results.stored_sweep",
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

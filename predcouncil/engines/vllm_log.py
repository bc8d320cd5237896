"""Find why vLLM failed. It runs a model in other processes, and their errors reach only its log."""

import json
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

_RECORD = "\x1e"
# The loggers of the processes that hold the model. Others also report errors from which vLLM recovers.
_LOGGERS = ("vllm.v1.engine.core", "vllm.v1.executor")
# A traceback's frames are indented, and its exception follows them.
_EXCEPTION = re.compile(r"^Traceback \(most recent call last\):\n(?: .*\n)+", re.MULTILINE)
# vLLM fails that one request, and goes on.
_SURVIVED = "Unexpected error pre-processing"
_LONGEST = 700


class ErrorLog:
    """Has vLLM copy its errors to a file. Make one before vLLM starts."""

    def __init__(self) -> None:
        self._folder = TemporaryDirectory(prefix="predcouncil-vllm-")
        self._file, settings = Path(self._folder.name, "errors"), Path(self._folder.name, "logging.json")
        self._file.touch()
        errors = {"class": "logging.FileHandler", "filename": str(self._file), "encoding": "utf-8"}
        config = {
            "version": 1,
            "disable_existing_loggers": False,
            "formatters": {"record": {"format": f"{_RECORD}%(message)s"}},
            "handlers": {
                "output": {"class": "logging.StreamHandler", "stream": "ext://sys.stdout"},
                "errors": errors | {"level": "ERROR", "formatter": "record"},
            },
            "loggers": {"vllm": {"handlers": ["output"], "level": "INFO", "propagate": False}}
            | {name: {"handlers": ["errors"]} for name in _LOGGERS},
        }
        settings.write_text(json.dumps(config))
        os.environ.update(VLLM_CONFIGURE_LOGGING="1", VLLM_LOGGING_CONFIG_PATH=str(settings))

    def cause(self) -> str | None:
        """The first exception that was logged. Later ones only say that another process has failed."""
        for record in self._file.read_text("utf-8", "replace").split(_RECORD):
            if len(parts := _EXCEPTION.split(record)) > 1 and not record.startswith(_SURVIVED):
                return " ".join(parts[-1].split())[:_LONGEST]
        return None

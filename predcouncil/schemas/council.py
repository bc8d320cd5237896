"""A council: the models that judge, the one that looks at figures, and the one that retrieves."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from predcouncil.schemas.glossary import Text
from predcouncil.schemas.names import require_readable
from predcouncil.schemas.record import Record, digest

ProtocolName = Literal["rate", "deliberate"]


def head_file(head: str) -> Path:
    """A council's own file is stored by its absolute path."""
    shipped = Path(__file__).parents[1] / "councils" / "heads" / f"{head}.safetensors"
    return Path(head) if Path(head).is_absolute() else shipped


class Sampling(Record):
    """How text is generated. The defaults are those of Nejat et al. (2026)."""

    temperature: float = Field(default=0.7, ge=0)
    top_p: float = Field(default=0.9, gt=0, le=1)
    min_p: float = Field(default=0.1, ge=0, le=1)
    seed: int = Field(default=0, ge=0)


class Model(Record):
    """Which weights to load, in which runtime, and what they need."""

    engine: str = Field(default="transformers", description="A name in the registry of engines.")
    model: Text = Field(description="A Hugging Face id, a folder, or the name that a server knows it by.")
    revision: str | None = Field(default=None, description="Pinned in the map when it is first used.")
    context: int | None = Field(default=None, ge=64, description="Tokens. The model's own limit if unset.")
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    head: str | None = Field(default=None, description="transformers: a shipped head's name, or a file.")
    memory_gb: float | None = Field(default=None, gt=0, description="Estimated from the weights if unset.")
    gpus: int = Field(default=1, ge=1, description="vllm: GPUs to split the model over.")
    kv_bits: Literal[4, 8] | None = Field(default=None, description="mlx: quantise the KV cache.")
    url: str | None = Field(default=None, description="server: its OpenAI-compatible base URL.")
    allow_remote: bool = Field(default=False, description="server: papers may be sent to another machine.")
    note: str = Field(default="", description="Printed in the report's methods.")

    @field_validator("model", mode="before")
    @classmethod
    def _can_be_opened(cls, model: object) -> object:
        require_readable(model)
        return model

    @property
    def identity(self) -> str:
        """A hash of the weights and how they run. A server is known by its address: its names are free."""
        ignored = {"name", "note", "memory_gb", "gpus", "allow_remote", "correction", "head"}
        return digest(self.model_dump(exclude=ignored))


class Correction(Record):
    """The typed-in bias under which a map of the first method was scored. It changes no new score."""

    bias: float = 0
    temperature: float = Field(default=1, gt=0)


class Member(Model):
    """A named chat model that scores papers: `Member(name="granite", model="path/or/id")`."""

    name: Text
    protocol: ProtocolName = "rate"
    correction: Correction | None = None
    sampling: Sampling = Sampling()
    reasoning_tokens: int = Field(default=4096, ge=0, description="deliberate: 0 turns thinking off.")

    @property
    def needs_calibration(self) -> bool:
        """A head was calibrated by its training."""
        return self.protocol == "rate" and not self.head

    @model_validator(mode="after")
    def _head_can_run(self) -> Self:
        if self.head and (self.engine, self.protocol) != ("transformers", "rate"):
            raise ValueError("head: it needs `engine: transformers` and `protocol: rate`")
        return self


class Council(Record):
    """Up to ten members, with the models that retrieve passages and describe figures for them."""

    name: str = "custom"
    first_pass: bool = Field(default=False, description="Small judges: the report says so.")
    members: tuple[Member, ...] = Field(min_length=1, max_length=10)
    vision: Model | None = None
    retriever: Model = Model(model="sentence-transformers/all-MiniLM-L6-v2")

    @property
    def retrieves(self) -> bool:
        return any(member.protocol == "rate" for member in self.members)

    @property
    def models(self) -> tuple[Model, ...]:
        """Those that a map may load."""
        return (*self.members, *[self.retriever] * self.retrieves, *([self.vision] if self.vision else []))

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [member.name for member in self.members]
        if repeated := {name for name in names if names.count(name) > 1}:
            raise ValueError(f"two members are named {min(repeated)!r}")
        return self

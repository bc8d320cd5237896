"""Resolve a model server's address, and check that papers may be sent there."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from predcouncil.engines.registry import engine_of
from predcouncil.errors import InputError
from predcouncil.schemas.council import Model


def require_local(model: Model, *, forwarded: bool = False) -> None:
    """Refuse a server that is not on this machine, unless the council allows it. Nothing is looked up."""
    if (
        not engine_of(model).is_server
        or (loopback_url(model) and not (forwarded or _is_forwarded(model)))
        or model.allow_remote
    ):
        return
    where = "run in Ollama's cloud" if loopback_url(model) else f"at {model.url}, which is not loopback"
    raise InputError(
        f"Model {model.model!r} is {where}, so papers could leave this machine. "
        "Use a local model at 127.0.0.1, or set `allow_remote: true` on it in the council."
    )


def loopback_url(model: Model) -> str | None:
    """The URL if it is on this machine, rebuilt from its checked parts so that no parser finds another."""
    try:
        parts = urlsplit(model.url or "")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = None
    if not host or parts.scheme not in ("http", "https"):
        raise InputError(
            f"Model {model.model!r} needs a `url` such as http://127.0.0.1:8080/v1, not {model.url!r}."
        )
    try:
        address = ip_address("127.0.0.1" if host == "localhost" else host)
    except ValueError:
        return None
    if not address.is_loopback:
        return None
    host = f"[{address}]" if address.version == 6 else str(address)
    return f"{parts.scheme}://{host}{f':{port}' if port else ''}{parts.path}"


def address_of(model: Model) -> str:
    return (loopback_url(model) or model.url or "").rstrip("/")


def _is_forwarded(model: Model) -> bool:
    """A local Ollama passes requests for models with these tags on to its makers' service."""
    return model.model.strip().lower().endswith((":cloud", "-cloud"))

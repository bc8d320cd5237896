"""A council of the models in a running Ollama, from their names alone."""

import os
from ipaddress import ip_address

from predcouncil.engines.server_address import require_local
from predcouncil.errors import InputError
from predcouncil.files.documents import from_object
from predcouncil.schemas.council import Council

# The port that goes with each scheme when OLLAMA_HOST gives none.
_PORTS = {"": "11434", "http": "80", "https": "443"}


def ollama_council(name: str) -> Council:
    """A `rate` member for each model in a comma-separated list. Nothing is contacted."""
    names = [each.strip() for each in name.split(",")]
    if not all(names):
        raise InputError("Name Ollama's models as `ollama list` shows them, as in ollama:qwen3:8b,gemma3:4b.")
    url = _ollama_url()
    members = [{"name": each, "engine": "server", "model": each, "url": url} for each in names]
    council = from_object(Council, {"name": f"ollama:{','.join(names)}", "members": members}, "The council")
    for member in council.members:
        require_local(member)
    return council


def _ollama_url() -> str:
    """OLLAMA_HOST, read by the rules of Ollama's own client."""
    given = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'").strip()
    scheme, _, rest = given.rpartition("://")
    address, slash, path = rest.partition("/")
    host, colon, port = address.rpartition(":")
    # The colons of an IPv6 address introduce no port.
    if not colon or (":" in host and not host.endswith("]")):
        host, port = address, ""
    if not (port.isdecimal() and int(port) < 2**16):
        port = _PORTS.get(scheme, _PORTS[""])
    return f"{scheme or 'http'}://{_reachable(host)}:{port}{slash}{path}".rstrip("/") + "/v1"


def _reachable(host: str) -> str:
    """An Ollama that listens on every address is reached on loopback."""
    try:
        address = ip_address(host.strip("[]") or "127.0.0.1")
    except ValueError:
        return host
    if address.version == 6:
        return "[::1]" if address.is_unspecified else f"[{address}]"
    return "127.0.0.1" if address.is_unspecified else str(address)

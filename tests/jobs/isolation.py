"""Running a command with no network, and seeing where it tried to go."""

import re
import shutil
import subprocess

import pytest

# A network with nothing but loopback, so that even an attempt to leave goes nowhere.
_ISOLATED = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def can_trace():
    return (
        all(map(shutil.which, ("unshare", "strace", "ip")))
        and not subprocess.run([*_ISOLATED, "true"]).returncode
    )


def require_tracing():
    if not can_trace():
        pytest.skip("needs strace, iproute2 and network namespaces")


def traced(file):
    """The words to put before a command."""
    return [*_ISOLATED, *strace(file)]


def strace(file):
    calls = "trace=connect,bind,sendto,sendmsg,sendmmsg"
    return ["strace", "-f", "--seccomp-bpf", "-qq", "-s0", "-e", calls, "-o", str(file)]


def addresses_in(file):
    found = re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', file.read_text(errors="replace"))
    return {address.removeprefix("::ffff:") for address in found}


def assert_loopback_only(file):
    addresses = addresses_in(file)
    assert addresses
    assert addresses <= {"127.0.0.1", "::1"}
    assert "htons(53)" not in file.read_text(errors="replace")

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
    calls = "trace=connect,bind,sendto,sendmsg,sendmmsg"
    return [*_ISOLATED, "strace", "-f", "--seccomp-bpf", "-qq", "-s0", "-e", calls, "-o", str(file)]


def assert_loopback_only(file):
    trace = file.read_text(errors="replace")
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', trace))
    assert addresses
    assert {address.removeprefix("::ffff:") for address in addresses} <= {"127.0.0.1", "::1"}
    assert "htons(53)" not in trace

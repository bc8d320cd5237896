"""A head and a worker that share nothing but a cable: each has its own network, name and disk."""

import os
import re
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, chdir, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from predcouncil.engines import hub
from predcouncil.schemas.council import Council
from tests.jobs.commands import (
    COMMAND,
    assert_same_scores,
    few_factors,
    predcouncil,
    scores,
    wait_until,
    write_yaml,
)
from tests.jobs.isolation import addresses_in, require_tracing, strace
from tests.jobs.nodes import NODE, kill, loading_members, start_node

pytestmark = pytest.mark.heavy

# Addresses that are set aside for examples. Neither host has a route to any other.
HEAD, WORKER = "192.0.2.1", "192.0.2.2"


@contextmanager
def host(name, *within):
    """New namespaces. Yields the process that holds them, and the words that run a command in them."""
    setup = f"hostname {name} && ip link set lo up && mount -t tmpfs none /dev/shm && echo && exec cat"
    command = [*within, "--net", "--uts", "--mount", "sh", "-c", setup]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        kinds = "--user", "--preserve-credentials", "--net", "--uts", "--mount"
        yield SimpleNamespace(pid=holder.pid, enter=["nsenter", f"--target={holder.pid}", *kinds])


def run(on, *command):
    subprocess.run([*on.enter, *map(str, command)], check=True)


class Cluster:
    def __init__(self, root, head, worker):
        self.root, self.head, self.worker, self.nodes = root, head, worker, []
        run(head, "ip", "link", "add", "name", "cable", "type", "veth", "peer", "cable", "netns", worker.pid)
        (root / "hosts").write_text(f"127.0.0.1 localhost\n{HEAD} head\n{WORKER} worker\n")
        for on, address, other in ((head, HEAD, "worker"), (worker, WORKER, "head")):
            run(on, "ip", "address", "add", f"{address}/24", "dev", "cable")
            run(on, "ip", "link", "set", "cable", "up")
            run(on, "mount", "--bind", root / "hosts", "/etc/hosts")
            run(on, "mount", "--bind", os.devnull, "/etc/resolv.conf")
            (root / other / "tmp").mkdir(parents=True)
            run(on, "mount", "-t", "tmpfs", "none", root / other)
        self.maps = root / "head" / "maps"

    def start(self, name, *options):
        number, on = len(self.nodes), getattr(self, name)
        command = [*on.enter, *strace(self.root / f"trace{number}"), *COMMAND, "node", *NODE, *options]
        start_node(command, self._environment(name), self.root / f"node{number}.log", self.nodes)

    def join(self):
        self.start("worker", "--ip", WORKER, "--join", f"{HEAD}:6379")

    def link(self, state):
        run(self.worker, "ip", "link", "set", "cable", state)

    def submit(self, folder, *arguments):
        ray = [Path(sys.executable).with_name("ray"), "job", "submit", "--address=http://127.0.0.1:8265"]
        return subprocess.Popen(
            [
                *self.head.enter,
                *ray,
                "--working-dir",
                folder,
                "--",
                "python",
                "-m",
                "predcouncil",
                *arguments,
            ],
            env=self._environment("head"),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def _environment(self, name):
        disk = self.root / name
        return os.environ | {
            "PREDCOUNCIL_HOME": str(disk / "maps"),
            "RAY_AUTH_TOKEN_PATH": str(disk / "token"),
            "XDG_CACHE_HOME": str(disk / "cache"),
            "TMPDIR": str(disk / "tmp"),
            "PYTHONUNBUFFERED": "1",
            "HF_HUB_OFFLINE": "1",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
        }


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require_tracing()
    root = tmp_path_factory.mktemp("hosts")
    with ExitStack() as stack:
        head = stack.enter_context(host("head", "unshare", "--map-root-user"))
        worker = stack.enter_context(host("worker", *head.enter, "unshare"))
        cluster = Cluster(root, head, worker)
        try:
            cluster.start("head", "--ip", HEAD)
            shutil.copy(root / "head" / "token", root / "worker")
            cluster.join()
            yield cluster
        finally:
            for node in cluster.nodes:
                kill(node)
            for folder in root.glob("*/tmp/predcouncil-*"):
                Path("/tmp", folder.name).unlink(missing_ok=True)


@pytest.fixture(scope="module")
def alone(cluster, demo_papers, hpc, judge):
    """The map of one host. Its inputs are on the head's disk, and its models are where both have them."""
    (folder := cluster.root / "head" / "job").mkdir()
    for study in ("laminar-support", "null-results"):
        shutil.copy(demo_papers / f"{study}.pdf", folder)
    members = [judge | {"name": f"m{n}", "context": 2048 + n, "memory_gb": 2} for n in range(4)]
    for model in Council(members=members).models:
        hub.files(model)
    write_yaml(folder / "four.yaml", {"members": members})
    few_factors(hpc, folder / "few.yaml")
    arguments = "map", ".", "--council", "four.yaml", "--glossary", "few.yaml", "--out"
    with chdir(folder):
        predcouncil(*arguments, cluster.root / "alone")
    return SimpleNamespace(folder=folder, arguments=arguments, scores=scores(cluster.root / "alone"))


@contextmanager
def member_paused(node):
    wait_until(lambda: loading_members(node))
    for process in (paused := loading_members(node)):
        process.suspend()
    yield
    for process in paused:
        with suppress(psutil.NoSuchProcess):
            process.resume()


def test_two_hosts_give_the_map_of_one_through_a_short_cut_and_a_long_one(cluster, alone):
    job, lines = cluster.submit(alone.folder, *alone.arguments, "cut"), []
    threading.Thread(target=lambda: lines.extend(job.stdout), daemon=True).start()

    def wait_for(pattern):
        wait_until(lambda: re.search(pattern, "".join(lines)) or job.poll() is not None)
        assert re.search(pattern, "".join(lines)), "".join(lines)

    head, worker = cluster.nodes
    # The head has room for one member. While that is paused, the others are left to the worker.
    with member_paused(head):
        wait_until(lambda: loading_members(worker))
        first = loading_members(worker)
        cluster.link("down")
        time.sleep(8)
        cluster.link("up")
        # It has room for the next member only when the first has finished.
        wait_until(lambda: set(loading_members(worker)) - set(first))
        assert "died" not in "".join(lines)

        cluster.link("down")
        wait_for(r"The cluster has lost node 2 \(worker\)")
        cluster.link("up")
        kill(worker)
        cluster.join()
        wait_for(r"Starting a worker for m\d on node 3 \(worker\)")
    assert job.wait(timeout=600) == 0, "".join(lines)
    assert_same_scores(scores(cluster.maps / "cut"), alone.scores)

    traces = list(cluster.root.glob("trace*"))
    assert not any("htons(53)" in trace.read_text(errors="replace") for trace in traces)
    contacted = set().union(*map(addresses_in, traces))
    assert {HEAD, WORKER} <= contacted <= {HEAD, WORKER, "127.0.0.1", "::1", "0.0.0.0", "::"}

"""Starting, watching and killing the nodes of a cluster."""

import re
import signal
import subprocess
from collections import Counter
from contextlib import suppress

import psutil

from tests.jobs.commands import wait_until

# Room for one member of 2 GB.
NODE = [
    "--num-cpus=1",
    f"--memory={int(3.8 * 2**30)}",
    f"--object-store-memory={2**27}",
    "--min-worker-port=0",
    "--max-worker-port=0",
]


def start_node(command, environment, log, nodes):
    """It is added to `nodes` at once, so that it is killed even if it never comes up."""
    with log.open("w") as stream:
        nodes.append(subprocess.Popen(command, env=environment, stdout=stream, stderr=stream))
    wait_until(lambda: "Ray runtime started" in log.read_text() or nodes[-1].poll() is not None)
    assert nodes[-1].poll() is None, log.read_text()
    assert "Address already in use" not in log.read_text()


def loading_members(node):
    """The node's processes that are loading a council member."""
    found = []
    for process in psutil.Process(node.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if " ".join(process.cmdline()).startswith("ray::Scorer.load"):
                found.append(process)
    return found


def kill(node):
    with suppress(psutil.NoSuchProcess):
        for process in [*psutil.Process(node.pid).children(recursive=True), node]:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)
    node.wait()


def finished(job):
    log = job.communicate(timeout=900)[0]
    assert job.returncode == 0, log
    return log


def loads(log):
    return Counter(re.findall(r"^Starting a worker for (m\d) on node (\d+)", log, re.MULTILINE))

"""`ray job submit` to two nodes on loopback, each with the memory for one member of ten."""

import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import yaml

import predcouncil as jobs
from predcouncil.actors.session import ray_session
from tests.engines.faulty import stalled_server
from tests.jobs.commands import (
    COMMAND,
    ROOT,
    assert_same_scores,
    few_factors,
    scores,
    stalling_map,
    wait_until,
    write_yaml,
)
from tests.jobs.nodes import NODE, finished, kill, loading_members, loads, start_node
from tests.stored import unpack

NAMES = [f"m{n}" for n in range(10)]
FIRST, LATER = ["laminar-support", "null-results"], "local-not-global"
AGENT_PORT = 52365


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_taken(port):
    with socket.socket() as client:
        return not client.connect_ex(("127.0.0.1", port))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    root = tmp_path_factory.mktemp("cluster")
    (temporary := root / "temporär").mkdir()
    (empty := root / "empty").mkdir()
    port, dashboard = free_port(), free_port()
    environment = os.environ | {
        "PREDCOUNCIL_HOME": str(root / "lasting"),
        "RAY_AUTH_TOKEN_PATH": str(root / "token"),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "TMPDIR": str(temporary),
        "PYTHONUNBUFFERED": "1",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
        "RAY_health_check_period_ms": "1000",
    }
    nodes = []

    def start(*command):
        start_node(command, environment, root / f"node{len(nodes)}.log", nodes)

    def ray_job(folder, action, *arguments):
        ray = Path(sys.executable).with_name("ray")
        command = [ray, "job", action, f"--address=http://127.0.0.1:{dashboard}", *arguments]
        return subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def submit(folder, *arguments, options=()):
        command = "python", "-m", "predcouncil", *arguments
        return ray_job(folder, "submit", *options, "--working-dir", ".", "--", *command)

    try:
        head = {
            "port": port,
            "dashboard-port": dashboard,
            "ray-client-server-port": free_port(),
        }
        # A job's own Ray takes the port on which a node would usually wait for jobs.
        with ray_session():
            wait_until(lambda: is_taken(AGENT_PORT))
            start(*COMMAND, "node", *NODE, *(f"--{name}={value}" for name, value in head.items()))
            finished(submit(empty, "--version"))
        start(*COMMAND, "node", *NODE, "--ip", "127.0.0.1", "--join", f"127.0.0.1:{port}")
        yield SimpleNamespace(
            submit=submit, ray_job=ray_job, temporary=temporary, worker=nodes[1], maps=root / "lasting"
        )
    finally:
        for node in nodes:
            kill(node)
        for folder in temporary.glob("predcouncil-*"):
            Path("/tmp", folder.name).unlink()


@pytest.fixture(scope="module")
def first(cluster, demo_papers, hpc, judge, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    (folder / "papers").mkdir()
    for study in FIRST:
        shutil.copy(demo_papers / f"{study}.pdf", folder / "papers")
    # Their contexts differ, so that they are ten judges and not one.
    members = [judge | {"name": name, "context": 2048 + n, "memory_gb": 2} for n, name in enumerate(NAMES)]
    write_yaml(folder / "ten.yaml", {"members": members})
    few_factors(hpc, folder / "few.yaml")
    arguments = ["map", "papers", "--council", "ten.yaml", "--ontology", "few.yaml", "--out"]
    log = finished(cluster.submit(folder, *arguments, "whole"))
    return SimpleNamespace(folder=folder, arguments=arguments, log=log, scores=scores(cluster.maps / "whole"))


@pytest.mark.heavy
def test_ten_members_take_turns_on_both_nodes_and_each_replica_loads_once(first):
    assert {member for member, _ in loads(first.log)} == set(NAMES)
    assert len({node for _, node in loads(first.log)}) == 2
    assert set(loads(first.log).values()) == {1}
    assert len(first.scores) == len(FIRST) * len(NAMES) * 7
    assert set(first.scores["status"]) == {"scored", "not_addressed"}


@pytest.mark.heavy
def test_a_job_from_another_folder_adds_to_that_map(cluster, first, demo_papers, tmp_path):
    shutil.copy(demo_papers / f"{LATER}.pdf", tmp_path)
    finished(cluster.submit(tmp_path, "add", f"{LATER}.pdf", "--out", "whole"))
    assert_same_scores(scores(cluster.maps / "whole").drop(LATER), first.scores)


@pytest.mark.heavy
def test_a_sheet_for_review_outlives_its_job(cluster, tmp_path):
    shutil.copytree(unpack(tmp_path) / "map", cluster.maps / "old")
    finished(cluster.submit(tmp_path, "review", "export", "old", "sheet.xlsx", "--cells", "3"))
    assert len(pd.read_excel(cluster.maps / "sheet.xlsx")) == 3
    assert list(cluster.temporary.glob("**/working_dir_files"))
    assert not list(cluster.temporary.glob("**/sheet.xlsx"))


@pytest.mark.heavy
def test_a_job_that_is_stopped_says_so_in_a_line(cluster, demo_papers, hpc, tmp_path):
    with stalled_server() as server:
        arguments = stalling_map(tmp_path, demo_papers, hpc, server)
        job = cluster.submit(tmp_path, *arguments, "--out", "stopped", options=["--submission-id=stalled"])
        wait_until(lambda: server.has_stalled.is_set() or job.poll() is not None)
        assert job.poll() is None, job.stdout.read()
        finished(cluster.ray_job(tmp_path, "stop", "stalled"))
    finished(job)
    log = finished(cluster.ray_job(tmp_path, "logs", "stalled"))
    assert log.strip().endswith("Stopped. Finished work is kept: run the same command to go on.")
    assert "SIGTERM" not in log


@pytest.mark.heavy
def test_losing_a_node_part_way_loses_and_doubles_nothing(cluster, first):
    out = cluster.maps / "broken"
    job = cluster.submit(first.folder, *first.arguments, "broken")

    def scored():
        return sum(tally.done for tally in jobs.status(out).tallies if tally.role == "score")

    wait_until(lambda: (out / "papers").exists() and scored() >= 0.4 * len(NAMES) * len(FIRST) * 4)
    # Between two members the node has no actor that could die.
    wait_until(lambda: loading_members(cluster.worker))
    kill(cluster.worker)
    log = finished(job)
    causes = set(
        re.findall(r"^A worker for \w+ died: (.*)", re.sub(r"node, \w+,", "node", log), re.MULTILINE)
    )
    assert causes, log
    assert causes <= {"its node was lost", "it stopped answering"}
    assert_same_scores(scores(out), first.scores)


def test_the_launchers_file_fits_rays_schema_and_reports_to_no_one():
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = yaml.safe_load((ROOT / "cluster.yaml").read_text())
    starts = [config[f"{kind}_start_ray_commands"][-1] for kind in ("head", "worker")]
    assert all(
        "RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1" in each for each in starts
    )
    validate_config(prepare_config(config))
    with pytest.raises(Exception, match="max_worker"):
        validate_config(prepare_config(config) | {"max_worker": 1})

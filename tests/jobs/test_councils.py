import pytest

import predcouncil as jobs
from predcouncil import doctor
from predcouncil.councils import load_council, pinned
from predcouncil.engines.architectures import require_chat_model
from predcouncil.errors import InputError
from predcouncil.pipelines.literature.method import member_key
from predcouncil.schemas.council import Council, Member
from tests.jobs.commands import few_factors, metrics, predcouncil, scores, write_yaml

CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"


def test_a_members_key_survives_the_store_and_ignores_its_name():
    member = Member(name="a", model="x")
    assert member_key(Member.model_validate_json(member.model_dump_json())) == member_key(member)
    assert member_key(Member(name="b", model="x", memory_gb=3)) == member_key(member)


def test_two_servers_that_use_one_model_name_are_two_judges():
    first, second = (
        Member(name="m", engine="server", model="default", url=f"http://127.0.0.1:{port}/v1")
        for port in (1, 2)
    )
    assert member_key(first) != member_key(second)


def test_a_map_keeps_the_revision_that_it_first_used():
    def council(revision):
        model = {"model": "org/judge", "revision": revision}
        return Council(members=[{"name": "m", **model}], retriever=model)

    assert pinned(council(None), before=council("a" * 40)).members[0].revision == "a" * 40
    assert pinned(council("b" * 40), before=council("a" * 40)).members[0].revision == "b" * 40


def test_a_folder_is_found_beside_its_council_and_new_weights_are_a_new_revision(tmp_path):
    (tmp_path / "weights").mkdir()
    (tmp_path / "weights/model.safetensors").write_bytes(b"1")
    content = {"members": [{"name": "m", "model": "weights"}], "retriever": {"model": "weights"}}
    before = pinned(load_council(write_yaml(tmp_path / "c.yaml", content)))
    (tmp_path / "weights/model.safetensors").write_bytes(b"22")
    assert before.members[0].model == str((tmp_path / "weights").resolve())
    assert pinned(before).members[0].revision != before.members[0].revision


def test_a_head_is_found_beside_its_council_and_its_weights_are_part_of_the_key(tmp_path):
    path = write_yaml(tmp_path / "c.yaml", {"members": [{"name": "m", "model": "x", "head": "mine.bin"}]})
    with pytest.raises(InputError, match="neither a shipped one nor a file"):
        load_council(path)
    keys = {member_key(Member(name="m", model="x"))}
    for content in (b"1", b"2"):
        (tmp_path / "mine.bin").write_bytes(content)
        keys.add(member_key(load_council(path).members[0]))
    assert len(keys) == 3


@pytest.mark.parametrize("setting", [{"protocol": "deliberate"}, {"engine": "mlx"}])
def test_a_head_is_refused_where_it_cannot_run(tmp_path, setting):
    member = {"name": "m", "model": "x", "head": "any"} | setting
    with pytest.raises(InputError, match="head: it needs"):
        load_council(write_yaml(tmp_path / "c.yaml", {"members": [member]}))


def test_a_sequence_to_sequence_member_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"is_encoder_decoder": true}')
    with pytest.raises(InputError, match="must be a chat model"):
        require_chat_model(Member(name="flan", model=str(tmp_path)))


def test_more_than_ten_members_are_refused(tmp_path):
    members = [{"name": f"m{n}", "model": "x"} for n in range(11)]
    with pytest.raises(InputError, match="at most 10"):
        load_council(write_yaml(tmp_path / "c.yaml", {"members": members}))


@pytest.mark.heavy
def test_a_chat_model_with_no_head_scores_under_both_protocols(demo_papers, hpc, tmp_path):
    members = [
        {"name": "rater", "model": CHAT},
        {"name": "writer", "model": CHAT, "protocol": "deliberate", "reasoning_tokens": 8},
    ]
    paper, out = demo_papers / "null-results.pdf", tmp_path / "out"
    council = write_yaml(tmp_path / "c.yaml", {"members": members})
    predcouncil(
        "map", paper, "--out", out, "--council", council, "--ontology", few_factors(hpc, tmp_path / "g.yaml")
    )
    cells = scores(out)
    assert cells.groupby("model").size().to_dict() == {"rater": 7, "writer": 7}
    assert "failed" not in set(cells["status"])
    explained = predcouncil("explain", out, "null-results", 6)
    assert "Read passages" in explained
    assert list(jobs.status(out).settings.scalings) == ["rater"]
    assert "Reasoning:" in explained
    found = metrics(out)
    failed = [
        name for name, each in found["members"].items() if each["exam"]["intervals"]["auc_sign"][0] <= 0.5
    ]
    assert "writer" in failed
    assert found["selection"]["left_out"] == failed


@pytest.mark.heavy
def test_a_download_is_sized_before_it_starts(tmp_path):
    council = write_yaml(tmp_path / "c.yaml", {"members": [{"name": "m", "model": CHAT}]})
    output = predcouncil("doctor", "--council", council, prefix=["env", f"HF_HOME={tmp_path}"])
    assert "A first run downloads 0.4 GB" in output
    assert not list(tmp_path.rglob("*.safetensors"))


@pytest.mark.heavy
def test_doctor_run_times_each_member_and_names_one_that_cannot_load(judge, tmp_path):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/config.json").write_text('{"model_type": "gpt2"}')
    (tmp_path / "broken/model.safetensors").write_text("cut short")
    others = [
        {"name": "broken", "model": str(tmp_path / "broken")},
        judge | {"name": "huge", "memory_gb": 1e4},
    ]
    found = doctor({"members": [judge, *others]}, run=True)
    too_large, problem = found.problems
    assert too_large.startswith("huge cannot run")
    assert problem.startswith("broken: it could not be loaded")
    trial = found.trials["judge"]
    assert len(trial.cells) == 6
    assert (trial.device == "the CPU") == (trial.gpu_gb is None)
    assert 0 < trial.case_seconds < trial.start_seconds
    assert 0.2 < trial.memory_gb < 4

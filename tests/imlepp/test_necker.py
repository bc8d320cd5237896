import numpy as np
import pandas as pd
import pytest
import torch

from predcouncil.agents.imlepp.vision.cubes import cube_from_above
from predcouncil.analysis.imlepp.dwell import dwell_statistics, dwells, switch_rate
from predcouncil.errors import InputError
from predcouncil.files.dwell_times import read_dwells


def test_a_cube_from_above_is_rigid_and_turns_its_top_to_the_eye():
    drawing, depths = cube_from_above(torch.tensor([0.5]), torch.tensor([0.3]))
    rotation = torch.cat([drawing, depths], 1).view(3, 3)
    torch.testing.assert_close(rotation @ rotation.T, torch.eye(3))
    assert depths[0, 1] > 0


def test_a_dither_is_no_switch_and_cut_dwells_are_left_out():
    lean = np.array([[1, -1, -0.2, 0.3, -1, 1, 1, -1], [1, 1, 1, -1, -1, -1, -1, -1]]).T
    assert dwells(lean).to_numpy().tolist() == [[0, -1, 4], [0, 1, 2]]
    assert switch_rate(lean) == pytest.approx([3 / 7, 1 / 7])
    assert np.isnan(dwell_statistics(dwells(np.ones((20, 2))))).all()


@pytest.mark.parametrize("shape", [1, 4])
def test_unequal_states_change_neither_the_shape_nor_the_correlation(shape):
    state = np.arange(5000) % 2
    durations = np.random.default_rng(0).gamma(shape, 1 + 3 * state)
    found = dwell_statistics(pd.DataFrame({"block": 0, "state": state, "duration": durations}))
    assert found.gamma_shape == pytest.approx(shape, rel=0.06)
    assert found.serial_correlation == pytest.approx(0, abs=0.04)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,1,Left,-2", "row 2: a duration cannot be negative"),
        ("a,1,Up,2", "row 2: the state must be"),
        ("a,1,Left,long", "'long' is not a number"),
        ("a,1,Mixed,2", "no Left or Right phase"),
    ],
)
def test_bad_human_data_is_refused(tmp_path, row, cause):
    (tmp_path / "nc.csv").write_text(f"Observer,Block,State,Duration\n{row}\n")
    with pytest.raises(InputError, match=cause):
        read_dwells(tmp_path / "nc.csv")


def test_people_have_the_published_variation(experiment, data):
    tiny = {"training_steps": 1, "chains": 1, "cycles": 10}
    people = experiment("necker", seeds=1, data=data, settings=tiny).results["people"]["Necker cube"]
    assert people["gamma_shape"]["seeds"] == 5
    assert people["coefficient_of_variation"]["mean"] == pytest.approx(0.66, abs=0.05)


def test_escape_is_memoryless_without_adaptation_and_follows_the_learned_prior(experiment):
    tested = experiment("necker", seeds=1, settings={"training_steps": 300, "chains": 64, "cycles": 800})
    found = {name: each["mean"] for name, each in tested.results["measures"].items()}
    assert found["symmetric_gamma_shape"] < 1.4 < found["adapting_gamma_shape"]
    assert found["symmetric_mean_dwell"] > 10 * found["cold_mean_dwell"]
    assert found["kramers_slope"] == pytest.approx(found["barrier"], rel=0.15)
    assert found["biased_depth_gap"] == pytest.approx(np.log(0.7 / 0.3), abs=0.25)
    table = pd.read_csv(tested.folder / "dwell_times.csv")
    assert list(table)[:3] == ["condition", "state", "duration"]
    means = table.groupby(["condition", "state"])["duration"].mean()
    assert means["biased", "above"] > 1.5 * means["biased", "below"]
    assert means["symmetric", "above"] == pytest.approx(means["symmetric", "below"], rel=0.3)

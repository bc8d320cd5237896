from dataclasses import replace
from itertools import islice

import pytest
import torch
from sklearn.linear_model import LinearRegression

from predcouncil.agents.imlepp.experiments.bounce import LinearGaussian
from predcouncil.agents.imlepp.vision.early_vision import KINDS, extract_features, layout_of, saliency
from predcouncil.agents.imlepp.vision.integration import VisionHub
from predcouncil.agents.imlepp.vision.learning import VisionTrainingConfig, train
from predcouncil.agents.imlepp.vision.pipelines import (
    LAG,
    Vision,
    attend,
    attend_to_all,
    attention_priorities,
)
from predcouncil.agents.imlepp.vision.trials import run_trial, with_ball
from predcouncil.agents.imlepp.vision.world import RADIUS, advance, random_balls, render, simulate

CPU = torch.device("cpu")


@pytest.fixture
def generator():
    return torch.Generator().manual_seed(0)


@pytest.fixture(scope="module")
def stored():
    return train(VisionTrainingConfig(videos=20, steps=150), 0, CPU)


@pytest.fixture
def watching(stored, generator):
    def watch(frames, **staging):
        moments = run_trial(Vision(stored, generator), random_balls(8, 2, generator), generator, **staging)
        return list(islice(moments, frames))

    return watch


def test_balls_keep_their_speed_and_stay_in_the_arena(generator):
    history = list(islice(simulate(random_balls(50, 5, generator), generator), 150))
    assert all((now.position.abs() + RADIUS < now.arena[:, None]).all() for now in history)
    assert sum(now.collided.sum() for now in history) > 500
    torch.testing.assert_close(history[-1].velocity.norm(dim=-1), history[0].velocity.norm(dim=-1))


@pytest.mark.parametrize(("contrast", "tolerance"), [(1.0, 0.1), (0.2, 0.25)])
def test_places_motion_and_walls_are_read_from_pixels(generator, contrast, tolerance):
    balls = with_ball(random_balls(40, 1, generator), 0, contrast=contrast)
    frame_features = None
    for now in (balls, advance(balls, generator)):
        frames = render(now, generator)
        frame_features = extract_features(frames, layout_of(frames), frame_features)
    assert frame_features.found.nonzero()[:, 1].tolist() == now.kind[:, 0].tolist()
    assert (
        frame_features.state[frame_features.found] - torch.cat([now.position, now.velocity], -1)[:, 0]
    ).abs().max() < tolerance
    assert (layout_of(frames) - now.arena).abs().max() < 0.05


def test_saliency_grows_with_contrast_and_motion_and_skips_what_is_tracked(generator):
    balls = random_balls(10, 1, generator)

    def peak(contrast=1.0, speed=1.0, tracked=False):
        first = with_ball(replace(balls, velocity=speed * balls.velocity), 0, contrast=contrast)
        before = extract_features(render(first, generator), balls.arena, None)
        frame_features = extract_features(render(advance(first, generator), generator), balls.arena, before)
        return saliency(frame_features, torch.full((10, KINDS), tracked)).gather(1, balls.kind)

    assert (peak() > peak(speed=0)).all()
    assert (peak() > 2 * peak(contrast=0.3)).all()
    assert not peak(tracked=True).any()


def test_an_object_sees_its_neighbour_through_the_hub_unless_that_is_muted():
    hub, states, precision = VisionHub(CPU), torch.zeros(2, KINDS, 4), torch.zeros(2, KINDS)
    states[:, 3] = torch.tensor([0, 5, 0.5, -1])
    precision[:, 0], precision[0, 3] = 1, 0.6
    heard, muted = hub.view(hub.integrate(torch.full((2, 2), 14.0), states, precision), states[:, :, None])[
        :, 0, 0
    ]
    assert heard[6:].tolist() == pytest.approx([1.5, 0, -1, 0.5, -1, 1], abs=1e-4)
    assert not muted.any()


def test_the_gate_starts_one_pipeline_a_frame_and_none_for_an_empty_arena(stored, generator):
    vision, balls = Vision(stored, generator), random_balls(6, 3, generator)
    balls.contrast[0] = 0
    percept, counts = vision.begin(render(balls, generator)), []
    for now in islice(simulate(balls, generator), 1, 5):
        percept = vision.step(percept, render(now, generator))
        counts.append(percept.active.sum(1).tolist())
    assert counts == [[0] + [count] * 5 for count in (1, 2, 3, 3)]


def test_attention_is_a_gain_on_the_evidence(stored, generator):
    world = random_balls(8, 1, generator)
    now = next(run_trial(Vision(stored, generator), world, generator))
    frames = render(
        advance(with_ball(now.balls, 0, velocity=-now.balls.velocity[:, 0]), generator), generator
    )

    def believed(gain):
        vision = Vision(stored, torch.Generator().manual_seed(1))
        return vision.step(now.percept, frames, lambda percept: gain * attend_to_all(percept))

    open_loop = Vision(stored, torch.Generator().manual_seed(1)).predict(now.percept)
    assert torch.equal(believed(0).chains[now.percept.active], open_loop[now.percept.active])
    none, some, full = (
        now.of_first(each.state - each.frame_features.state).norm(dim=-1).mean()
        for each in map(believed, (0, 1e-3, 1))
    )
    assert none > 1.2 * some > 10 * full


def test_a_vanished_object_is_removed_a_lag_after_it_is_missed_and_not_before(watching):
    moments = watching(
        5 + LAG,
        policy=lambda time, percept: attend_to_all(percept) * (time == 3),
        stage=lambda time, balls: with_ball(balls, 0, contrast=0) if time == 0 else balls,
    )
    assert [now.of_first(now.percept.active).sum() for now in moments] == [8] * (3 + LAG) + [0, 0]
    assert moments[-1].percept.active.sum() == 8


def test_an_object_that_is_never_looked_at_again_keeps_to_speeds_that_were_seen(watching):
    last = watching(30, policy=lambda _, percept: 0 * attend_to_all(percept))[-1].percept
    assert last.active.any()
    assert last.chains[..., 2:].norm(dim=-1).max() < 1.5


def test_targets_share_one_focus_of_attention(watching):
    moments = watching(12, policy=lambda _, percept: attend(attention_priorities(percept, torch.ones(KINDS))))
    attention = torch.stack([now.percept.attention for now in moments])
    assert attention.sum(2).eq(1).all()
    assert attention.sum(0)[moments[-1].percept.active].min() >= 2


def test_the_linear_baseline_is_least_squares(generator):
    conditions = torch.randn(500, 3, generator=generator)
    moves = conditions[:, :2] * 2 + 1 + torch.randn(500, 2, generator=generator) @ torch.ones(2, 2).triu()
    reference = LinearRegression().fit(conditions, moves)
    samples = LinearGaussian.fit(moves, conditions).sample(conditions[:1].expand(20_000, 3), generator)
    assert samples.mean(0).numpy() == pytest.approx(reference.predict(conditions[:1])[0], abs=0.03)
    residuals = moves - torch.as_tensor(reference.predict(conditions))
    torch.testing.assert_close(samples.T.cov(), residuals.T.cov().float(), atol=0.06, rtol=0)


@pytest.mark.parametrize(("name", "videos"), [("bounce", 20), ("blindness", 1)])
def test_an_untrained_model_is_still_reported(experiment, name, videos):
    tested = experiment(name, seeds=1, settings={"training": {"videos": 2, "steps": 1}, "videos": videos})
    assert not tested.failures
    assert "data:image/gif" in (tested.folder / "experiments" / name / "report.html").read_text(
        encoding="utf-8"
    )


def means(tested):
    return {name: each["mean"] for name, each in tested.results["measures"].items()}


@pytest.mark.heavy
def test_the_learned_predictor_keeps_both_outcomes_where_the_linear_one_averages(experiment):
    found = means(experiment("bounce", seeds=1, settings={"videos": 80}))
    assert found["learned_anticlockwise"] > 0.15 > 5 * found["learned_between"]
    assert found["learned_clockwise_of_both"] == pytest.approx(0.7, abs=0.1)
    assert found["linear_told_between"] > 3 * found["linear_told_anticlockwise"]
    assert found["glancing_on_a_real_future"] > 0.5 > 5 * found["hub_cut_on_a_real_future"]


@pytest.mark.heavy
def test_load_hides_an_unexpected_ball_and_an_unseen_change_surprises(experiment):
    found = means(experiment("blindness", seeds=1, settings={"videos": 4}))
    assert found["noticed_at_load_0"] > found["noticed_at_load_1"] > found["noticed_at_load_4"] + 0.2
    assert found["error_open_loop"] < found["error_hub_cut"]
    assert found["surprise_unseen_change"] > found["surprise_no_change"] + 10

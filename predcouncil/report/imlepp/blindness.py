"""The report of `blindness`: noticing under load, tracking without attention, and unseen changes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from predcouncil.analysis.arrays import mean
from predcouncil.report.imlepp.animations import tracking_animation
from predcouncil.report.imlepp.outcome import ExperimentReport, TrialResults, exceeds, falls_below
from predcouncil.report.imlepp.plots import bars, curves
from predcouncil.report.sheet import Section

LOOKS = ("unseen change", "no change", "seen change")


def report(results: TrialResults) -> ExperimentReport:
    # (seed, load, contrast). Load 0 is passive viewing.
    limited, unlimited = (
        np.isfinite(results.stacked(name, "delay")).mean(-1) for name in ("one at a time", "all at once")
    )
    by_load, unlimited_by_load = limited.mean(2), unlimited.mean(2)
    errors = {
        "open loop": results.stacked("open loop", "predicted"),
        "hub cut": results.stacked("open loop, hub cut", "predicted"),
        "straight on": results.stacked("open loop", "straight_on"),
        "last seen": results.stacked("open loop", "last_seen"),
    }
    surprise = {name: np.nanmedian(results.stacked(name, "surprise"), 1) for name in LOOKS}
    measures = {
        **{f"noticed_at_load_{load}": values for load, values in enumerate(by_load.T)},
        "noticed_when_faintest": limited[:, 1:, 0].mean(1),
        "noticed_when_strongest": limited[:, 1:, -1].mean(1),
        "cost_of_load": by_load[:, 1] - by_load[:, -1],
        "cost_of_load_all_at_once": unlimited_by_load[:, 1] - unlimited_by_load[:, -1],
        **{f"error_{name.replace(' ', '_')}": values.mean(1) for name, values in errors.items()},
        **{f"surprise_{name.replace(' ', '_')}": values for name, values in surprise.items()},
    }
    noticed, error, startle = "the share noticed", "the mean error in pixels", "the median surprise in nats"
    predictions = [
        falls_below(
            "An unexpected ball is missed more often while four balls are tracked than while one is.",
            "The same display, with one target.",
            noticed,
            by_load[:, -1],
            by_load[:, 1],
        ),
        exceeds(
            "That cost of load comes from attending to one object at a time.",
            "Every target is seen in every frame, and still competes with the gate.",
            "the fall in the share noticed",
            measures["cost_of_load"],
            measures["cost_of_load_all_at_once"],
        ),
        exceeds(
            "During the task, a ball of high contrast is noticed more often.",
            "The faintest ball.",
            noticed,
            measures["noticed_when_strongest"],
            measures["noticed_when_faintest"],
        ),
        *(
            falls_below(claim, control, error, measures["error_open_loop"], measures[name], ".2f")
            for claim, control, name in (
                (
                    "Open-loop prediction follows an unattended ball.",
                    "Going straight on from the last look.",
                    "error_straight_on",
                ),
                (
                    "Open-loop prediction is more accurate with the hub.",
                    "An energy trained and run without the hub.",
                    "error_hub_cut",
                ),
            )
        ),
        *(
            exceeds(claim, control, startle, surprise["unseen change"], surprise[name], ".1f")
            for claim, control, name in (
                (
                    "A change that went unseen causes surprise at the next look.",
                    "The same look with no change.",
                    "no change",
                ),
                (
                    "The same change causes less surprise if it was watched.",
                    "The same look after watching the change.",
                    "seen change",
                ),
            )
        ),
    ]
    sections = [_noticing(results, limited, unlimited), _unattended(results, errors, surprise)]
    return ExperimentReport("Inattentional blindness", predictions, measures, sections)


def _noticing(results: TrialResults, limited: NDArray[Any], unlimited: NDArray[Any]) -> Section:
    first = results.trials["one at a time"][0]
    loads = {f"load {load}" if load else "no task": limited[:, load] for load in first["loads"]}
    attention = {"one object at a time": limited.mean(2), "all targets at once": unlimited.mean(2)}
    delays = mean(results.stacked("one at a time", "delay"), (2, 3))
    return Section(
        "An unexpected ball",
        [
            "Four balls move in every display, and the load is how many of them the task is to track. A"
            " fifth ball appears for a few frames. It counts as noticed if it gets a pipeline, for which"
            " its saliency must exceed every target's uncertainty. No effect of load is built in: targets"
            " that share attention wait longer to be attended, and the learned energy determines how"
            " uncertain they become. The effect of contrast is built in, since saliency rises with it. The"
            " setting task_weight moves these curves along the contrast axis.",
            curves("Noticing against contrast", first["contrasts"], loads, "Contrast", "Share noticed"),
            curves("Noticing against load", first["loads"], attention, "Targets", "Share noticed"),
            curves(
                "Delay before a pipeline starts",
                first["loads"],
                {"noticed balls": delays},
                "Targets",
                "Frames",
                "A velocity takes two frames to see, so the least delay is 1.",
            ),
            tracking_animation(
                "Four targets and a fifth ball", first, "A ball without dots has not been noticed."
            ),
        ],
    )


def _unattended(
    results: TrialResults, errors: dict[str, NDArray[Any]], surprise: dict[str, NDArray[Any]]
) -> Section:
    own = {"its own uncertainty": results.stacked("open loop", "uncertainty")}
    frames = 1 + np.arange(errors["open loop"].shape[1])
    return Section(
        "An unattended ball",
        [
            "One of four balls is not attended, while its pipeline goes on predicting walls and collisions."
            " In the change condition, the ball reverses a few frames before attention returns. Surprise is"
            " the negative log density of what is then seen, so it is below 0 for a precise and correct"
            " prediction.",
            curves("Error without attention", frames, errors | own, "Frames unattended", "Pixels"),
            bars("Surprise at the next look", LOOKS, {"median": np.stack([*surprise.values()], 1)}, "Nats"),
        ],
    )

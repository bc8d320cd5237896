"""Speech sweeps with facebook/wav2vec2-base-960h, on the real speech in $PREDCOUNCIL_TEST_DATA.

    python benchmarks/speech.py DIR [sweep] [windows] [memory]

`sweep` times the whole command beside a plain loop, and checks that planted layers are recovered. Times are
CPU seconds on one thread, and the command's include Ray, imports, maps and the report.
"""

import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import soundfile
import torch
import yaml
from scipy.stats import spearmanr, zscore
from threadpoolctl import threadpool_limits
from transformers import AutoModel

sys.path.insert(0, str(Path(__file__).parents[1]))

from predcouncil.agents.speech.framing import Framing
from predcouncil.files.audio import audio_files
from tests.brain.reference import reference_score, slow_noise
from tests.speech.reference import (
    RATE,
    WAV2VEC2,
    at_times,
    disagreement,
    read_audio,
    real_speech,
    single_pass,
    standardised,
    windowed,
)

DATA = Path(os.environ["PREDCOUNCIL_TEST_DATA"])
LAYERS = np.arange(-7, 13)
# About one hemisphere of fsaverage5, with as many targets following each layer.
TR, SUBJECTS, TARGETS = 1.5, 2, 10_240


def command(folder, rows, model, **settings):
    """Run a sweep in a new folder. Gives its CPU seconds, and the peak GiB of any process and its own."""
    pd.DataFrame(rows).to_csv(folder / "recordings.tsv", sep="\t", index=False)
    sweep = {
        "recordings": "recordings.tsv",
        "models": [model],
        "controls": [],
        "permutations": 0,
        "gap": 0,
    } | settings
    (folder / "sweep.yaml").write_text(yaml.safe_dump(sweep))
    shutil.rmtree(folder / "out", ignore_errors=True)
    arguments = [sys.executable, "-m", "predcouncil", "brain", folder / "sweep.yaml", "--out", folder / "out"]
    job, seconds, memory = psutil.Popen(arguments, stdout=subprocess.DEVNULL), {}, {}
    while job.poll() is None:
        with suppress(psutil.Error):
            for each in [job, *job.children(recursive=True)]:
                seconds[each.pid] = sum(each.cpu_times()[:2])
                memory[each.pid] = max(memory.get(each.pid, 0), each.memory_info().rss)
        time.sleep(0.5)
    assert job.returncode == 0
    return sum(seconds.values()), max(memory.values()) / 2**30, memory[job.pid] / 2**30


@torch.inference_mode()
def plain_features(wave, times):
    """transformers' convolutions in one pass and its blocks on each window, then SciPy's convolution."""
    network, framing, frames = AutoModel.from_pretrained(WAV2VEC2), Framing(), {}
    states, count = torch.tensor(standardised(wave))[None, None], framing.count(len(wave))
    for k, convolution in enumerate(network.feature_extractor.conv_layers, LAYERS[0]):
        states, steps = convolution(states), 2 ** int(-1 - k)
        frames[k] = [states[0, :, : count * steps].unflatten(1, (count, steps)).mean(2).T.numpy()]
    network.feature_extractor = torch.nn.Identity()
    for heard, kept in framing.windows(len(wave)):
        blocks = network(states[..., heard.start : heard.stop], output_hidden_states=True).hidden_states
        for k, each in enumerate(blocks):
            frames.setdefault(k, []).append(each[0, kept.start - heard.start :][: len(kept)].numpy())
    return {k: at_times(np.vstack(frames[k]), times) for k in LAYERS}


def plain_fits(features, responses):
    """Each layer's scores, and their CPU seconds. scikit-learn is faster here in float64."""
    start = time.thread_time()
    return [
        reference_score([features[k].astype(float)], responses, 1, None) for k in LAYERS
    ], time.thread_time() - start


def sweep(folder):
    soundfile.write(folder / "speech.flac", wave := real_speech(DATA), RATE)
    # The first volumes are dropped, as in a study: the response's rise would swamp all else.
    times, rng = np.arange(24, len(wave) / RATE, TR), np.random.default_rng(0)
    start = time.process_time()
    features = plain_features(wave, times)
    hearing = time.process_time() - start
    planted = np.repeat(LAYERS, each := TARGETS // len(LAYERS))
    signal = np.hstack(
        [zscore(zscore(features[k]) @ rng.standard_normal((features[k].shape[1], each))) for k in LAYERS]
    )
    responses = [signal + slow_noise(rng, signal.shape, 0.3) for _ in range(SUBJECTS)]
    rows = [
        {"subject": n, "bold": f"{n}.npy", "tr": TR, "offset": times[0], "audio": "speech.flac"}
        for n in range(SUBJECTS)
    ]
    for row, y in zip(rows, responses, strict=True):
        np.save(folder / row["bold"], y)
    pd.DataFrame({"region": [f"layer {k}" for k in planted]}).to_csv(folder / "atlas.csv")
    with ThreadPoolExecutor(SUBJECTS) as pool:
        fits = [pool.submit(plain_fits, features, y) for y in responses]
        ours, *_ = command(folder, rows, WAV2VEC2, atlas="atlas.csv")
    best = pd.read_csv(folder / "out/best.csv").set_index("region").loc[[f"layer {k}" for k in LAYERS]]
    found = np.load(next((folder / "out/maps/group").glob("best_layer*")))
    print(
        f"{len(wave) / RATE:.0f} s of speech, {len(times)} volumes, {SUBJECTS} subjects, {TARGETS:,} targets"
    )
    print(f"Best layer of each region: {best.best.tolist()}, at a mean r of {best.r.mean():.2f}")
    print(
        f"Hierarchy map: Spearman {spearmanr(found, planted).statistic:.3f} with the planted layers,"
        f" {np.mean(np.abs(found - planted) <= 1):.0%} of targets within one layer"
    )
    scores, seconds = zip(*(each.result() for each in fits), strict=True)
    fitting = sum(seconds)
    same = np.mean(scores, 0).reshape(len(LAYERS), len(LAYERS), each).mean(2).argmax(0)
    print(f"The plain loop's best layers: {LAYERS[same].tolist()}")
    print(
        f"Plain loop: {hearing:.0f} s for features and {fitting:.0f} s for fits. Ours: {ours:.0f} s in all."
    )
    print(f"Ours is {(hearing + fitting) / ours:.1f} times as fast.")


def windows(_):
    wave = np.concatenate([read_audio(file, RATE) for file in audio_files(DATA / "librispeech-sample")])[
        : 45 * RATE
    ]
    expected, found = (
        single_pass(AutoModel.from_pretrained(WAV2VEC2), standardised(wave)),
        windowed(WAV2VEC2, wave),
    )
    for k in LAYERS:
        cosines = torch.cosine_similarity(
            *(torch.tensor(each[k] - expected[k].mean(0)) for each in (found, expected))
        )
        error = disagreement(found[k], expected[k])
        print(f"Layer {k}: relative error {error:.2g}, mean cosine {cosines.mean():.3f}")


def memory(folder):
    """All layers, in bfloat16 where the CPU has it. The scan is short, so that both need the same fits."""
    wave = real_speech(DATA)
    np.save(folder / "short.npy", np.random.default_rng(0).standard_normal((30, 4)))
    rows = [{"subject": "A", "bold": "short.npy", "tr": 2, "audio": "long.flac"}]
    for minutes in (1, 60):
        soundfile.write(folder / "long.flac", np.resize(wave, 60 * minutes * RATE), RATE)
        seconds, peak, own = command(
            folder, rows, {"name": WAV2VEC2, "precision": "auto"}, partial_stories=True
        )
        print(
            f"{minutes} min: {peak:.2f} GiB in any process, {own:.2f} in the command's, {seconds:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for name in sys.argv[2:] or ["sweep", "windows", "memory"]:
            (place := Path(sys.argv[1], name)).mkdir(parents=True, exist_ok=True)
            {"sweep": sweep, "windows": windows, "memory": memory}[name](place)

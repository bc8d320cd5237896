"""Small real training runs, and what tuning GPT-2 does to its brain score on Alice.

    python benchmarks/training.py forecast OUT   # alpha 0, 0.5 and 1, then a sweep
    python benchmarks/training.py speech OUT     # both losses of wav2vec 2.0
    python benchmarks/training.py step           # CPU time of a step, beside a plain transformers loop

Data come from PREDCOUNCIL_TEST_DATA. Run again with the same OUT, it does only what is missing.
"""

import argparse
import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy.stats import ttest_1samp, wilcoxon

import predcouncil

DATA = Path(os.environ["PREDCOUNCIL_TEST_DATA"]).resolve()
GPT2 = "openai-community/gpt2"
ALPHAS = (0, 0.5, 1)
TRAINING_BOOKS = ("Burnett_Garden_1911", "Chesterton_Thursday_1908", "Doyle_Hound_1902", "Haggard_Mines_1885")
HELD_OUT_BOOKS = ("Kipling_Captains_1896", "Stevenson_Treasure_1883")
# The regions of the Alice data that are nearest to those where the paper finds its gain.
FRONTOPARIETAL = ["LIFG", "LIPL"]
DIGITS = [
    "Z IH R OW",
    "W AH N",
    "T UW",
    "TH R IY",
    "F AO R",
    "F AY V",
    "S IH K S",
    "S EH V AH N",
    "EY T",
    "N AY N",
]
HELD_OUT_SPEAKER = "theo"


def run(name, settings, out, **data):
    path = out / f"{name}.yaml"
    path.write_text(yaml.safe_dump(settings))
    trained = predcouncil.train(path, out / name, **data)
    print(f"{name}:", *trained.findings, *trained.failures, sep="\n  ", flush=True)
    return trained.model


def forecast(out):
    books = {
        part: [DATA / f"novels/{name}.txt.gz" for name in names]
        for part, names in (("data", TRAINING_BOOKS), ("held_out", HELD_OUT_BOOKS))
    }
    models = {"untuned": GPT2}
    for alpha in reversed(ALPHAS):
        name = f"alpha-{alpha}"
        models[name] = run(name, {"preset": "long-range-small", "alpha": alpha}, out, **books)
    scores = alice_scores(models, out)
    rows = []
    for layer, table in scores.groupby("layer"):
        for regions, chosen in (("all", ["all"]), ("LIFG, LIPL", FRONTOPARIETAL)):
            r = table[table.region.isin(chosen)].pivot_table("r", "subject", "model")
            for model in sorted(models):
                row = {"layer": int(layer), "regions": regions, "model": model, "r": r[model].mean()}
                rows.append(
                    row | {f"over {base}": gain(r[model] - r[base]) for base in ("untuned", "alpha-0")}
                )
    print(pd.DataFrame(rows).to_string(index=False, float_format="%.4f"))


def alice_scores(models, out):
    alice, rows = np.load(DATA / "alice-fmri/roi_timecourses.npz"), []
    words = DATA / "alice-fmri/annotations.tsv"
    for subject, bold in zip(alice["subjects"], alice["bold_10mm"], strict=True):
        pd.DataFrame(bold, columns=alice["rois"]).to_csv(out / f"{subject}.csv", index=False)
        rows.append({"subject": subject, "bold": f"{subject}.csv", "tr": 2, "offset": 20, "words": words})
    pd.DataFrame(rows).to_csv(out / "recordings.tsv", sep="\t", index=False)
    # The paper's layers 0 and 4 are frozen, and so the same in every model.
    listed = [{"name": str(model), "label": label, "layers": [8, 12]} for label, model in models.items()]
    sweep = {"recordings": "recordings.tsv", "models": listed, "controls": []}
    (out / "sweep.yaml").write_text(yaml.safe_dump(sweep))
    summary = predcouncil.brain_sweep(out / "sweep.yaml", out / "brain").summary
    return summary[summary.analysis == "brain_score"]


def gain(differences):
    """The mean over listeners, its 95% interval, and Wilcoxon's two-sided p."""
    if not differences.any():
        return ""
    low, high = ttest_1samp(differences, 0).confidence_interval()
    return f"{differences.mean():+.4f} [{low:+.4f}, {high:+.4f}] p = {wilcoxon(differences).pvalue:.2g}"


def speech(out):
    """One speaker of the digits is never trained on."""
    sounds = sorted((DATA / "spoken-digits/recordings").glob("*.wav"))
    table = pd.DataFrame({"audio": sounds, "text": [DIGITS[int(sound.name[0])] for sound in sounds]})
    held = np.array([HELD_OUT_SPEAKER in sound.name for sound in sounds])
    table[~held].to_csv(out / "training.csv", index=False)
    table[held].to_csv(out / "held-out.csv", index=False)
    run("ctc", {"preset": "ctc-small"}, out, data=out / "training.csv", held_out=out / "held-out.csv")
    data = [DATA / "librispeech-sample", DATA / "spoken-digits"]
    run("contrastive", {"preset": "contrastive-small"}, out, data=data, held_out=list(table.audio[held]))


def step():
    """Both sides tune the same layers on the same tokens, with bfloat16 products and one thread."""
    import torch
    from transformers import GPT2LMHeadModel, GPT2Model

    from predcouncil.agents.training.examples import Example
    from predcouncil.agents.training.long_range import high_level_loss, mixed_loss
    from predcouncil.agents.training.model_spec import model_spec_of
    from predcouncil.agents.training.trainer import ModelTrainer
    from predcouncil.schemas.training import LongRange

    torch.set_num_threads(1)
    ids = torch.randint(1000, 20000, (4, 128), generator=torch.Generator().manual_seed(0))
    settings = LongRange(
        objective="long_range",
        steps=10,
        batch_size=4,
        dropout=False,
        precision="bfloat16",
        distance_in="tokens",
    )
    trainer = ModelTrainer(model_spec_of(settings))
    trainer._build()
    ours = (1, [Example(row[1:].numpy()) for row in ids], trainer._restore({}))

    student, teacher = GPT2LMHeadModel.from_pretrained(GPT2), GPT2Model.from_pretrained(GPT2, n_layer=9)
    student.requires_grad_(False)
    head, queue = torch.nn.Linear(768, 768), torch.randn(2000, 768)
    tuned = torch.nn.ModuleList([*student.transformer.h[7:], student.transformer.ln_f, head]).requires_grad_()
    optimiser = torch.optim.AdamW(tuned.parameters(), 5e-5, fused=True)

    def plain():
        with torch.autocast("cpu", torch.bfloat16):
            output = student(ids, labels=ids, output_hidden_states=True, use_cache=False)
            with torch.no_grad():
                targets = teacher(ids, output_hidden_states=True, use_cache=False).hidden_states[8][:, 8:]
            forecasts = head(output.hidden_states[-1][:, :-8])
            high_level = high_level_loss(forecasts.flatten(0, 1), targets.flatten(0, 1), queue, 0.1)
        mixed_loss(high_level, output.loss, 0.5).backward()
        torch.nn.utils.clip_grad_norm_(tuned.parameters(), 1)
        optimiser.step()
        optimiser.zero_grad()

    seconds = {"ours": [], "plain loop": []}
    for _ in range(6):
        for name, work in (("ours", lambda: trainer._step(*ours)), ("plain loop", plain)):
            start = time.process_time()
            work()
            seconds[name].append(time.process_time() - start)
    for name, times in seconds.items():
        print(f"{name}: {np.median(times[1:]):.2f} s a step of {ids.numel()} tokens")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["forecast", "speech", "step"])
    parser.add_argument("out", type=Path, nargs="?", default=Path("out/training"))
    asked = parser.parse_args()
    if asked.part == "step":
        step()
    else:
        asked.out.mkdir(parents=True, exist_ok=True)
        {"forecast": forecast, "speech": speech}[asked.part](asked.out.resolve())

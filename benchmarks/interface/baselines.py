"""What one would write without predcouncil. Each imports its own libraries, within its time."""

import sys
from itertools import combinations
from pathlib import Path

# For the references that the tests check against.
sys.path.insert(0, str(Path(__file__).parents[2]))


def bare_typer():
    import typer

    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command("nothing")(lambda: None)
    app(["--help"], standalone_mode=False)


def cache_scan():
    from huggingface_hub import scan_cache_dir

    scan_cache_dir()


def row_count(folder):
    import sqlite3

    sqlite3.connect(Path(folder, "predcouncil.sqlite")).execute("SELECT count(*) FROM results").fetchone()


def cells_of(folder):
    import pandas as pd

    return pd.read_csv(Path(folder, "scores.csv"))


def look_up(folder):
    print(cells_of(folder).query("study in ('null-results', 'Study1') and factor == 6"))


def sweep_tables(folder):
    import pandas as pd

    print([len(pd.read_csv(file)) for file in Path(folder).glob("*.csv")])


def notebook_ac(cells):
    import numpy as np

    means = cells.groupby(["study", "context", "hypothesis", "model"])["score"].mean().unstack()
    pairs = [((means[a] - means[b]) ** 2).groupby("study").mean().mean() for a, b in combinations(means, 2)]
    return float(np.nanmean(pairs))


def notebook(folder):
    cells = cells_of(folder)
    return [notebook_ac(cells.assign(score=cells["score"].sample(frac=1).to_numpy())) for _ in range(100)]


def sample(folder, sheet):
    cells_of(folder).sample(60).to_excel(sheet)


def kappa(folder, sheet):
    import pandas as pd
    from sklearn.metrics import cohen_kappa_score

    both = pd.read_excel(sheet).merge(cells_of(folder), on=["study", "context", "factor"])
    cohen_kappa_score(both["score_x"] > 0, both["score_y"] > 0)


def pdf_text(place):
    import pymupdf

    files = sorted(Path(place).glob("*.pdf")) or [place]
    return [page.get_text() for file in files for page in pymupdf.open(file)]


def pdf_text_and_models(place, folder=None):
    from transformers import AutoModel

    import predcouncil
    from predcouncil.councils import load_council
    from predcouncil.engines import hub

    pdf_text(place)
    council = predcouncil.status(folder).settings.council if folder else load_council("light")
    for member in council.members:
        AutoModel.from_pretrained(hub.files(member))


def plain_judging(council, labels):
    import pandas as pd
    import yaml
    from transformers import pipeline

    [member] = yaml.safe_load(Path(council).read_text())["members"]
    cases = pd.read_csv(labels).itertuples()
    chats = [[{"role": "user", "content": f"{case.evidence}\nTrue or false? {case.claim}"}] for case in cases]
    pipeline("text-generation", member["model"], dtype="float32")(chats, max_new_tokens=1)


def ridge(features, responses):
    from tests.brain.reference import reference_score

    return reference_score([features], responses, delays=5, components=20)


def plain_sweep(sweep):
    import numpy as np
    import pandas as pd
    import torch
    from transformers import AutoModel, AutoTokenizer

    folder, name = Path(sweep).parent, "openai-community/gpt2"
    words = pd.read_csv(folder / "words.csv")
    tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True)
    tokens, model = tokenizer(list(words["word"]), is_split_into_words=True), AutoModel.from_pretrained(name)
    with torch.no_grad():
        pieces = torch.tensor([tokens["input_ids"]]).split(1024, dim=1)
        states = torch.cat([model(piece, output_hidden_states=True).hidden_states[8][0] for piece in pieces])
    heard = words["onset"].to_numpy()[tokens.word_ids()] // 2 == np.arange(300)[:, None]
    for scan in folder.glob("*.npy"):
        ridge(heard.astype(np.float32) @ states.numpy(), np.load(scan))


def plain_circuit(prose):
    from predcouncil.agents.cerebellum.circuit import initial_weights
    from predcouncil.agents.cerebellum.text import sentences_of, split_corpus
    from predcouncil.schemas.cerebellum import CircuitDesign, Learning
    from tests.cerebellum.reference import plain_training

    corpus = split_corpus({"prose": sentences_of(Path(prose).read_text())}, 3000, None)
    design = CircuitDesign(learning=Learning(epochs=2))
    plain_training(design, initial_weights(design.anatomy, len(corpus.vocabulary), 0), corpus.training, 0)


def load_weights(circuit):
    import numpy as np
    import torch

    return [torch.tensor(each) for each in np.load(circuit).values() if each.dtype == np.float32]


def wave_of(file):
    import soundfile
    import soxr
    import torch

    samples, rate = soundfile.read(file, dtype="float32")
    samples = torch.tensor(soxr.resample(samples, rate, 16_000))
    return (samples - samples.mean()) / samples.std()


def activations(clips):
    import pandas as pd
    from transformers import AutoModel

    model = AutoModel.from_pretrained("facebook/wav2vec2-base-960h").requires_grad_(False)
    files = pd.read_csv(clips).audio
    return [model(wave_of(file)[None], output_hidden_states=True).hidden_states[6] for file in files]


def probits(answers):
    import pandas as pd
    from statsmodels.formula.api import probit

    trials = pd.read_csv(answers).eval("right = 1 * (binarized_answer > 0)")
    for model in trials.columns[-7:]:
        probit(f"right ~ C(individual) + TGT_first_code + nb_stimuli + {model}", trials).fit(disp=False)


def plain_ctc(training):
    import pandas as pd
    import torch
    from transformers import Wav2Vec2Config, Wav2Vec2ForCTC

    from predcouncil.pipelines.training.settings import load_settings

    settings, table = load_settings(training, {}), pd.read_csv(Path(training).with_name("data.csv"))
    waves, labels = list(map(wave_of, table.audio)), torch.tensor(table.text + 1)[:, None]
    model = Wav2Vec2ForCTC(Wav2Vec2Config(**settings.architecture, vocab_size=11))
    optimiser = torch.optim.AdamW(model.parameters(), settings.learning_rate)
    for rows in torch.randint(len(table), (settings.steps, settings.batch_size)):
        batch = torch.nn.utils.rnn.pad_sequence([waves[row] for row in rows], batch_first=True)
        model(batch, labels=labels[rows]).loss.backward()
        optimiser.step()
        optimiser.zero_grad()


def tasks_in_turn(cycles):
    import torch

    from predcouncil.agents.imlepp.data import DataSets
    from predcouncil.agents.imlepp.experiments import necker
    from predcouncil.agents.imlepp.tasks import ExperimentRequest

    done = {}

    def result(task):
        if task.key not in done:
            done[task.key] = task.call(result).perform(torch.device("cpu"))
        return done[task.key]

    plan = necker.plan(ExperimentRequest(necker.NeckerSettings(cycles=cycles), (0, 1), DataSets(None)))
    return [result(task) for tasks in plan.values() for task in tasks]


def own_ray():
    from predcouncil.actors.session import ray_session

    with ray_session():
        pass

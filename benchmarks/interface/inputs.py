"""Makes one input at one size, and prints its path: python -m interface.inputs FOLDER SIZE NAME

PDFs, labelled cases, prose, clips and answers are real, and need PREDCOUNCIL_TEST_DATA. The rest is made up.
"""

import os
import random
import shutil
import sys
import tarfile
from itertools import islice
from pathlib import Path

from interface.cases import COUNTS, PDFS, SIZES, STORED, TABLE

ROOT = Path(__file__).parents[2]
JUDGE = "HuggingFaceTB/SmolLM2-135M-Instruct"


def data(name):
    return Path(os.environ["PREDCOUNCIL_TEST_DATA"], name)


def made_up_table(path, studies, models, density):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    stance = rng.normal(0.3, 0.25, (studies, 1, 6)).repeat(12, axis=2)
    scores = np.clip(stance + rng.normal(0, 0.25, (studies, models, 72)), -1, 1).round(2).reshape(-1, 72)
    columns = [f"{context}-F{factor:02}" for context in ("LO", "GO") for factor in range(1, 37)]
    study, model = np.divmod(np.arange(len(scores)), models)
    names = {"study_name": [f"Study{s}" for s in study], "agent_": [f"model-{m}" for m in model]}
    facts = {"year_": 1985 + study % 40, "type_": np.where(study % 3, "empirical", "review")}
    table = pd.DataFrame(np.where(rng.random(scores.shape) < density, scores, np.nan), columns=columns)
    pd.concat([pd.DataFrame(names | facts), table], axis="columns").to_csv(path, index=False)
    return path


class Inputs:
    """Each method fills an empty folder, and returns the input's name in it."""

    def __init__(self, folder, size):
        self.folder = folder
        self.counts = {unit: counts[SIZES.index(size)] for unit, counts in COUNTS.items()}

    def __getitem__(self, name):
        place, done = self.folder / name, self.folder / f"{name}.done"
        if not done.exists():
            shutil.rmtree(place, ignore_errors=True)
            place.mkdir(parents=True)
            done.write_text(getattr(self, name)(place) or "")
        return place / done.read_text()

    def pdfs(self, place):
        """Past the 17 real ones, each is one of them less a page, so that it counts as another paper."""
        import pymupdf

        real = sorted(data("papers/pdf").glob("*.pdf"))
        for number in range(self.counts[PDFS]):
            copy, which = divmod(number, len(real))
            with pymupdf.open(real[which]) as document:
                if copy:
                    document.delete_page(copy % document.page_count)
                document.save(place / f"{real[which].stem}-{copy}.pdf")

    def pdf(self, place):
        return Path(shutil.copy(min(data("papers/pdf").glob("*.pdf")), place)).name

    def notes(self, place):
        """Markdown papers of 9,000 words, drawn from those of the demo."""
        rng, words = random.Random(0), (ROOT / "examples/demo/papers.yaml").read_text().split()
        words = [word.lower() for word in words if word.isalpha()]
        for number in range(self.counts[STORED]):
            sentences = [" ".join(rng.choices(words, k=20)).capitalize() + "." for _ in range(450)]
            text = "\n\n".join(" ".join(sentences[start : start + 5]) for start in range(0, 450, 5))
            (place / f"note-{number}.md").write_text(f"# Note {number}\n\n## Results\n\n{text}\n")

    def note(self, place):
        return Path(shutil.copy(self["notes"] / "note-0.md", place)).name

    def scored(self, place):
        """The tests' stored map and the notes, each with the answers of one of the map's own papers."""
        import predcouncil
        from predcouncil.store.database import open_store

        with tarfile.open(max(ROOT.glob("tests/store/formats/*.tar.xz"))) as archive:
            archive.extractall(place, filter="data")
        with open_store(place / "map") as store:
            donors = [id_ for (id_,) in store.db.execute("SELECT id FROM studies")]
        studies = predcouncil.read_papers(self["notes"], place / "map", figures=False).studies
        with open_store(place / "map", write=True) as store, store.transaction():
            store.db.executemany(
                """INSERT OR IGNORE INTO results SELECT new.key, value
                   FROM slots AS new JOIN slots AS old USING (role, model, part)
                   JOIN results ON results.key = old.key WHERE new.subject = ? AND old.subject = ?""",
                [(study, donors[number % len(donors)]) for number, study in enumerate(studies)],
            )
        predcouncil.report_map(place / "map", permutations=0)
        return "map"

    def sheet(self, place):
        import pandas as pd

        import predcouncil

        predcouncil.export_review(self["scored"], place / "blank.csv")
        pd.read_csv(place / "blank.csv").assign(score=0.5).to_excel(place / "sheet.xlsx", index=False)
        return "sheet.xlsx"

    def table(self, place):
        return made_up_table(place / "table.csv", self.counts[TABLE], 10, 0.9).name

    def imported(self, place):
        import predcouncil

        predcouncil.import_scores(self["table"], place, permutations=0)

    def judge(self, place):
        (place / "judge.yaml").write_text(f"members: [{{name: judge, model: {JUDGE}}}]")
        return "judge.yaml"

    def labels(self, place):
        import pandas as pd

        cases = pd.read_csv(data("healthver/healthver_dev.csv"))[["claim", "evidence", "label"]]
        cases.sample(self.counts["labelled cases"], random_state=0).to_csv(place / "labels.csv", index=False)
        return "labels.csv"

    def sweep(self, place):
        """Ten minutes of a story, and 5,000 targets of noise for each subject."""
        import runpy

        import numpy as np

        rng, rows = np.random.default_rng(0), ["subject,bold,tr,words"]
        story = runpy.run_path(str(ROOT / "examples/brain/simulate.py"))["story"](rng, 600)
        story.to_csv(place / "words.csv", index=False)
        for subject in range(self.counts["subjects"]):
            np.save(place / f"{subject}.npy", rng.standard_normal((300, 5000), np.float32))
            rows.append(f"s{subject},{subject}.npy,2,words.csv")
        (place / "recordings.csv").write_text("\n".join(rows))
        settings = "models: [{name: openai-community/gpt2, layers: 8}]\ncontrols: []\npermutations: 0"
        (place / "sweep.yaml").write_text(f"recordings: recordings.csv\n{settings}")
        return "sweep.yaml"

    def swept(self, place):
        import predcouncil

        predcouncil.brain_sweep(self["sweep"], place)

    def recording(self, place):
        import numpy as np

        rng, widths = np.random.default_rng(0), (768, self.counts["targets"])
        np.savez(place / "arrays.npz", *(rng.standard_normal((600, width), np.float32) for width in widths))
        return "arrays.npz"

    def prose(self, place):
        from predcouncil.files.corpus import find_books, read_book, sentences

        lines = (line for book in find_books([data("novels")]) for line in sentences(read_book(book)))
        (place / "prose.txt").write_text("\n\n".join(islice(lines, self.counts["sentences"])))
        return "prose.txt"

    def circuit(self, place):
        import predcouncil

        return predcouncil.cerebellum(self["prose"], place, epochs=1).results.runs[0].checkpoint

    def clips(self, place):
        """Two takes of each digit from two speakers come first, which is the least that has triplets."""
        rows = [(*file.stem.split("_"), file) for file in data("spoken-digits/recordings").glob("*.wav")]
        rows.sort(key=lambda row: (int(row[2]) // 2, row[1], row[0], row[2]))
        lines = [f"{digit},{speaker},{file}" for digit, speaker, _, file in rows[: self.counts["clips"]]]
        (place / "clips.csv").write_text("\n".join(["label,speaker,audio", *lines]))
        return "clips.csv"

    def answers(self, place):
        import pandas as pd

        trials = pd.read_csv(data("perceptimatic-human/humans_and_models.csv.gz"))
        drawn = trials.sample(self.counts["trials"], replace=True, random_state=0)
        drawn.to_csv(place / "answers.csv", index=False)
        return "answers.csv"

    def training(self, place):
        """Each digit is its own one phone."""
        files = sorted(data("spoken-digits/recordings").glob("*.wav"))
        (place / "data.csv").write_text("\n".join(["audio,text", *(f"{f},{f.name[0]}" for f in files)]))
        settings = f"preset: ctc-small\ndata: data.csv\nwarmup_steps: 2\nsteps: {self.counts['steps']}"
        (place / "training.yaml").write_text(settings)
        return "training.yaml"


if __name__ == "__main__":
    print(Inputs(Path(sys.argv[1]), sys.argv[2])[sys.argv[3]])

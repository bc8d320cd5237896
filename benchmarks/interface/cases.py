"""What interfaces.py times. A baseline is in baselines.py.

A {name} is an input from inputs.py, and {count} is the size's number.
"""

from dataclasses import dataclass

SIZES = ("small", "usual", "large")
# How much of each input there is, at each size.
COUNTS = {
    "PDFs": (2, 17, 170),
    "papers stored": (3, 50, 500),
    "studies × 10 models": (5, 30, 300),
    "labelled cases": (12, 100, 1000),
    "subjects": (2, 10, 100),
    "targets": (100, 10_000, 100_000),
    "sentences": (2000, 15_000, 150_000),
    "clips": (40, 60, 600),
    "trials": (1700, 17_000, 170_000),
    "steps": (5, 40, 400),
    "cycles": (200, 2000, 20_000),
}


@dataclass(frozen=True)
class Case:
    name: str
    unit: str | None
    command: str | None
    function: str | None
    baseline: str
    baseline_is: str
    # It starts Ray, loads a model, or takes minutes.
    costly: bool = False

    def count(self, size: str) -> int:
        return COUNTS[self.unit][SIZES.index(size)] if self.unit else 1

    @property
    def sizes(self) -> dict[str, str]:
        if self.unit is None:
            return {"usual": "–"}
        return {size: f"{self.count(size):,} {self.unit}" for size in SIZES}


PDFS, STORED, TABLE = "PDFs", "papers stored", "studies × 10 models"
NOTEBOOK = "notebook({scored})", "pandas, AC alone with 100 shuffles"
LOADING = "pdf_text_and_models({pdfs})", "PyMuPDF's text and loading the judges, with no scoring"
HEARING = "activations({clips})", "transformers on each clip, with no analysis"

# fmt: off
CASES = [
    Case("help", None, "--help", None, "bare_typer()", "Typer with one empty command"),
    Case("doctor", None, "doctor --council light", "doctor('light')", "cache_scan()", "the hub's cache scan"),
    Case("status", STORED, "status {scored}", "status({scored})", "row_count({scored})", "one SQL count"),
    Case("explain", STORED, "explain {scored} null-results 6", "explain({scored}, 'null-results', 6)",
         "look_up({scored})", "pandas on scores.csv"),
    Case("explain-imported", TABLE, "explain {imported} Study1 6", "explain({imported}, 'Study1', 6)",
         "look_up({imported})", "pandas on scores.csv"),
    Case("report", STORED, "report {scored}", "report_map({scored})", *NOTEBOOK),
    Case("map-again", STORED, "map {notes} --out {scored}", "map_papers({notes}, {scored})", *NOTEBOOK),
    Case("add-known", STORED, "add {note} --out {scored}", "add_papers({note}, {scored})", *NOTEBOOK),
    Case("remove", STORED, "remove {scored} null-results", "remove({scored}, 'null-results')", *NOTEBOOK),
    Case("import", TABLE, "import {table} --out {out}", "import_scores({table}, {out})",
         "notebook({imported})", NOTEBOOK[1]),
    Case("load-map", TABLE, None, "load_map({imported}).claims",
         "look_up({imported})", "pandas on scores.csv"),
    Case("load-sweep", "subjects", None, "load_sweep({swept})",
         "sweep_tables({swept})", "pandas on its tables", costly=True),
    Case("review-export", STORED, "review export {scored} {xlsx}", "export_review({scored}, {xlsx})",
         "sample({scored}, {xlsx})", "a pandas sample as xlsx"),
    Case("review-import", STORED, "review import {scored} {sheet}", "import_review({scored}, {sheet})",
         "kappa({scored}, {sheet})", "pandas and scikit-learn's kappa"),
    Case("read", PDFS, "read {pdfs} --out {out} --no-figures", "read_papers({pdfs}, {out}, figures=False)",
         "pdf_text({pdfs})", "PyMuPDF's plain text", costly=True),
    Case("map", PDFS, "map {pdfs} --out {out} --council light --no-figures",
         "map_papers({pdfs}, {out}, council='light', figures=False)", *LOADING, costly=True),
    Case("add", STORED, "add {pdf} --out {scored}", "add_papers({pdf}, {scored})",
         "pdf_text_and_models({pdf}, {scored})", LOADING[1], costly=True),
    Case("calibrate", "labelled cases", "calibrate --out {out} --council {judge} --labels {labels}",
         "calibrate({out}, council={judge}, labels={labels})",
         "plain_judging({judge}, {labels})", "a transformers pipeline, one question a case", costly=True),
    Case("brain", "subjects", "brain {sweep} --out {out}", "brain_sweep({sweep}, {out})",
         "plain_sweep({sweep})", "GPT-2 and scikit-learn, with no report or tests", costly=True),
    Case("brain-score", "targets", None, "brain_score(*arrays({recording}), delays=5)",
         "ridge(*arrays({recording}))", "scikit-learn", costly=True),
    Case("cerebellum", "sentences", "cerebellum {prose} --out {out} --epochs 2",
         "cerebellum({prose}, {out}, epochs=2)",
         "plain_circuit({prose})", "plain PyTorch's training, with no tests or probes", costly=True),
    Case("next-words", None, "next-words {circuit} she said", "next_words({circuit}, 'she said')",
         "load_weights({circuit})", "loading the weights into torch", costly=True),
    Case("speech-abx", "clips", "speech abx {clips} --out {out} --layer 6 --no-controls",
         "speech_abx({clips}, {out}, layers=[6], controls=False)", *HEARING, costly=True),
    Case("speech-probe", "clips", "speech probe {clips} --out {out} --layer 6 --no-controls",
         "speech_probe({clips}, {out}, layers=[6], controls=False)", *HEARING, costly=True),
    Case("speech-link", "trials", "speech link {answers} --out {out}", "speech_link({answers}, {out})",
         "probits({answers})", "statsmodels' probit for each model"),
    Case("train", "steps", "train {training} --out {out}", "train({training}, {out})",
         "plain_ctc({training})", "a transformers loop, with no checkpoints or evaluation", costly=True),
    Case("imlepp", "cycles", "imlepp necker --out {out} --seeds 2 --set cycles={count}",
         "imlepp('necker', {out}, seeds=2, settings=dict(cycles={count}))",
         "tasks_in_turn({count})", "the same tasks in one process, with no store or report", costly=True),
    Case("node", None, "node", None, "own_ray()", "a job's own Ray, with no job server", costly=True),
]
# fmt: on

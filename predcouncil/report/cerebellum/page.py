"""The report page that compares each of the circuits' metrics with the paper's."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import get_args

from predcouncil.analysis.cerebellum import by_variant, quartiles, top5_of
from predcouncil.report.cerebellum import paper, plots
from predcouncil.report.cerebellum.findings import probed
from predcouncil.report.sheet import Plot, ReportPage, Section, render_sheet
from predcouncil.report.tables import Format, Table
from predcouncil.schemas.cerebellum import CircuitResults, HeldOut, Kernel, Quartiles

_METRICS = {
    "top5": "top-5",
    "top5_blocked": "top-5, feedback blocked",
    "top5_books": "top-5, held-out books",
    "top5_treebank": "top-5, treebank",
    "top5_all_modules": "any of the modules",
    **{role: f"{role} probe" for role in paper.ROLES},
}
_LAYERS = ("input cells", "Purkinje cells", "output cells", "teaching signal")
_BASELINES = ("feedback blocked", "untrained circuit", "position only", "word only")
_TESTS = {"sentences": "held-out sentences", "books": "held-out books", "treebank": "treebank"}
_SPREAD: dict[str, Format] = dict.fromkeys(("median", "lower quartile", "upper quartile"), "percent")


def render_circuits(results: CircuitResults, findings: Sequence[str]) -> str:
    corpus = results.corpus
    sections = [_prediction, _word_classes, _syntax, _dynamics, _weights] if results.runs else []
    sheet = ReportPage(
        kind="Cerebellar language circuit",
        title="Word prediction and syntax",
        subtitle=f"After Ohmae and Ohmae (2024). {corpus.training_sentences:,} training sentences,"
        f" {corpus.held_out_sentences:,} held out, and a vocabulary of {corpus.vocabulary:,} words.",
        findings=findings,
        sections=[section for make in sections if (section := make(results)).parts],
        cautions=[*results.cautions, *(f"Failed: {each}." for each in results.failures)],
        settings=results.model_dump_json(
            indent=2,
            include={"settings": True, "corpus": True, "runs": {"__all__": {"variant", "seed", "design"}}},
        ),
    )
    return render_sheet(sheet)


def _spread(metric: Quartiles | None) -> list[float | None]:
    return [metric.median, metric.lower, metric.upper] if metric else [None] * 3


def _prediction(results: CircuitResults) -> Section:
    summary, counted = results.summary, results.controls.scores if results.controls else {}
    series = {
        "held-out sentences": [each["top5"] for each in summary.values()]
        + [quartiles([top5_of(each)]) for each in counted.values()],
        "feedback blocked": [each["top5_blocked"] for each in summary.values()],
    }
    theirs = [paper.HEADLINES.get(name, {}).get("top5") for name in summary]
    theirs += [paper.BASELINES.get(name) for name in counted]
    rows = [
        [variant, _METRICS[name], *_spread(metric), paper.HEADLINES.get(variant, {}).get(name), metric.seeds]
        for variant, metrics in summary.items()
        for name, metric in metrics.items()
        if metric
    ]
    held = results.corpus.held_out_books
    return Section(
        "Prediction",
        [
            "A prediction is right when the next word is among the five most active output cells, or is the"
            " word predicted by one of the five best modules. As in the paper, unknown words"
            f" ({results.corpus.unknown:.1%} of those held out) and sentence ends are not targets. The test"
            " is a random tenth of the sentences, so it comes from the same books as the training data."
            + f" These books were held out whole: {', '.join(held)}."
            * bool(held),
            "Every variant is also tested with its feedback blocked after training. The no-feedback variant"
            " is trained without feedback. In no-bptt an error changes only the synapses that were active"
            " at its own word. The n-grams are interpolated Kneser-Ney, counted in the same training"
            " sentences.",
            plots.bars("Top-5 accuracy", [*summary, *counted], series, "top-5", marks={"the paper": theirs}),
            Table(
                "Beside the paper",
                {"variant": "text", "metric": "text", **_SPREAD, "the paper": "percent", "seeds": "count"},
                rows,
                "The paper's values are from another corpus and its own test sentences.",
            ),
        ],
    )


def _class_rows(results: CircuitResults) -> Iterator[list[object]]:
    counted = results.controls.scores if results.controls else {}
    for test, classes in results.runs[0].scores.items():
        for kind, score in classes.items():
            for variant, runs in by_variant(results.runs).items():
                intact = quartiles(top5_of(run.scores, test, kind) for run in runs)
                blocked = quartiles(top5_of(run.blocked_scores, test, kind) for run in runs)
                theirs = [
                    each.get(variant, {}).get(kind)
                    for each in (paper.WORD_CLASSES, paper.BLOCKED_WORD_CLASSES)
                ]
                metrics = [*_spread(intact), theirs[0], blocked and blocked.median, theirs[1]]
                yield [_TESTS[test], kind, variant, score.targets, *metrics]
            for name, scores in counted.items():
                yield [_TESTS[test], kind, name, score.targets, top5_of(scores, test, kind), *[None] * 5]


def _word_classes(results: CircuitResults) -> Section:
    (variant, runs), *_ = by_variant(results.runs).items()
    kinds = [kind for kind in runs[0].scores["sentences"] if kind != "all"]
    series = {
        variant: [quartiles(top5_of(run.scores, kind=kind) for run in runs) for kind in kinds],
        "feedback blocked": [
            quartiles(top5_of(run.blocked_scores, kind=kind) for run in runs) for kind in kinds
        ],
    }
    if results.controls:
        series["trigram"] = [
            quartiles([top5_of(results.controls.scores["trigram"], kind=kind)]) for kind in kinds
        ]
    theirs = {"the paper": [paper.WORD_CLASSES.get(variant, {}).get(kind) for kind in kinds]}
    columns: dict[str, Format] = {
        "test": "text",
        "class": "text",
        "model": "text",
        "targets": "count",
        **_SPREAD,
    }
    columns |= dict.fromkeys(("the paper", "blocked", "the paper, blocked"), "percent")
    return Section(
        "Word classes",
        [
            "In the corpus a word's class comes from a list of common English words that each have one"
            " class, as labelled by a language model, so rarer words are left out. In a treebank it is the"
            " treebank's own tag. A determiner may stand before a noun, as in “read the book”.",
            plots.bars("Top-5 by word class, in held-out sentences", kinds, series, "top-5", marks=theirs),
            Table("Top-5 by test and word class", columns, list(_class_rows(results))),
        ],
    )


def _syntax(results: CircuitResults) -> Section:
    variants, layers = by_variant(results.runs), (*_LAYERS, *_BASELINES)
    (variant, runs), *_ = variants.items()
    sources = list(runs[0].probes)

    def plot(source: str) -> Plot:
        metrics = [probed(runs, results.controls, layer, source) for layer in layers]
        series = {role: [each[index] for each in metrics] for index, role in enumerate(paper.ROLES)}
        count = f"{results.controls.probed[source]:,} sentences. " if results.controls else ""
        caption = f"{count}RBF probes of {variant}, with sentences and words held out. Chance is 50%."
        return plots.bars(f"Roles in {source} sentences", layers, series, "balanced accuracy", caption)

    rows = [
        [source, name, held_out, kernel, layer]
        + [each and each.median for each in probed(seeds, results.controls, layer, source, kernel, held_out)]
        for source, (name, seeds), held_out, kernel, layer in product(
            sources, variants.items(), get_args(HeldOut), get_args(Kernel), layers
        )
    ]
    columns: dict[str, Format] = dict.fromkeys(("sentences", "variant", "held out", "SVM", "layer"), "text")
    columns |= dict.fromkeys(paper.ROLES, "percent")
    parts: list[str | Plot | Table] = [
        "A support vector machine tells one role from the rest in a layer's first 32 principal components. A"
        " role covers a whole phrase: “the” is a subject in “the man left”. The probe is fitted on half of"
        " the sentences and tested on the others. Where words are held out too, each test word, “the” and"
        " “he” included, is judged by a probe that never saw it, so a word's identity is then no help.",
        "Roles follow position, and any recurrent network carries a trace of earlier words. The effect of"
        " training is therefore how far the Purkinje cells beat position alone and the untrained circuit."
        " Generated sentences are labelled by construction; a treebank is the harder test.",
        *map(plot, sources),
        Table("Every probe", columns, rows, "Medians over seeds."),
    ]
    return Section("Syntax", parts if sources else [])


def _dynamics(results: CircuitResults) -> Section:
    run = results.runs[0]
    text = f"The Purkinje cells of {run.variant}, seed {run.seed}, in their first two principal components."
    return Section("Trajectories", [text, *plots.trajectories(run.trajectories)] if run.trajectories else [])


def _weights(results: CircuitResults) -> Section:
    return Section(
        "Weights",
        [
            "Each variant's first seed. A synapse counts as silent if its absolute weight is at most 1% of"
            " the root-mean-square weight of its kind. The paper finds a peak of silent excitatory synapses"
            " when input signs are restricted.",
            *(plots.histograms(runs[0]) for runs in by_variant(results.runs).values()),
        ],
    )

"""The tables of a map's report."""

from predcouncil.report.tables import Fields, Format, Row, Table, failure_table, record_table
from predcouncil.schemas.calibration import Skill
from predcouncil.schemas.literature import Literature
from predcouncil.schemas.metrics import Metrics
from predcouncil.schemas.summary import Headline

_CONSISTENCIES: Fields = {
    "AC": ("ac", "fixed"),
    "LC": ("lc", "fixed"),
    "LAC": ("lac", "fixed"),
    "LAC literature": ("lac_lit", "fixed"),
    "LAC agent": ("lac_agent", "fixed"),
}


def map_tables(literature: Literature, metrics: Metrics) -> dict[str, Table]:
    return {
        "means": _means(metrics),
        "shifts": _shifts(metrics),
        "temperature": _temperature(metrics),
        "temperature-tests": _temperature_tests(metrics),
        "temperature-by-member": _temperature_by_member(metrics),
        "years": _years(metrics),
        "agreement": _agreement(metrics),
        "shuffles": _shuffles(metrics),
        "parts": _parts(metrics),
        "members": _members(metrics),
        "exam": _exam(literature, metrics),
        "variants": _variants(metrics),
        "council": _council(literature),
        "glossary": _glossary(literature),
        "failures": failure_table("Failures", literature.failures),
    }


def _interval(heading: str, format_: Format) -> dict[str, tuple[str, Format]]:
    return {heading: ("value", format_), "95% from": ("low", format_), "95% to": ("high", format_)}


def _means(metrics: Metrics) -> Table:
    return record_table(
        "Mean support",
        ["Context", "Hypothesis"],
        _interval("Mean", "signed") | {"Studies": ("n", "count")},
        [((context, id_), mean) for context, means in metrics.means.items() for id_, mean in means.items()],
        "The mean over studies of each study's council mean. Each interval is wide enough to contain both"
        " the bootstrap interval and Student's t interval.",
    )


def _shifts(metrics: Metrics) -> Table:
    return record_table(
        "Change between contexts",
        ["Contexts", "Hypothesis", "Test"],
        _interval("Change", "signed") | {"p": ("p", "p"), "Observations": ("n", "count")},
        [
            ((f"{contrast.first} to {contrast.second}", hypothesis, name), test)
            for contrast in metrics.contrasts
            for hypothesis, shift in contrast.shifts.items()
            for name, test in (
                ("Mixed effects", shift.mixed),
                ("Paired t over studies", shift.by_study),
                ("Paired t over studies and members", shift.by_pair),
            )
        ],
        "On the factors that apply to both contexts. The last test takes several readings of one study as"
        " independent, so it overstates the evidence. These p-values are not adjusted; those in the findings"
        " are, by Holm's method over the hypotheses and the pairs of contexts.",
    )


def _temperature(metrics: Metrics) -> Table:
    rows: list[Row] = [(("All", context), one) for context, one in metrics.dispersion.items()]
    if metrics.distances.outliers:
        rows += [(("Without outliers", id_), one) for id_, one in metrics.dispersion_without_outliers.items()]
    fields: Fields = {
        "Placed": ("placed", "count"),
        "Temperature": ("temperature", "small"),
        "One study dropped, from": ("low", "small"),
        "One study dropped, to": ("high", "small"),
        "Mean of single members": ("member_mean", "small"),
        "Its SEM": ("member_sem", "small"),
    }
    note = (
        "The volume of the smallest ellipsoid that contains the placed studies, divided by their number. A"
        " study is placed if it has a score on every hypothesis."
    )
    return record_table("Temperature", ["Studies", "Context"], fields, rows, note)


def _temperature_tests(metrics: Metrics) -> Table:
    rows: list[Row] = []
    for contrast in metrics.contrasts:
        contexts = f"{contrast.first}, {contrast.second}"
        rows.append((("All", contexts), contrast.temperature))
        if contrast.temperature_without_outliers.n < contrast.temperature.n:
            rows.append((("Without outliers", contexts), contrast.temperature_without_outliers))
    fields: Fields = {
        "Placed in both": ("n", "count"),
        "First": ("first", "small"),
        "Second": ("second", "small"),
        "Ratio": ("ratio", "small"),
        "p": ("p", "p"),
        "Swaps": ("swaps", "count"),
    }
    note = (
        "Both contexts are measured on the same studies and factors. The test swaps the two contexts within"
        " studies."
    )
    return record_table("Temperature between contexts", ["Studies", "Contexts"], fields, rows, note)


def _temperature_by_member(metrics: Metrics) -> Table:
    sets = {"": metrics.dispersion}
    if metrics.distances.outliers:
        sets[" without outliers"] = metrics.dispersion_without_outliers
    columns = {f"{id_}{suffix}": one for suffix, clouds in sets.items() for id_, one in clouds.items()}
    rows = [(name, *(one.by_member[name] for one in columns.values())) for name in metrics.selection.members]
    return Table(
        "Temperature by member",
        {"Member": "text", **dict.fromkeys(columns, "small")},
        rows,
        "The temperature from each member's scores alone. Members differ in how many studies they score on"
        " every hypothesis.",
        ["The member scored too few studies on every hypothesis, or their positions enclose no volume."]
        * any(None in row for row in rows),
    )


def _years(metrics: Metrics) -> Table:
    hypotheses = next(iter(metrics.means.values()))
    fields: dict[str, tuple[str, Format]] = {"Placed": ("placed", "count")}
    fields |= {"Temperature": ("temperature", "small")}
    fields |= {f"Mean {id_}": (f"means.{id_}", "signed") for id_ in hypotheses}
    rows = [
        ((str(year), context), cloud)
        for year, clouds in reversed(metrics.by_year.items())
        for context, cloud in clouds.items()
    ]
    return record_table(
        "The map by year", ["Up to", "Context"], fields, rows, "Undated studies are left out."
    )


def _agreement(metrics: Metrics) -> Table:
    rows: list[Row] = [(["Krippendorff's alpha"], metrics.agreement.alpha)]
    rows += [([heading], metrics.intervals[name]) for heading, (name, _) in _CONSISTENCIES.items()]
    return record_table(
        "Agreement and consistency",
        ["Metric"],
        _interval("Value", "fixed") | {"Studies": ("n", "count")},
        rows,
        "Alpha is 1 at perfect agreement and 0 at chance. The others are mean-square differences: AC"
        " between members, LC between studies, and LAC between one member's reading of a study and the"
        " rest. Lower is more consistent, but a council whose scores stay near 0 also lowers them.",
    )


def _shuffles(metrics: Metrics) -> Table:
    names = {
        "study": "Studies, within each member",
        "hypothesis": "Factors, within each row",
        "full": "All cells",
    }
    fields: Fields = {
        "Mean AC": ("mean", "fixed"),
        "SD": ("sd", "fixed"),
        "p": ("p", "p"),
        "Shuffles": ("permutations", "count"),
    }
    return record_table(
        "AC by chance",
        ["Shuffled"],
        fields,
        [([names[name]], test) for name, test in reversed(metrics.shuffles.items())],
        "Only shuffling the studies tests whether members agree about papers. The other shuffles can lower"
        " AC, since a mean of unrelated scores varies little.",
    )


def _parts(metrics: Metrics) -> Table:
    return record_table(
        "Consistency by context and hypothesis",
        ["Context", "Hypothesis"],
        {"Alpha": ("alpha", "fixed"), **_CONSISTENCIES},
        [((part.context or "All", part.hypothesis or "All"), part) for part in metrics.parts],
    )


def _members(metrics: Metrics) -> Table:
    fields: Fields = {
        "Studies scored": ("studies", "count"),
        "Cells scored": ("scored", "count"),
        "Coverage": ("coverage", "percent"),
        "Failed cells": ("failed", "count"),
        "Mean absolute score": ("strength", "fixed"),
    }
    joined = {name: f"with {first}" for name, first in metrics.selection.repeats.items()}
    rows = [
        ((name, joined.get(name, "yes" if one.counted else "left out")), one)
        for name, one in metrics.members.items()
    ]
    return record_table("Coverage by member", ["Member", "Counted"], fields, rows)


def _exam(literature: Literature, metrics: Metrics) -> Table:
    def row(name: str, skill: Skill) -> tuple[object, ...]:
        low, high = skill.intervals.get("auc_sign", (None, None))
        passed = "yes" if skill.passed else "no"
        return name, passed, skill.auc_sign, low, high, skill.auc_addressed, skill.macro_f1, skill.cases

    mark = literature.exam and literature.exam.council.pass_mark
    needs = f", and its macro F1 reaches {mark}" if mark else ""
    headings = ["Sign AUC", "95% from", "95% to", "Addressed AUC", "Macro F1"]
    return Table(
        "The exam",
        {"Member": "text", "Passed": "text", **dict.fromkeys(headings, "fixed"), "Cases": "count"},
        [row(name, member.exam) for name, member in metrics.members.items() if member.exam],
        "A member passes if the interval of its sign AUC, which tells support from contradiction, lies above"
        f" 0.5{needs}. The cases are from {literature.exam and literature.exam.labels}.",
    )


def _variants(metrics: Metrics) -> Table:
    maps: dict[str, Headline] = {f"Without {name}": one for name, one in metrics.without_member.items()}
    if metrics.with_all_members:
        maps["Including the left-out members"] = metrics.with_all_members
    if metrics.empirical.studies:
        maps[f"Empirical studies only ({len(metrics.empirical.studies):,})"] = metrics.empirical
    fields = dict(list(_CONSISTENCIES.items())[:3])
    fields |= {f"Temperature {id_}": (f"temperature.{id_}", "small") for id_ in metrics.temperature}
    fields |= {"Mean move": ("mean_move", "fixed"), "Largest move": ("largest_move", "fixed")}
    return record_table(
        "Other councils and subsets",
        ["Map"],
        fields,
        [([name], one) for name, one in ({"As reported": metrics} | maps if maps else {}).items()],
        "A move is the root-mean-square change in a study's coordinates, on the scale of the scores.",
    )


def _council(literature: Literature) -> Table:
    council, rows = literature.settings.council, []
    if council:
        roles = [(member.name, f"member, {member.protocol}", member) for member in council.members]
        helpers = [("", "retrieves passages", council.retriever)] * council.retrieves
        if council.vision and literature.settings.figures:
            helpers.append(("", "describes figures", council.vision))
        rows = [
            (*who, one.model, one.revision or "not recorded", f"{one.engine}, {one.precision}", one.note)
            for *who, one in [*roles, *helpers]
        ]
    return Table(
        "Models", dict.fromkeys(["Name", "Role", "Model", "Revision", "Engine", "Note"], "text"), rows
    )


def _glossary(literature: Literature) -> Table:
    glossary = literature.settings.glossary
    return Table(
        "Factors",
        dict.fromkeys(["Factor", "Name", "Hypothesis", "Contexts", "Claim", "Opposite"], "text"),
        [
            (one.code, one.name, one.hypothesis, ", ".join(glossary.scope(one)), one.claim, one.opposite)
            for one in glossary.factors
        ],
    )

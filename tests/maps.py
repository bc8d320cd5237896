"""Made-up maps for the analysis and report tests."""

import numpy as np
import pandas as pd

from predcouncil.analysis.literature.scores import GENERAL, NOT_ADDRESSED, SPECIFIC, Scores, in_scope
from predcouncil.schemas.answer import Answer, Cell, Evidence
from predcouncil.schemas.calibration import Calibration, Skill
from predcouncil.schemas.council import Council, Member
from predcouncil.schemas.glossary import Context, Factor, Glossary, Hypothesis
from predcouncil.schemas.literature import METHOD, MapSettings, Study
from predcouncil.store.database import open_store
from predcouncil.store.studies import SCORE, WHOLE_PAPER, save_study


def glossary_of(hypotheses, contexts, factors_each=2):
    return Glossary(
        name="made-up",
        contexts=[Context(id=f"C{c}", name=f"setting {c}") for c in range(contexts)],
        hypotheses=[Hypothesis(id=f"H{h}", name=f"Idea {h}") for h in range(hypotheses)],
        factors=[
            Factor(
                number=f + 1,
                name=f"Factor {f}",
                hypothesis=f"H{f % hypotheses}",
                claim="Yes.",
                opposite="No.",
            )
            for f in range(hypotheses * factors_each)
        ],
    )


def scores_of(glossary, values, general=()):
    """`values` is (study, model, context, factor). The studies in `general` are about no context."""
    values = np.where(in_scope(glossary), values, np.nan)
    states = np.where(np.isnan(values), NOT_ADDRESSED, SPECIFIC) * in_scope(glossary)
    states[list(general)] = np.where(states[list(general)] == SPECIFIC, GENERAL, states[list(general)])
    studies = [
        Study(id=f"s{s:02}", year=2000 + s % 20, type=("empirical", "review")[s % 2])
        for s in range(len(values))
    ]
    models = tuple(f"m{m}" for m in range(values.shape[1]))
    return Scores(glossary, tuple(studies), models, values, states.astype(np.int8))


def random_scores(glossary, studies, models, *, density=0.7, signal=0.4, seed=0, general=()):
    """Members who see each study's own stance, of SD `signal`, through noise."""
    rng = np.random.default_rng(seed)
    shape = (studies, models, len(glossary.context_ids), len(glossary.factors))
    hypothesis = [glossary.hypothesis_ids.index(factor.hypothesis) for factor in glossary.factors]
    stance = rng.normal(0.2, signal, (studies, 1, shape[2], len(glossary.hypotheses)))[..., hypothesis]
    values = np.clip(stance + rng.normal(0, 0.2, shape), -1, 1).round(3)
    return scores_of(glossary, np.where(rng.random(shape) < density, values, np.nan), general)


def exam_of(**passed):
    def skill(passes):
        figures = dict.fromkeys(["macro_f1", "auc_addressed", "calibration_error", "order_sensitivity"], 0.5)
        low = 0.7 if passes else 0.4
        return Skill(cases=60, auc_sign=low + 0.1, intervals={"auc_sign": (low, low + 0.2)}, **figures)

    members = {name: skill(passes) for name, passes in passed.items()}
    return Calibration(labels="a model-labelled exam", members=members, council=skill(True))


def quote_of(study, factor):
    return Evidence(
        passage=factor, section="Results", page=factor + 1, quote=f"{study} speaks of factor {factor}."
    )


def write_map(
    folder, scores, *, exam=None, council=None, papers=None, evidence=quote_of, reasoning="", **settings
):
    """A folder as a council would leave it."""
    glossary = scores.glossary
    council = council or Council(members=[Member(name=name, model=f"org/{name}") for name in scores.models])
    with open_store(folder, create=True) as store, store.transaction():
        store.set_record(
            "settings", MapSettings(glossary=glossary, council=council, method=METHOD, **settings)
        )
        if exam:
            store.set_record("exam", exam)
        for s, study in enumerate(scores.studies):
            save_study(store, study, (papers or {}).get(study.id))
            store.set_slots(study.id, SCORE, {(name, WHOLE_PAPER): f"{s}/{name}" for name in scores.models})
            for m, name in enumerate(scores.models):
                cells = []
                for c, f in np.argwhere(in_scope(glossary)):
                    number, score = glossary.factors[f].number, scores.values[s, m, c, f]
                    found = {} if pd.isna(score) else {"score": score, "evidence": evidence(study.id, number)}
                    general = scores.states[s, m, c, f] == GENERAL
                    cells.append(
                        Cell(context=glossary.context_ids[c], factor=number, general=general, **found)
                    )
                store.save(f"{s}/{name}", Answer(cells=cells, reasoning=reasoning))
    return folder

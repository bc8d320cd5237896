"""What `calibrate` and `review import` print."""

from predcouncil.cli.output import finish, number, say, table, verdict
from predcouncil.schemas.calibration import Calibration, Skill
from predcouncil.schemas.review import Review

_FIGURES = {
    "macro_f1": "macro F1",
    "auc_sign": "AUC, sign",
    "auc_addressed": "AUC, addressed",
    "calibration_error": "calibration error",
    "order_sensitivity": "order sensitivity",
}


def calibration(result: Calibration) -> None:
    say(f"{result.council.cases} cases from {result.labels}, with 95% intervals.")
    judges = [*result.members.items(), ("council", result.council)]
    table(
        ("", *_FIGURES.values()),
        [(name, *(_figure(skill, each) for each in _FIGURES)) for name, skill in judges],
    )
    for name, skill in result.members.items():
        if not skill.passed:
            say(f"These cases do not show that {name} tells support from refutation.", "yellow")


def review(result: Review) -> None:
    rows = {
        "expert and council mean": result.expert_council,
        "expert and single members": result.expert_members,
        "members with each other": result.council_council,
        **{f"expert and {name}": each for name, each in result.by_member.items()},
    }
    table(
        ("", "pairs", "same verdict", "kappa", "both scored", "MSD"),
        [
            (
                name,
                each.pairs,
                number(each.same_verdict, ".0%"),
                number(each.kappa, ".2f"),
                each.scored_pairs,
                number(each.msd),
            )
            for name, each in rows.items()
        ],
    )
    for each in result.disagreements:
        say(f"\n{each.study}, {each.context}, factor {each.factor}: {each.claim}", "bold")
        say(f"  expert {verdict(each.expert)}, council {verdict(each.council)}")
        if each.quote:
            say(f"  “{each.quote}”" + (f" (page {each.page})" if each.page else ""))
    finish(result.failures)


def _figure(skill: Skill, name: str) -> str:
    interval = "\n{:.2f}–{:.2f}".format(*skill.intervals[name]) if name in skill.intervals else ""
    return number(getattr(skill, name)) + interval

"""The version of the scoring method, and what becomes of a map that an earlier one scored."""

from predcouncil.agents.scorer import deliberate, prompts, rate, retrieval
from predcouncil.councils import load_council
from predcouncil.files.owned import file_digest
from predcouncil.ontology import load_glossary
from predcouncil.schemas.council import Council, Member, head_file
from predcouncil.schemas.glossary import Glossary
from predcouncil.schemas.literature import METHOD, MapSettings
from predcouncil.schemas.record import digest
from predcouncil.store.database import Store
from predcouncil.store.studies import SCORE, load_studies

_WHY = (
    "it judged single sentences, and often took a hypothesis that a paper rejects for its finding. "
    "Members now read whole passages, and a deliberate member's citations are checked"
)
# The digest of hpc-36 as it was worded for the first method.
_FIRST_HPC_36 = "6f2b6ad8a57af92b880dcf4666455fb6"
_DESCRIPTIONS = {
    "rate": (prompts.PROMPTS, retrieval.RULES + rate.RULES),
    "deliberate": (deliberate.PROMPTS, deliberate.RULES),
}


def methods(council: Council) -> tuple[dict[str, str], tuple[str, ...]]:
    """The prompts and rules of the protocols that a council uses."""
    used = dict.fromkeys(member.protocol for member in council.members)
    texts = {f"{name}: {part}": text for name in used for part, text in _DESCRIPTIONS[name][0].items()}
    return texts, tuple(f"Under {name}: {rule}" for name in used for rule in _DESCRIPTIONS[name][1])


def member_key(member: Member) -> str:
    return digest(member.identity, member.head and file_digest(head_file(member.head)), METHOD)


def is_outdated(settings: MapSettings | None) -> bool:
    return settings is not None and settings.scored_by_earlier_method


def current_council(settings: MapSettings) -> Council | None:
    """The map's council. The first `light` had members that can no longer judge, and gives way to today's."""
    council = settings.council
    was_light = council and is_outdated(settings) and council.name == "light" and council.first_pass
    return load_council("light") if was_light else council


def current_glossary(settings: MapSettings) -> Glossary:
    """The map's glossary. An unedited hpc-36 moves to today's wording when all is rescored anyway."""
    was_shipped = is_outdated(settings) and digest(settings.glossary) == _FIRST_HPC_36
    return load_glossary() if was_shipped else settings.glossary


def set_scores_aside(store: Store) -> None:
    """No report may show cells of two methods. The old answers stay in the database, unused."""
    for study in load_studies(store):
        store.set_slots(study, SCORE, {})


def rescoring_notice(council: Council) -> str:
    names = ", ".join(member.name for member in council.members)
    return f"Every paper will be scored again, by {names}. This map was made by an earlier method: {_WHY}."

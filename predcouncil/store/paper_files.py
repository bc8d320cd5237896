"""The files that show a paper as the council read it."""

from pathlib import Path

from predcouncil.files.markdown import to_markdown
from predcouncil.schemas.literature import Study
from predcouncil.schemas.paper import Paper
from predcouncil.store.database import Store
from predcouncil.store.studies import holds_paper, load_paper, paper_file, paper_folder, save_study

MARKDOWN = "paper.md"


def crops_of(store: Store, study: str, paper: Paper) -> dict[str, Path]:
    folder = paper_folder(store, study)
    names = [figure.image for figure in paper.figures if figure.image]
    return {name: folder / name for name in names if (folder / name).is_file()}


def save_paper(store: Store, study: str, paper: Paper) -> None:
    if is_new := not holds_paper(store, study, paper):
        inherit_paper(store, study)
    for name, content in _texts(paper).items():
        store.files.write(paper_file(study, name), content)
    if is_new:
        facts = Study(id=study, title=paper.title, year=paper.year, type=paper.type, doi=paper.doi)
        save_study(store, facts, paper)


def inherit_paper(store: Store, study: str) -> None:
    """Before a stored paper changes or goes: know its files, even if their writer kept no record."""
    if paper := load_paper(store, study):
        texts = _texts(paper)
        for name, content in texts.items():
            store.files.recognise(paper_file(study, name), content)
        crops = [figure.image for figure in paper.figures if figure.image]
        store.files.inherit(paper_file(study, name) for name in (*texts, *crops))


def _texts(paper: Paper) -> dict[str, bytes]:
    return {"paper.json": paper.model_dump_json(indent=1).encode(), MARKDOWN: to_markdown(paper).encode()}

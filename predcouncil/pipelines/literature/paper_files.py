"""The files that show a paper as the council read it."""

from predcouncil.agents.reader.rendering import to_markdown
from predcouncil.schemas.paper import Paper
from predcouncil.store.database import Store
from predcouncil.store.studies import load_paper, paper_file

MARKDOWN = "paper.md"


def write_paper(store: Store, study: str, paper: Paper) -> None:
    for name, content in _texts(paper).items():
        store.files.write(paper_file(study, name), content)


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

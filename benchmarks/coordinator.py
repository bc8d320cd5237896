"""What the coordinator costs: its share of a real member's run, and its cost per unit as a map grows.

Run: PREDCOUNCIL_TEST_DATA=... python benchmarks/coordinator.py
"""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.graph import Task
from predcouncil.actors.placement import Needs
from predcouncil.actors.roles import Role, Scorer
from predcouncil.actors.session import ray_session
from predcouncil.agents.reader.read import read_paper
from predcouncil.agents.scorer.member import ScoringInputs
from predcouncil.agents.scorer.retrieval import PassageRetriever
from predcouncil.councils import load_council
from predcouncil.ontology import load_glossary
from predcouncil.schemas.answer import Answer, Cell
from predcouncil.schemas.record import digest
from predcouncil.store.database import open_store
from predcouncil.store.studies import SCORE

MEMBERS = 10
GLOSSARY = load_glossary()


def constant(value, _items):
    return value


def share_of_a_real_run(folder: Path) -> None:
    """The wall time of a member scoring papers through the coordinator, less the time inside its own code."""
    light = load_council("light")
    retriever, clock = PassageRetriever(light.retriever), folder / "clock"

    def clocked(work, *arguments):
        start = time.perf_counter()
        result = work(*arguments)
        with clock.open("a") as times:
            print(time.perf_counter() - start, file=times)
        return result

    class ClockedScorer(Scorer):
        def load(self):
            scorer = clocked(super().load)
            return lambda *batch: clocked(scorer, *batch)

    role, tasks = ClockedScorer(light.members[0]), []
    for file in sorted(Path(os.environ["PREDCOUNCIL_TEST_DATA"], "papers/pdf").glob("*.pdf"))[:5]:
        paper = read_paper(file.name, file.read_bytes(), render=False).paper
        found = zip(GLOSSARY.factors, retriever(paper, GLOSSARY.factors), strict=True)
        inputs = ScoringInputs(paper, GLOSSARY, {factor.number: each for factor, each in found})
        payload = partial(constant, inputs)
        tasks += [Task(role, digest(file.name, factor), factor, payload) for factor in GLOSSARY.factors]
    with open_store(folder, create=True) as store:
        start = time.perf_counter()
        Coordinator(store).run(tasks)
        wall = time.perf_counter() - start
    work = sum(map(float, clock.read_text().split()))
    print(f"Five papers: {work:.1f} s of work, {wall:.1f} s in all, {wall / work - 1:.1%} added", flush=True)


def cost_per_unit(folder: Path, pairs: int) -> None:
    """Workers that answer at once, so that all the time is keys, slots, transport and the store."""
    answer = Answer(cells=(Cell(context="LO", factor=1), Cell(context="GO", factor=1)))

    class Instant(Role):
        activity = "Answering"

        def load(self):
            return lambda _, items: [answer] * len(items)

        def needs(self):
            return Needs(0.1)

    roles = [Instant() for _ in range(MEMBERS)]
    for number, role in enumerate(roles):
        role.name = f"m{number}"

    def study_plan(study):
        slots, tasks = {}, []
        for role in roles:
            payload = partial(constant, None)
            own = [
                Task(role, digest(study, role.name, each.number), each, payload) for each in GLOSSARY.factors
            ]
            slots |= {(role.name, task.item.code): task.key for task in own}
            tasks += own
        store.set_slots(study, SCORE, slots)
        yield tasks

    with open_store(folder, create=True) as store:
        coordinator, start = Coordinator(store), time.perf_counter()
        with store.transaction():
            coordinator.graph.add([study_plan(str(study)) for study in range(pairs // MEMBERS)])
        coordinator.run()
        seconds, done = time.perf_counter() - start, sum(tally.done for tally in store.tallies())
    print(
        f"{pairs:,} pairs: {done:,} units in {seconds:.1f} s, {seconds / done * 1e6:.0f} µs each", flush=True
    )


if __name__ == "__main__":
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch, ray_session():
        print(f"Starting Ray, once for a job: {time.perf_counter() - began:.1f} s")
        share_of_a_real_run(Path(scratch, "real"))
        for size in (310, 3_000, 30_000):
            cost_per_unit(Path(scratch, str(size)), size)

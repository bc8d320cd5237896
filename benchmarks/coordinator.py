"""What the coordinator costs: its share of a real member's run, and its cost per unit as a map grows.

Run: PREDCOUNCIL_TEST_DATA=... python benchmarks/coordinator.py
"""

import os
import tempfile
import time
from pathlib import Path

from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.placement import Needs
from predcouncil.actors.session import ray_session
from predcouncil.actors.work import Batch, Observer, Role, Worker
from predcouncil.agents.reader.read import read_paper
from predcouncil.agents.scorer.member import MemberScorer, ScoringInputs
from predcouncil.agents.scorer.retrieval import PassageRetriever
from predcouncil.ontology import load_glossary
from predcouncil.pipelines.literature.councils import load_council
from predcouncil.schemas.answer import Answer, Cell
from predcouncil.schemas.record import digest
from predcouncil.store.database import open_store
from predcouncil.store.studies import SCORE

MEMBERS = 10
GLOSSARY = load_glossary()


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

    def build() -> Worker:
        scorer = clocked(MemberScorer, light.members[0])
        return lambda *batch: clocked(scorer, *batch)

    role, batches = Role("member", build, lambda: Needs(5)), []
    for file in sorted(Path(os.environ["PREDCOUNCIL_TEST_DATA"], "papers/pdf").glob("*.pdf"))[:5]:
        paper = read_paper(file.name, file.read_bytes(), render=False).paper
        found = zip(GLOSSARY.factors, retriever(paper, GLOSSARY.factors), strict=True)
        inputs = ScoringInputs(paper, GLOSSARY, {factor.number: each for factor, each in found})
        units = {digest(file.name, factor): factor for factor in GLOSSARY.factors}
        batches.append(Batch(role, units, lambda inputs=inputs: inputs))
    with open_store(folder, create=True) as store:
        coordinator, start = Coordinator(store, Observer()), time.perf_counter()
        for batch in batches:
            coordinator.submit(batch)
        coordinator.run([role])
        wall = time.perf_counter() - start
    work = sum(map(float, clock.read_text().split()))
    print(f"Five papers: {work:.1f} s of work, {wall:.1f} s in all, {wall / work - 1:.1%} added", flush=True)


def cost_per_unit(folder: Path, pairs: int) -> None:
    """Workers that answer at once, so that all the time is keys, slots, transport and the store."""
    answer = Answer(cells=(Cell(context="LO", factor=1), Cell(context="GO", factor=1)))
    roles = [
        Role(f"m{number}", lambda: lambda shared, items: [answer] * len(items), lambda: Needs(0.1))
        for number in range(MEMBERS)
    ]
    with open_store(folder, create=True) as store:
        coordinator, start = Coordinator(store, Observer()), time.perf_counter()
        with store.transaction():
            for study in map(str, range(pairs // MEMBERS)):
                slots = {}
                for role in roles:
                    units = {digest(study, role.name, factor.number): factor for factor in GLOSSARY.factors}
                    slots |= {(role.name, factor.code): key for key, factor in units.items()}
                    coordinator.submit(Batch(role, units))
                store.set_slots(study, SCORE, slots)
        coordinator.run(roles)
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

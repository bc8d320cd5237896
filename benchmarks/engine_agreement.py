"""Whether a model gives the same cells in Ollama or MLX as in the transformers engine, with no head.

ollama: map one real paper with each engine. The model must be in a running Ollama, at OLLAMA_HOST.
mlx: set the exam to each member of `light`. Both engines use the calibration that transformers fitted.

Run: PREDCOUNCIL_TEST_DATA=... python benchmarks/engine_agreement.py ollama DIR --name smollm3
     python benchmarks/engine_agreement.py mlx DIR
Finished work is kept in DIR.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from agreement.corpus import paper_file

import predcouncil
from predcouncil.actors.coordinator import Coordinator
from predcouncil.actors.roles import Scorer
from predcouncil.agents.scorer.member import MemberScorer
from predcouncil.councils import load_council
from predcouncil.ontology.exam import exam_for
from predcouncil.pipelines.literature.exam import Examination
from predcouncil.schemas.answer import Cell
from predcouncil.schemas.council import Member
from predcouncil.store.database import open_store


def compare(what: str, theirs: Sequence[float | None], ours: Sequence[float | None]) -> None:
    """Cells that neither engine addresses agree for free, so the others are also counted alone."""
    scores = np.nan_to_num(np.array([theirs, ours], dtype=float))
    signs = np.sign(scores)
    same, addressed = signs[0] == signs[1], signs.any(axis=0)
    print(
        f"{what}: {same.sum()} of {len(same)} cells agree in sign ({same.mean():.0%}), and "
        f"{same[addressed].sum()} of the {addressed.sum()} that either engine scores. "
        f"{(signs[0] * signs[1] < 0).sum()} have opposite signs. Where the signs agree, the scores differ by "
        f"at most {np.abs(scores[0] - scores[1])[same].max():.3f}.",
        flush=True,
    )


def headless_members() -> dict[str, Member]:
    members = load_council("light").members
    return {each.name: each.model_copy(update={"head": None, "memory_gb": None}) for each in members}


def map_with_ollama(folder: Path, name: str, member: Member, paper: str) -> None:
    file_name, content = paper_file(paper)
    (file := folder / file_name).write_bytes(content)
    columns = []
    for engine, council in {"ollama": f"ollama:{name}", "transformers": {"members": [member]}}.items():
        predcouncil.map_papers([file], folder / engine, council=council, figures=False)
        cells = predcouncil.load_map(folder / engine).scores.sort_values(["factor", "context"])
        assert not (cells.status == "failed").any(), f"{engine} failed: see `predcouncil status`"
        columns.append(list(cells.score))
    compare(paper, *columns)


def examine_with_mlx(folder: Path, member: Member, count: int | None) -> None:
    if sys.platform == "linux":
        sys.path.insert(0, str(Path(__file__).parents[1]))
        from tests.engines.runtimes import require_mlx

        require_mlx()
    with open_store(folder / "exams", create=True) as store:
        exam = Examination(store, exam_for(), [Scorer(member)])
        Coordinator(store).run(exam.tasks())
        exam.cache_finished()
        # In this process, which on Linux has loaded the faster BLAS.
        scorer = MemberScorer(member.model_copy(update={"engine": "mlx"}))
        config, theirs = exam.config._replace(scaling=exam.scalings()[member.name]), []
        cases = list(zip(exam.exam.cases, exam.keys[member], strict=True))
        cases = [cases[n] for n in np.linspace(0, len(cases) - 1, count or len(cases), dtype=int)]
        for case, key in cases:
            if not (cell := store.result(f"mlx {key}", Cell)):
                store.save(f"mlx {key}", cell := scorer.examine(case, config))
            theirs.append(cell.score)
        compare(member.name, theirs, [store.result(key, Cell).score for _, key in cases])


def main() -> None:
    members = headless_members()
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("engine", choices=["ollama", "mlx"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--member", choices=members, help="default: smollm3 for Ollama, and each for MLX")
    parser.add_argument("--name", default="smollm3", help="the model's name in Ollama")
    parser.add_argument("--paper", default="Westerberg&Xiong2025")
    parser.add_argument("--cases", type=int, help="for MLX: only this many, spread over the exam")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    if options.engine == "ollama":
        map_with_ollama(options.folder, options.name, members[options.member or "smollm3"], options.paper)
    else:
        for name in [options.member] if options.member else members:
            examine_with_mlx(options.folder, members[name], options.cases)


if __name__ == "__main__":
    main()

"""A user who works in a job's folder between commands, and checks after each that nothing is lost."""

import os
import random
import shutil
from pathlib import Path

from predcouncil import InputError

HERE = Path()
# The names that these commands may use, and some that they never do.
NAMES = ["report.html", "notes.txt", ".lock", "work/data.bin", f"work/ab/{'ab' * 16}.npz", "work/mine.npz"]


def content(path):
    return f"link to {path.readlink()}".encode() if path.is_symlink() else path.read_bytes()


def listing():
    return {path: content(path) for path in sorted(HERE.rglob("*")) if path.is_symlink() or path.is_file()}


class User:
    def __init__(self, seed, names, caplog, inputs=()):
        self.rng, self.names, self.caplog = random.Random(seed), [*NAMES, *names], caplog
        self.inputs = {path: content(path) for path in inputs}
        self.own = {}

    def meddle(self):
        """Put a file, a folder or a link under a name that a job may want, or edit what a job wrote."""
        # Arrays and pictures are read again, so an edit to one would only test their readers.
        results = [path for path in listing() if path.suffix in (".csv", ".json", ".html", ".md", ".npy")]
        results = [path for path in results if path not in self.inputs and path.parts[0] != "work"]
        edits = results and self.rng.random() < 0.5
        path = self.rng.choice(results) if edits else Path(self.rng.choice(self.names))
        is_blocked = any(os.path.lexists(each) and not each.is_dir() for each in path.parents)
        if is_blocked or path in self.own or path in self.inputs or path.is_dir():
            return
        before, mark = path.read_bytes() if path.is_file() else b"", f" {self.rng.random()}".encode()
        path.unlink(missing_ok=True)
        kind = self.rng.choice(["file", "file", "file", "folder", "link", "gone"])
        if kind == "gone":
            return
        path = path / "inner" if kind == "folder" else path
        path.parent.mkdir(parents=True, exist_ok=True)
        if kind == "link":
            path.symlink_to(mark.decode())
        else:
            path.write_bytes(before + mark)
        self.own[path] = content(path)

    def run(self, command):
        """Whether it ran. If it was refused, the user moves away what it named."""
        before = listing()
        self.caplog.clear()
        try:
            command()
        except InputError as error:
            self._give_way(str(error), before)
            return False
        now = listing()
        assert {path: now.get(path) for path in self.inputs} == self.inputs
        for path, held in list(self.own.items()):
            if now.get(path) != held:
                places = [place for place in now if now[place] == held]
                assert len(places) == 1, f"{path} is lost"
                old, new = next(
                    pair for pair in zip(path.parts, places[0].parts, strict=True) if len(set(pair)) > 1
                )
                assert any(old in line and f"as {new}." in line for line in self.caplog.messages)
                self.own[places[0]] = self.own.pop(path)
        return True

    def _give_way(self, message, before):
        assert "in the way" in message, message
        path = Path(message.split()[0])
        spared = {each: held for each, held in listing().items() if "predcouncil" not in each.name}
        assert spared == {each: held for each, held in before.items() if "predcouncil" not in each.name}
        shutil.rmtree(path) if path.is_dir() else path.unlink()
        self.own = {each: held for each, held in self.own.items() if os.path.lexists(each)}

    def live(self, commands, *, released=False):
        """Each command in turn, until it runs. Only the user's own files may be kept aside."""
        for command in commands:
            for _ in range(self.rng.randrange(2, 8)):
                self.meddle()
            assert any(self.run(command) for _ in range(10))
        aside = {path for path in listing() if ".kept" in str(path)}
        assert released or aside <= self.own.keys()

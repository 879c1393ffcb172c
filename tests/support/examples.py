"""Finds the examples, each with the command that its first comment lines give, and runs sspmap."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SSPMAP = Path(os.environ.get("SSPMAP_BIN", ROOT / "build" / "sspmap")).resolve()
RANDOM_NETWORKS = SSPMAP.parent / "random_networks"
ROW_FLAGS = ("--data", "--query", "--time", "--every")


def run(*words: object, status: int = 0, **environment: str) -> subprocess.CompletedProcess[str]:
    """Runs a program from the project's root, and requires its exit status."""
    done = subprocess.run(
        [str(word) for word in words],
        cwd=ROOT,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == status, f"status {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


@dataclass(frozen=True)
class Example:
    model: Path
    flags: tuple[tuple[str, str], ...]  # those that choose rows and readings, in their order

    @property
    def name(self) -> str:
        return self.model.relative_to(ROOT / "examples").with_suffix("").as_posix()

    def data_flags(self) -> list[str]:
        """What `sspmap compile` needs to fit the model."""
        return [word for flag in self.flags if flag[0] == "--data" for word in flag]

    def row_flags(self) -> list[str]:
        return [word for flag in self.flags for word in flag]

    def short_row_flags(self, folder: Path, data_rows: int = 1, query_rows: int = 1) -> list[str]:
        """The same, with each table cut to its first rows and saved in `folder`."""
        if "--time" in dict(self.flags):  # A signal needs two stamps.
            data_rows = max(data_rows, 2)
        words = []
        for index, (flag, value) in enumerate(self.flags):
            kept = {"--data": data_rows, "--query": query_rows}.get(flag)
            if kept is None:
                words += [flag, "1" if flag == "--every" else value]
                continue
            lines = (ROOT / value).read_text(encoding="utf-8").splitlines(keepends=True)
            short = folder / f"rows{index}.csv"
            short.write_text("".join(lines[: 1 + kept]), encoding="utf-8")
            words += [flag, str(short)]
        return words


def load(model: Path) -> Example:
    comments = [
        line.strip().removeprefix("//").strip()
        for line in model.read_text(encoding="utf-8").splitlines()
        if line.strip().startswith("//")
    ]
    lines = "\n".join(comments).replace("\\\n", " ").splitlines()
    commands = [line for line in lines if line.startswith("sspmap run ")]
    assert commands, f"{model} needs a comment with its command: // sspmap run ..."
    words = shlex.split(commands[0])
    pairs = zip(words, words[1:], strict=False)
    return Example(model, tuple(pair for pair in pairs if pair[0] in ROW_FLAGS))


def discover() -> list[Example]:
    examples = [load(model) for model in sorted((ROOT / "examples").glob("**/*.json"))]
    assert examples, "there are no examples"
    return examples


def read_results(folder: Path) -> dict[str, str]:
    """The text of each output that `sspmap run` wrote."""
    results = {file.name: file.read_text(encoding="utf-8") for file in folder.glob("*.csv")}
    assert results, f"{folder} holds no results"
    return results
